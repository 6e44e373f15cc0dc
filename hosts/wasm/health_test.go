package wasm

import (
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/metrics/metricstest"
	"kwdb-mcp-server/hosts/wasm/dispatch"
)

// newStoreReply answers as KWDB does, in whole samples, when store 2 joined a minute ago with 3 ranges unavailable.
func newStoreReply(request metrics.Request) (reply []metrics.Series) {
	lastSample := (request.EndNanos/request.SampleNanos - 1) * request.SampleNanos
	seesNewStore := request.EndNanos-(lastSample+request.SampleNanos) < 60e9
	for _, q := range request.Queries {
		series := metrics.Series{Query: metrics.Query{Name: q.Name, Sources: []string{"1"}}}
		if seesNewStore {
			series.Query.Sources = []string{"1", "2"}
			if q.Name == "cr.store.ranges.unavailable" && (q.Sources == nil || slices.Contains(q.Sources, "2")) {
				series.Points = []metrics.Point{{Nanos: lastSample, Value: 3}}
			}
		}
		reply = append(reply, series)
	}
	return reply
}

func TestLongHealthWindowSeesItsLastMinutes(t *testing.T) {
	const nowMS = metricstest.NowMS + 25*60_000 // late in a sample of 30 minutes
	ask := dispatch.PlanHealth{Last: "1d", NowMS: nowMS}
	plan := conform[dispatch.HealthPlan](t, dispatch.Request{PlanHealth: &ask}).Result
	ask.Sources, ask.SourcesTail = newStoreReply(plan.Sources), newStoreReply(plan.SourcesTail)
	plan = conform[dispatch.HealthPlan](t, dispatch.Request{PlanHealth: &ask}).Result
	if len(plan.Day.Queries) != 2 {
		t.Errorf("the uptime is asked of %d nodes, want 2", len(plan.Day.Queries))
	}

	judge := dispatch.JudgeHealth{Last: ask.Last, NowMS: nowMS, SourcesTail: ask.SourcesTail,
		Evidence: metrics.Evidence{Sources: ask.Sources, Window: newStoreReply(plan.Window), Day: newStoreReply(plan.Day)}}
	if got := conform[judged](t, dispatch.Request{JudgeHealth: &judge}); !strings.Contains(got.Error, "window_tail must hold") {
		t.Errorf("without the tail: got %+v", got)
	}
	judge.WindowTail = newStoreReply(plan.WindowTail)
	got := conform[judged](t, dispatch.Request{JudgeHealth: &judge})
	if !slices.Contains(got.Result.Checks, struct{ Name, Status, Value string }{"unavailable_ranges", "critical", "3"}) {
		t.Errorf("got %+v", got)
	}
}

func TestHealthTellsLostQuorumFromTheSurvey(t *testing.T) {
	survey := metrics.Survey{
		Hosts:    []metrics.Host{{URL: "http://a:8080", Vars: "node_id 1.0\nliveness_livenodes 0.0\n"}, {URL: "http://b:8080", Silence: metrics.Hangs}},
		Liveness: metrics.Liveness{Body: `{"livenesses":[{"nodeId":1},{"nodeId":2}],"statuses":{"1":2,"2":2}}`, AtMS: metricstest.NowMS},
	}
	got := conform[judged](t, dispatch.Request{JudgeHealth: &dispatch.JudgeHealth{NowMS: metricstest.NowMS,
		Evidence: metrics.Evidence{Survey: survey, MetricsFailure: "no answer", SQLFailure: "no answer", Down: true}}})
	if !slices.Contains(got.Result.Checks, struct{ Name, Status, Value string }{"nodes", "critical", "quorum lost"}) {
		t.Errorf("got %+v", got)
	}
}
