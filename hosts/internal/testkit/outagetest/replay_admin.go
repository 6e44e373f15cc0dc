package outagetest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// Replay stands in for a recorded cluster until the test ends. It gives a connection string, and each node's admin URL.
func Replay(t testing.TB, path string) (uri string, admins []string) {
	content, err := os.ReadFile(path)
	mcptest.Must(t, err)
	var r recording
	mcptest.Must(t, json.Unmarshal(content, &r))
	for _, host := range r.Hosts {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { r.serveAdmin(host, w, request) }))
		t.Cleanup(server.Close)
		admins = append(admins, server.URL)
	}
	return r.SQL.replay(t), admins
}

func (r recording) serveAdmin(host adminHost, w http.ResponseWriter, request *http.Request) {
	asked, _ := io.ReadAll(request.Body) // until the body is read, a client that leaves is not noticed
	var reply []byte
	switch {
	case host.Silence == metrics.Unreachable:
		panic(http.ErrAbortHandler)
	case host.Silence == metrics.Hangs:
	case request.URL.Path == "/_status/vars":
		reply = []byte(host.Vars)
	case request.URL.Path == "/_admin/v1/liveness":
		w.Header().Set("Date", time.UnixMilli(r.AtMS).UTC().Format(http.TimeFormat))
		reply = r.Liveness
	default:
		if reply = r.seriesNow(asked); reply == nil && r.Series != nil {
			http.Error(w, `{"code":2,"message":"not in the recording"}`, http.StatusInternalServerError)
			return
		}
	}
	if reply == nil {
		<-request.Context().Done()
	}
	_, _ = w.Write(reply)
}

var pointTime = regexp.MustCompile(`"\d{19}"`)

// seriesNow is the recorded reply to a request, with its times moved up to the present.
func (r recording) seriesNow(body []byte) []byte {
	var request metrics.Request
	if json.Unmarshal(body, &request) != nil {
		return nil
	}
	passed := (request.EndNanos - r.AtMS*1e6) / request.SampleNanos * request.SampleNanos
	for _, series := range r.Series {
		if series.Asked == digest(request) {
			return pointTime.ReplaceAllFunc(series.Body, func(quoted []byte) []byte {
				nanos, _ := strconv.ParseInt(string(quoted[1:len(quoted)-1]), 10, 64) // it is all digits
				return strconv.AppendQuote(nil, strconv.FormatInt(nanos+passed, 10))
			})
		}
	}
	return nil
}
