package dispatch

import (
	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/result"
)

// MetricsPlan is a plan, and the body to post to the admin API for it.
type MetricsPlan struct {
	metrics.Plan
	Request metrics.Request `json:"request"`
}

func planMetrics(ask metrics.Ask) ([]byte, error) {
	plan, err := metrics.NewPlan(ask)
	if err != nil {
		return nil, err
	}
	return result.Marshal(MetricsPlan{plan, metrics.NewRequest(plan.Window, plan.Queries)})
}
