//go:build kwdb

package mcpserver_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveEveryMetricHasPoints(t *testing.T) {
	var names []string
	for _, m := range metrics.Catalog() {
		names = append(names, m.Name)
	}
	// Plain HTTP also tries a secure node's redirect.
	c := mcptest.Start(t, kwdbtest.LiveURL(t), adminAt(strings.Replace(kwdbtest.LiveAdminURL(t), "https:", "http:", 1)))
	for _, window := range []string{`"last":"10m"`, `"last":"10s","sample_ms":45000`, `"last":"30m","per_node":true,"rate":true`} {
		report := mcptest.Data[metrics.Report](c.Call("query-metrics", `{"metric_names":"`+strings.Join(names, ",")+`",`+window+`}`))
		mcptest.AtMost(t, len(names), len(report.Results))
		points := map[string]int{} // over all nodes, as one that has left the cluster may have none
		for _, r := range report.Results {
			points[r.Query.Name] += len(r.Datapoints)
		}
		for _, name := range names {
			leftOut := strings.Contains(report.Notice, name) || strings.Contains(report.Notice, "sys.*") && strings.Contains(name, ".sys.")
			if points[name] == 0 && !leftOut {
				t.Errorf("%s has no points for %s", name, window)
			}
		}
	}
}

func TestKWDBLiveExtremesDoNotDependOnTheSample(t *testing.T) {
	var names []string
	for _, m := range metrics.Catalog() {
		names = append(names, m.Name)
	}
	c := mcptest.Start(t, kwdbtest.LiveURL(t), adminAt(kwdbtest.LiveAdminURL(t)))
	end := time.Now().Add(-20 * time.Second).Truncate(2 * time.Minute)
	read := func(sample time.Duration) []metrics.Result {
		return mcptest.Data[metrics.Report](c.Call("query-metrics", fmt.Sprintf(`{"metric_names":"%s","rate":true,"detail":"summary","sample_ms":%d,"start_ms":%d,"end_ms":%d}`,
			strings.Join(names, ","), sample.Milliseconds(), end.Add(-20*time.Minute).UnixMilli(), end.UnixMilli()-1))).Results
	}
	readings, compared := read(10*time.Second), 0
	for _, sample := range []time.Duration{30 * time.Second, 2 * time.Minute} {
		for i, r := range read(sample) {
			got, want := r.Summary, readings[i].Summary
			if got == nil || want == nil {
				continue
			}
			if compared++; got.Min != want.Min || got.Max != want.Max {
				t.Errorf("%s in samples of %s: got %+v, want %+v", r.Query.Name, sample, got, want)
			}
		}
	}
	if compared == 0 {
		t.Skip("the node has run for under three minutes")
	}
}

func TestKWDBLiveRateMatchesALoad(t *testing.T) {
	const perSecond, length = 100, 45 * time.Second
	conn, err := pgconn.Connect(t.Context(), kwdbtest.LiveURL(t))
	must(t, err)
	defer conn.Close(t.Context())
	start := time.Now()
	for n := range perSecond * length / time.Second {
		time.Sleep(time.Until(start.Add(n * time.Second / perSecond)))
		must(t, conn.Exec(t.Context(), "SELECT 1").Close())
	}
	c := mcptest.Start(t, kwdbtest.LiveURL(t), adminAt(kwdbtest.LiveAdminURL(t)))
	// A sample's rate covers the 10 s before its reading, which falls anywhere in the sample.
	rate := mcptest.Data[metrics.Report](c.Call("query-metrics", fmt.Sprintf(
		`{"metric_names":["cr.node.sql.query.count"],"rate":true,"sample_ms":10000,"start_ms":%d,"end_ms":%d}`,
		start.Add(20*time.Second).UnixMilli(), start.Add(length-10*time.Second).UnixMilli()))).Results[0].Summary
	if rate == nil || math.Abs(float64(rate.Mean)-perSecond) > 0.15*perSecond {
		t.Fatalf("a load of %d a second was reported as %+v", perSecond, rate)
	}
	t.Logf("a load of %d a second was reported as %.1f", perSecond, rate.Mean)
}
