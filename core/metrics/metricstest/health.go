// Package metricstest turns the health cases in testdata into evidence.
package metricstest

import "kwdb-mcp-server/core/metrics"

// NowMS is the time of every HealthCase.
const NowMS = 1767225600000

// HealthCase is a line of testdata/metrics/health.jsonl.
type HealthCase struct {
	Check, Name, Status, Value, Failure string
	Rows                                [][]string
	// Series gives each metric's values from now backwards. A run with no length lasts for ever.
	Series map[string][]struct {
		Value   *float64
		Seconds int64
	}
	RestartsAgo []int64 `json:"restarts_ago"`
}

func (c HealthCase) value(metric string, secondsAgo int64) *float64 {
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

func (c HealthCase) reply(w metrics.Window, queries []metrics.Query) (reply []metrics.Series) {
	for _, q := range queries {
		s := metrics.Series{Query: q}
		for ms := w.StartMS; ms <= w.EndMS; ms += w.SampleMS {
			if value := c.value(q.Name, (NowMS-ms)/1000); value != nil {
				s.Points = append(s.Points, metrics.Point{Nanos: ms * 1e6, Value: *value})
			}
		}
		reply = append(reply, s)
	}
	return reply
}

// Evidence is what the plan would read from these nodes, each with one store of the same id.
func (c HealthCase) Evidence(plan metrics.HealthPlan, nodes ...string) metrics.Evidence {
	sources := metrics.Series{Query: metrics.Query{Sources: nodes}}
	e := metrics.Evidence{Sources: []metrics.Series{sources, sources}, Answers: map[string]metrics.Answer{c.Check: {Rows: c.Rows, Failure: c.Failure}}}
	window, day := plan.Queries(e.Sources)
	e.Window, e.Day = c.reply(plan.Window, window), c.reply(plan.Day, day)
	return e
}
