package mcpserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const oneMetric = `{"metric_names":["cr.node.sql.query.count"],"last":"5m"}`

func adminAt(url string) mcptest.Option { return func(o *mcpserver.Options) { o.AdminURL = url } }

// loginOnly is a connection string whose database is down: metrics need only its user and password.
func loginOnly(t *testing.T, password string) string {
	down := mcptest.NewProxy(t, "")
	down.Down()
	return "postgresql://" + admintest.User + ":" + password + "@" + down.Address() + "/defaultdb?sslmode=disable"
}

func serving(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestMetricsKeepTheVendorsShape(t *testing.T) {
	node := admintest.Start(t, admintest.Options{Sources: []string{"1", "2"}})
	c := mcptest.Start(t, "", adminAt(node.URL))
	contains(t, c.Call("query-metrics", `{"metric_names":["cr.node.sys.rss"],"start_ms":"1767225600000","end_ms":1767225660000,"sample_ms":60000}`).OK().Text,
		`"type":"metrics_inspection"`, `"code":0,"desc":""`, `"name":"cr.node.sys.rss"`, `"unit":"bytes"`,
		`"datapoints":[{"timestampNanos":"1767225600000000000","value":2},{"timestampNanos":"1767225660000000000","value":2}]`)

	answer := c.Call("query-metrics", `{"metric_names":"sql.query.count","rate":true,"per_node":true,"detail":"summary"}`)
	results := mcptest.Data[metrics.Report](answer).Results
	equal(t, len(results), 2)
	equal(t, fmt.Sprint(results[1].Query.Sources, results[1].Unit, results[1].Summary.Max), "[2]per second1")
	equal(t, node.LastRequest().Queries[0].Derivative, metrics.NonNegativeRate)
	lacks(t, answer.Text, "datapoints")

	equal(t, strings.Count(readResource(t, c, "kwdb://metrics"), `"across_nodes":"`), 32)
}

func TestEachMetricIsCombinedInTheWayThatIsTrueForIt(t *testing.T) {
	values := map[string]float64{"1": 22, "2": 43, "3": -50}
	node := admintest.Start(t, admintest.Options{Sources: []string{"1", "2", "3"}, Value: func(name, source string, _ int64) (float64, bool) {
		return values[source], source != "3" || strings.Contains(name, "clock")
	}})
	c := mcptest.Start(t, "", adminAt(node.URL))
	for name, want := range map[string]string{
		"ranges.underreplicated": "65 sum", "raftlog.behind": "65 sum", "sql.service.latency-p99": "43 highest", "liveness.livenodes": "43 highest",
		"sys.cpu.combined.percent-normalized": "43 highest", "sys.uptime": "22 lowest", "clock-offset.meannanos": "-50 farthest from zero",
	} {
		results := mcptest.Data[metrics.Report](c.Call("query-metrics", `{"metric_names":["`+name+`"]}`)).Results
		equal(t, len(results), 1)
		equal(t, fmt.Sprint(results[0].Summary.Last, " ", results[0].AcrossNodes), want)
	}
	contains(t, readResource(t, c, "kwdb://metrics"), `"across_nodes":"farthest from zero","value":-50`)
}

func TestAPeakBetweenTwoSamplesIsReported(t *testing.T) {
	at := time.Now().Add(-7 * time.Minute).Truncate(time.Minute).Add(10 * time.Second)
	node := admintest.Start(t, admintest.Options{Sources: []string{"1", "2"}, Value: func(_, source string, nanos int64) (float64, bool) {
		if source == "2" && nanos == at.UnixNano() {
			return 11811, true
		}
		return 5, true
	}})
	c := mcptest.Start(t, "", adminAt(node.URL))
	for _, last := range []string{"15m", "1h", "1d"} {
		got := mcptest.Data[metrics.Report](c.Call("query-metrics", `{"metric_names":["sql.service.latency-p99"],"last":"`+last+`"}`)).Results[0].Summary
		equal(t, fmt.Sprint(got.Max, " ", got.MaxAt), "11811 "+at.UTC().Format(time.RFC3339))
	}
}

func TestWhatAVersionDoesNotMeasureIsLeftOut(t *testing.T) {
	for version, measured := range map[string]bool{"V2.2.2": false, "V3.2.1": true} {
		node := admintest.Start(t, admintest.Options{Version: version, Value: func(string, string, int64) (float64, bool) { return 0, true }})
		c := mcptest.Start(t, "", adminAt(node.URL))
		report := mcptest.Data[metrics.Report](c.Call("query-metrics", `{"metric_names":["sys.rss","ranges.unavailable"]}`))
		equal(t, len(report.Results[0].Datapoints) > 0, measured)
		mcptest.Above(t, len(report.Results[1].Datapoints), 0)
		equal(t, strings.Contains(report.Notice, "V2.2.2 does not measure"), !measured)
		equal(t, strings.Contains(readResource(t, c, "kwdb://metrics"), `"name":"cr.node.sys.rss"`), measured)
	}
}

func TestMetricsLogInAgainWhenTheCookieIsStale(t *testing.T) {
	node := admintest.Start(t, admintest.Options{Secure: true})
	c := mcptest.Start(t, loginOnly(t, admintest.Password), adminAt(node.URL))
	paths := func() string {
		c.Call("query-metrics", oneMetric).OK()
		return strings.Join(node.Paths(), " ")
	}
	equal(t, paths(), "/ts/query /login /ts/query")
	equal(t, paths(), "/ts/query")
	node.ExpireCookies()
	equal(t, paths(), "/ts/query /login /ts/query")
}

func TestMetricsRememberTheCommercialRoute(t *testing.T) {
	node := admintest.Start(t, admintest.Options{Commercial: true})
	c := mcptest.Start(t, loginOnly(t, admintest.Password), adminAt(node.URL))
	c.Call("query-metrics", oneMetric).OK()
	c.Call("query-metrics", oneMetric).OK()
	equal(t, strings.Join(node.Paths(), " "), "/ts/query /restapi/ts/query /restapi/ts/query")
}

func TestMetricsFollowOnlyARedirectToHTTPSOnTheSameHost(t *testing.T) {
	node := admintest.Start(t, admintest.Options{Secure: true})
	through := func(target string) mcptest.Answer {
		front := serving(t, http.RedirectHandler(target+"/ts/query", http.StatusTemporaryRedirect).ServeHTTP)
		return mcptest.Start(t, loginOnly(t, admintest.Password), adminAt(front)).Call("query-metrics", oneMetric)
	}
	through(strings.Replace(node.URL, "127.0.0.1", "localhost", 1)).Fails("same host")
	through(strings.Replace(node.URL, "https", "http", 1)).Fails("same host")
	equal(t, len(node.Paths()), 0)
	through(node.URL).OK()
}

func TestMetricsErrorsNameTheCauseAndTheFix(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	answering := func(status int, body string) string {
		return serving(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) })
	}
	for url, fragments := range map[string][]string{
		closed.URL: {"cannot be reached", "--admin-base-url"},
		strings.TrimSuffix(mcptest.Serve(t, ""), "/mcp"):            {"this MCP server's own port", "--port"},
		admintest.Start(t, admintest.Options{Secure: true}).URL:     {"refused the password", "connection string"},
		admintest.Start(t, admintest.Options{Commercial: true}).URL: {"refused the password"},
		answering(200, "<html>"):                                    {"not KWDB's admin API"},
		answering(200, `{"code":7,"desc":"disk is on fire"}`):       {"disk is on fire (code 7)"},
		answering(403, ""):                         {"admin role"},
		answering(200, strings.Repeat(" ", 9<<20)): {"over 8 MiB"},
	} {
		failed := mcptest.Start(t, loginOnly(t, "not-the-secret"), adminAt(url)).Call("query-metrics", oneMetric).Fails(fragments...)
		lacks(t, failed.Text, "not-the-secret")
	}
	c := mcptest.Start(t, mcptest.Demo(t))
	c.Call("query-metrics", oneMetric).Fails("needs KWDB")
	c.Call("query-metrics", `{"metric_names":["cr.node.sys.rs"]}`).Fails("unknown metric: cr.node.sys.rs", "cr.node.sys.rss")
	mcptest.Start(t, "").Call("query-metrics", oneMetric).Fails("missing X-Database-URI header")
}

func TestOperatorsPasswordStaysOffAHostThatAHeaderNames(t *testing.T) {
	node := admintest.Start(t, admintest.Options{Secure: true})
	headers := mcptest.ClientOptions{Headers: map[string]string{caller.AdminHeader: strings.Replace(node.URL, "127.0.0.1", "localhost", 1)}}
	uri := loginOnly(t, admintest.Password)
	mcptest.Connect(t, mcptest.Serve(t, uri), headers).Call("query-metrics", oneMetric).Fails("not sent to a host that a header names")
	equal(t, strings.Join(node.Paths(), " "), "/ts/query")

	listed := mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.AllowHosts = []string{"localhost"} })
	mcptest.Connect(t, listed, headers).Call("query-metrics", oneMetric).OK()
}
