// Package admintest is a stand-in for KWDB's admin API. Its open-source edition answers as the
// recordings of a real node do; its commercial one follows the vendor's description alone.
package admintest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"kwdb-mcp-server/core/metrics"
)

// The only login that a secure or commercial stand-in accepts.
const (
	User     = "dba"
	Password = "admin-secret"
)

// storedSample is how often KWDB stores a metric.
const storedSample = 10 * time.Second

// Options configure Start. The zero value is an insecure open-source node on which every metric is 1.
type Options struct {
	Secure, Commercial bool
	// Sources are the ids of the nodes; the default is one.
	Sources []string
	// Value is a metric's reading on one node, or false for none.
	Value func(name, source string, nanos int64) (float64, bool)
	// Version, such as "V2.2.2", is told at /_status/vars.
	Version string
}

// Node is a running stand-in.
type Node struct {
	*httptest.Server
	options Options

	mu      sync.Mutex
	session int
	paths   []string
	last    metrics.Request
	samples []int64
}

// Start serves until the test ends.
func Start(t testing.TB, o Options) *Node {
	t.Helper()
	if o.Sources == nil {
		o.Sources = []string{"1"}
	}
	if o.Value == nil {
		o.Value = func(string, string, int64) (float64, bool) { return 1, true }
	}
	n := &Node{options: o}
	if n.Server = httptest.NewUnstartedServer(n); o.Secure {
		n.StartTLS()
	} else {
		n.Start()
	}
	t.Cleanup(n.Close)
	return n
}

// Paths lists the requests since the previous call.
func (n *Node) Paths() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	paths := n.paths
	n.paths = nil
	return paths
}

// LastRequest is the latest query that was answered.
func (n *Node) LastRequest() metrics.Request {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.last
}

// Samples has the nanoseconds between points that each answered query asked for.
func (n *Node) Samples() []int64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.samples)
}

// ExpireCookies makes every cookie stale.
func (n *Node) ExpireCookies() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.session++
}

func (n *Node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.paths = append(n.paths, r.URL.Path)
	cookie, _ := r.Cookie("session")
	user, password, _ := r.BasicAuth()
	path := r.URL.Path
	isOfOtherEdition := n.options.Commercial != (path == "/restapi/ts/query")
	switch {
	case path == "/_status/vars":
		_, _ = fmt.Fprintf(w, "build_timestamp{tag=%q} 1\n", n.options.Version)
	case path == "/_admin/v1/liveness", isOfOtherEdition:
		http.NotFound(w, r)
	case n.options.Commercial && (user != User || password != Password):
		_, _ = fmt.Fprint(w, `{"code":-1,"desc":"wrong username or password, please check"}`)
	case path == "/login":
		var login struct{ Username, Password string }
		if json.NewDecoder(r.Body).Decode(&login) != nil || login.Username != User || login.Password != Password {
			http.Error(w, `{"message":"the provided username and password did not match any credentials on the server","code":16}`, http.StatusUnauthorized)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "session", Value: strconv.Itoa(n.session)})
	case path == "/ts/query" && n.options.Secure && (cookie == nil || cookie.Value != strconv.Itoa(n.session)):
		http.Error(w, "a valid authentication cookie is required", http.StatusUnauthorized)
	default:
		n.answer(w, r)
	}
}

func (n *Node) answer(w http.ResponseWriter, r *http.Request) {
	n.last = metrics.Request{}
	if json.NewDecoder(r.Body).Decode(&n.last) != nil || n.last.SampleNanos <= 0 || n.last.SampleNanos%int64(storedSample) != 0 {
		http.Error(w, `{"message":"sampleDuration is not a multiple of 10000000000","code":2}`, http.StatusInternalServerError)
		return
	}
	var reply metrics.Report
	n.samples = append(n.samples, n.last.SampleNanos)
	for _, asked := range n.last.Queries {
		q := metrics.Query(asked)
		if q.Sources == nil {
			q.Sources = n.options.Sources
		}
		reply.Results = append(reply.Results, n.series(q))
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (n *Node) series(q metrics.Query) metrics.Result {
	answer := metrics.Result{Query: q}
	answer.Query.Sources = nil
	sample := n.last.SampleNanos
	for nanos := n.last.StartNanos / sample * sample; nanos <= n.last.EndNanos; nanos += sample {
		if nanos+sample > time.Now().UnixNano() { // KWDB leaves out the sample that is not yet over
			break
		}
		var values []float64
		for _, source := range q.Sources {
			if value, ok := n.options.Value(q.Name, source, nanos); ok {
				values = append(values, value)
				if !slices.Contains(answer.Query.Sources, source) {
					answer.Query.Sources = append(answer.Query.Sources, source)
				}
			}
		}
		if values != nil {
			answer.Datapoints = append(answer.Datapoints, metrics.Point{Nanos: nanos, Value: aggregate(q.SourceAggregator, values)})
		}
	}
	return answer
}

func aggregate(by metrics.Aggregator, values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	switch by {
	case metrics.Max:
		return slices.Max(values)
	case metrics.Min:
		return slices.Min(values)
	case metrics.Avg:
		return sum / float64(len(values))
	}
	return sum
}
