package metrics_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"kwdb-mcp-server/core/metrics"
)

const healthNowMS = 1767225600000

type healthCase struct {
	Check, Name, Status, Value, Failure string
	Rows                                [][]string
	// Series gives each metric's values from now backwards. A run with no length lasts for ever.
	Series map[string][]struct {
		Value   *float64
		Seconds int64
	}
	RestartsAgo []int64 `json:"restarts_ago"`
}

func (c healthCase) value(metric string, secondsAgo int64) *float64 {
	if metric == "cr.node.sys.uptime" {
		started := int64(1e6)
		for _, restart := range c.RestartsAgo {
			if restart >= secondsAgo {
				started = min(started, restart)
			}
		}
		return new(float64(started - secondsAgo))
	}
	for _, run := range c.Series[metric] {
		if secondsAgo -= run.Seconds; run.Seconds == 0 || secondsAgo < 0 {
			return run.Value
		}
	}
	return nil
}

func (c healthCase) reply(w metrics.Window, queries []metrics.Query) (reply []metrics.Series) {
	for _, q := range queries {
		s := metrics.Series{Query: q}
		for ms := w.StartMS; ms <= w.EndMS; ms += w.SampleMS {
			if value := c.value(q.Name, (healthNowMS-ms)/1000); value != nil {
				s.Points = append(s.Points, metrics.Point{Nanos: ms * 1e6, Value: *value})
			}
		}
		reply = append(reply, s)
	}
	return reply
}

func (c healthCase) judge(t *testing.T, nodes ...string) metrics.Health {
	plan, err := metrics.NewHealthPlan("", healthNowMS)
	if err != nil {
		t.Fatal(err)
	}
	sources := metrics.Series{Query: metrics.Query{Sources: nodes}}
	e := metrics.Evidence{Sources: []metrics.Series{sources, sources}, Answers: map[string]metrics.Answer{c.Check: {Rows: c.Rows, Failure: c.Failure}}}
	window, day := plan.Queries(e.Sources)
	e.Window, e.Day = c.reply(plan.Window, window), c.reply(plan.Day, day)
	return plan.Judge(e)
}

func TestEveryHealthRuleFiresAndHoldsBack(t *testing.T) {
	passes, fires := map[string]bool{"sql": true}, map[string]bool{"sql": true}
	eachLine(t, "metrics/health.jsonl", func(c healthCase) {
		checks := c.judge(t, "1").Checks
		got := checks[slices.IndexFunc(checks, func(check metrics.Check) bool { return check.Name == c.Check })]
		if got.Status.String() != c.Status || c.Value != "" && got.Value != c.Value ||
			(got.NextStep != "") != (got.Status >= metrics.Warning) || got.Status == metrics.Unknown && got.Reason == "" {
			t.Errorf("%s, %s: got %+v", c.Check, c.Name, got)
		}
		passes[c.Check] = passes[c.Check] || c.Status == "ok"
		fires[c.Check] = fires[c.Check] || c.Status != "ok"
	})
	for _, check := range (healthCase{}).judge(t, "1").Checks {
		if !passes[check.Name] || !fires[check.Name] {
			t.Errorf("%s needs a case that is ok and one that is not", check.Name)
		}
	}
}

func TestHealthOfALargeClusterKeepsItsWorstWithinTheBudget(t *testing.T) {
	c := healthCase{Check: "nodes"}
	var nodes []string
	for n := range 300 {
		nodes = append(nodes, strconv.Itoa(n))
		c.Rows = append(c.Rows, []string{nodes[n], strconv.Itoa(n / 299), "host"})
	}
	envelope, err := c.judge(t, nodes...).Envelope(2000)
	if err != nil || len(envelope) > 2000 || !strings.Contains(string(envelope), `{"id":"299","status":"critical"`) {
		t.Errorf("got %d bytes, %v: %s", len(envelope), err, envelope)
	}
}
