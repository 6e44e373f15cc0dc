package metrics_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/metrics/metricstest"
	"kwdb-mcp-server/testdata"
)

func judge(t *testing.T, c metricstest.HealthCase, nodes ...string) metrics.Health {
	plan, err := metrics.NewHealthPlan("", metricstest.NowMS)
	if err != nil {
		t.Fatal(err)
	}
	return plan.Judge(c.Evidence(plan, nodes...))
}

func TestEveryHealthRuleFiresAndHoldsBack(t *testing.T) {
	passes, fires := map[string]bool{"sql": true}, map[string]bool{"sql": true}
	for _, c := range testdata.Cases[metricstest.HealthCase](t, "metrics/health.jsonl") {
		checks := judge(t, c, "1").Checks
		got := checks[slices.IndexFunc(checks, func(check metrics.Check) bool { return check.Name == c.Check })]
		if got.Status.String() != c.Status || c.Value != "" && got.Value != c.Value ||
			(got.NextStep != "") != (got.Status >= metrics.Warning) || got.Status == metrics.Unknown && got.Reason == "" {
			t.Errorf("%s, %s: got %+v", c.Check, c.Name, got)
		}
		passes[c.Check] = passes[c.Check] || c.Status == "ok"
		fires[c.Check] = fires[c.Check] || c.Status != "ok"
	}
	for _, check := range judge(t, metricstest.HealthCase{}, "1").Checks {
		if !passes[check.Name] || !fires[check.Name] {
			t.Errorf("%s needs a case that is ok and one that is not", check.Name)
		}
	}
}

func TestHealthOfALargeClusterKeepsItsWorstWithinTheBudget(t *testing.T) {
	c := metricstest.HealthCase{Check: "nodes"}
	var nodes []string
	for n := range 300 {
		nodes = append(nodes, strconv.Itoa(n))
		c.Rows = append(c.Rows, []string{nodes[n], strconv.Itoa(n / 299), "host"})
	}
	envelope, err := judge(t, c, nodes...).Envelope(2000)
	if err != nil || len(envelope) > 2000 || !strings.Contains(string(envelope), `{"id":"299","status":"critical"`) {
		t.Errorf("got %d bytes, %v: %s", len(envelope), err, envelope)
	}
}
