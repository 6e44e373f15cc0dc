package metrics_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/metrics/metricstest"
)

func healthPlan(t *testing.T) metrics.HealthPlan {
	plan, err := metrics.NewHealthPlan("", metricstest.NowMS)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func checkNamed(health metrics.Health, name string) metrics.Check {
	if at := slices.IndexFunc(health.Checks, func(c metrics.Check) bool { return c.Name == name }); at >= 0 {
		return health.Checks[at]
	}
	return metrics.Check{}
}

func TestANodesStateComesFromItsStatusFlagsAndHeartbeat(t *testing.T) {
	for _, c := range []struct {
		status    int
		flag      string
		expiresMS int
		want      metrics.NodeState
	}{
		{3, "none", 2000, metrics.NodeLive}, {2, "none", 2000, metrics.NodeUnavailable}, {1, "none", 500, metrics.NodeDead},
		{2, "draining", 2000, metrics.NodeDraining}, {2, "draining", 500, metrics.NodeUnavailable},
		{4, "decommissioning", 2000, metrics.NodeDecommissioning}, {4, "decommissioning", 500, metrics.NodeDecommissioned},
		{5, "decommissioning", 500, metrics.NodeDecommissioned}, {6, "upgrading", 500, metrics.NodeUnavailable},
	} {
		body := fmt.Sprintf(`{"livenesses":[{"nodeId":7,"expiration":{"wallTime":"%d000000"},%q:true}],"statuses":{"7":%d}}`, c.expiresMS, c.flag, c.status)
		if nodes, err := (metrics.Liveness{Body: body, AtMS: 1000}).Nodes(); err != nil || nodes[0] != (metrics.Node{ID: 7, State: c.want}) {
			t.Errorf("%+v: got %v, %v", c, nodes, err)
		}
	}
}

func TestLostQuorumIsToldWhenTheNodesCannotBeListed(t *testing.T) {
	health := healthPlan(t).Judge(metrics.Evidence{SQLFailure: "timeout", Down: true, MetricsFailure: "timeout", Survey: metrics.Survey{Hosts: []metrics.Host{
		{URL: "https://a:8080", Vars: "node_id{sql_addr=\"a:26257\"} 1.0\nliveness_livenodes 0.0\n"},
		{URL: "https://b:8080", Silence: metrics.Unreachable},
	}}})
	if nodes := checkNamed(health, "nodes"); nodes.Value != "quorum lost" || !strings.Contains(nodes.Reason, "https://b:8080 cannot be reached") {
		t.Errorf("got %+v", nodes)
	}
}

func TestANodeThatStillCountsAsLiveIsNamedOnceAnotherMissesIt(t *testing.T) {
	health := healthPlan(t).Judge(metrics.Evidence{MetricsFailure: "none", Answers: map[string]metrics.Answer{
		"nodes":           {Rows: [][]string{{"1", "0", "a"}, {"2", "0", "b"}}},
		"long_statements": {Rows: [][]string{{"f00d", "0.1", "SELECT"}, {"2", "", "-- failed to dial"}}},
	}})
	if statements := checkNamed(health, "long_statements"); !strings.HasSuffix(health.Summary, "Not answering: node 2.") ||
		statements.Status != metrics.Unknown || !strings.Contains(statements.Reason, "node 2") {
		t.Errorf("got %s and %+v", health.Summary, statements)
	}
}

func TestAStoreGoesWithItsNodeWhateverItsID(t *testing.T) {
	plan := healthPlan(t)
	endedAgoMS := map[string]int64{"node 2": 300_000, "store 3": 300_000, "store 4": 600_000}
	e := metrics.Evidence{
		Sources: []metrics.Series{{Query: metrics.Query{Sources: []string{"1", "2"}}}, {Query: metrics.Query{Sources: []string{"1", "2", "3", "4"}}}},
		Answers: map[string]metrics.Answer{"nodes": {Rows: [][]string{{"1", "0", "a"}, {"2", "1", "b"}}}},
	}
	window, day := plan.Queries(e.Sources)
	for _, q := range window {
		source := strings.Split(q.Name, ".")[1] + " " + strings.Join(q.Sources, "")
		e.Window = append(e.Window, metrics.Series{Points: []metrics.Point{{Nanos: (metricstest.NowMS - endedAgoMS[source]) * 1e6, Value: 1}}})
	}
	e.Day = make([]metrics.Series, len(day))
	var got []string
	for _, reading := range checkNamed(plan.Judge(e), "disk_free").Readings {
		got = append(got, reading.ID+" "+reading.Status.String())
	}
	if want := []string{"4 unknown", "1 ok", "2 ok"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHealthLeavesOutWhatTheVersionDoesNotMeasure(t *testing.T) {
	for version, wantCPU := range map[string]bool{"KaiwuDB V2.2.2 (x86_64, built 2026)": false, "V3.2.1": true, "": true} {
		health := healthPlan(t).Judge(metrics.Evidence{Version: version, MetricsFailure: "none"})
		if hasCPU := checkNamed(health, "cpu").Name != ""; hasCPU != wantCPU || strings.Contains(health.Notice, "KWDB V2.2.2 does not") == wantCPU {
			t.Errorf("%q: got %+v", version, health)
		}
	}
}

func TestAHostThatHangsIsNamedWhileItsNodeStillCountsAsLive(t *testing.T) {
	health := healthPlan(t).Judge(metrics.Evidence{SQLFailure: "timeout", Down: true, MetricsFailure: "timeout", Survey: metrics.Survey{
		Hosts:    []metrics.Host{{URL: "http://a:8080", Vars: "node_id{sql_addr=\"a:26257\"} 1.0\n"}, {URL: "http://b:8080", Silence: metrics.Hangs}},
		Liveness: metrics.Liveness{Body: `{"livenesses":[{"nodeId":1},{"nodeId":2}],"statuses":{"1":3,"2":3}}`},
	}})
	for _, text := range []string{checkNamed(health, "sql").NextStep, checkNamed(health, "nodes").Reason} {
		if !strings.Contains(text, "http://b:8080 hangs") {
			t.Errorf("got %q", text)
		}
	}
}

func TestQuorumIsNotLostWhileMostNodesAnswer(t *testing.T) {
	health := healthPlan(t).Judge(metrics.Evidence{MetricsFailure: "timeout", Survey: metrics.Survey{
		Hosts:    []metrics.Host{{Silence: metrics.Hangs}, {Vars: "node_id 2.0\nliveness_livenodes 0.0\n"}, {Vars: "node_id 3.0\nliveness_livenodes 0.0\n"}},
		Liveness: metrics.Liveness{Body: `{"livenesses":[{"nodeId":1},{"nodeId":2},{"nodeId":3}],"statuses":{"1":2,"2":2,"3":2}}`},
	}})
	if nodes := checkNamed(health, "nodes"); nodes.Value != "down" || !strings.HasPrefix(nodes.Reason, "Not answering: node 1.") {
		t.Errorf("got %+v", nodes)
	}
}
