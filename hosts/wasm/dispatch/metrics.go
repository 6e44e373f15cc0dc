package dispatch

import (
	"errors"
	"slices"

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

var errSources = errors.New("sources must hold the two series that answer plan_health's sources request")

// PlanHealth asks what to read for JudgeHealth.
type PlanHealth struct {
	Engine  Engine           `json:"engine,omitempty"`
	Last    string           `json:"last,omitempty"`
	NowMS   int64            `json:"now_ms"`
	Sources []metrics.Series `json:"sources,omitempty"`
}

// HealthPlan has Window and Day only once the sources are known.
type HealthPlan struct {
	Probes  []metrics.Probe `json:"probes"`
	Sources metrics.Request `json:"sources"`
	Window  metrics.Request `json:"window,omitzero"`
	Day     metrics.Request `json:"day,omitzero"`
}

func (p *PlanHealth) run() ([]byte, error) {
	dialect, err := p.Engine.dialect()
	if err != nil {
		return nil, err
	}
	plan, err := metrics.NewHealthPlan(p.Last, p.NowMS)
	if err != nil {
		return nil, err
	}
	answer := HealthPlan{Probes: plan.Probes(dialect), Sources: metrics.NewRequest(plan.Window, plan.SourceQueries())}
	if len(p.Sources) > 0 {
		if len(p.Sources) != len(plan.SourceQueries()) {
			return nil, errSources
		}
		window, day := plan.Queries(p.Sources)
		answer.Window, answer.Day = metrics.NewRequest(plan.Window, window), metrics.NewRequest(plan.Day, day)
	}
	return result.Marshal(answer)
}

// JudgeHealth asks for a metrics.Health.
type JudgeHealth struct {
	Last  string `json:"last,omitempty"`
	NowMS int64  `json:"now_ms"`
	metrics.Evidence
}

func (j *JudgeHealth) run() ([]byte, error) {
	plan, err := metrics.NewHealthPlan(j.Last, j.NowMS)
	if err != nil {
		return nil, err
	}
	plan.Tail = metrics.Window{} // plan_health asks for none
	if j.MetricsFailure == "" {
		if len(j.Sources) != len(plan.SourceQueries()) {
			return nil, errSources
		}
		if window, day := plan.Queries(j.Sources); len(j.Window) != len(window) || len(j.Day) != len(day) {
			return nil, errors.New("window and day must hold a series for each query of plan_health, in its order")
		}
	}
	for _, answer := range j.Answers {
		if slices.ContainsFunc(answer.Rows, func(row []string) bool { return len(row) != 3 }) {
			return nil, errors.New("each row of an answer is an id, a value and a detail")
		}
	}
	return result.Marshal(plan.Judge(j.Evidence))
}
