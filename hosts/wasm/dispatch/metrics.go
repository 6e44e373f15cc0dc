package dispatch

import (
	"errors"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// withTail joins a reply to that of its tail request, which only a long window has.
func withTail(plan metrics.HealthPlan, name string, reply, tail []metrics.Series) ([]metrics.Series, error) {
	if !plan.HasTail() {
		return reply, nil
	}
	if len(tail) != len(reply) {
		return nil, fmt.Errorf("%[1]s_tail must hold a series for each query of plan_health's %[1]s_tail request", name)
	}
	return plan.WithTail(reply, tail), nil
}

func allSources(plan metrics.HealthPlan, reply, tail []metrics.Series) ([]metrics.Series, error) {
	if len(reply) != len(plan.SourceQueries()) {
		return nil, errors.New("sources must hold the two series that answer plan_health's sources request")
	}
	return withTail(plan, "sources", reply, tail)
}

// PlanHealth asks what to read for JudgeHealth.
type PlanHealth struct {
	Engine      string           `json:"engine,omitempty"`
	Version     string           `json:"version,omitempty"`
	Last        string           `json:"last,omitempty"`
	NowMS       int64            `json:"now_ms"`
	Sources     []metrics.Series `json:"sources,omitempty"`
	SourcesTail []metrics.Series `json:"sources_tail,omitempty"`
}

// HealthPlan has Window and Day only once the sources are known, and tails only for a long window.
type HealthPlan struct {
	Probes      []metrics.Probe `json:"probes"`
	Sources     metrics.Request `json:"sources"`
	SourcesTail metrics.Request `json:"sources_tail,omitzero"`
	Window      metrics.Request `json:"window,omitzero"`
	WindowTail  metrics.Request `json:"window_tail,omitzero"`
	Day         metrics.Request `json:"day,omitzero"`
}

func requestAndTail(plan metrics.HealthPlan, queries []metrics.Query) (request, tail metrics.Request) {
	if plan.HasTail() {
		tail = metrics.NewRequest(plan.Tail, queries)
	}
	return metrics.NewRequest(plan.Window, queries), tail
}

func (p *PlanHealth) run() ([]byte, error) {
	dialect, err := sqltext.ParseDialect(p.Engine)
	if err != nil {
		return nil, err
	}
	plan, err := metrics.NewHealthPlan(p.Last, p.NowMS)
	if err != nil {
		return nil, err
	}
	answer := HealthPlan{Probes: plan.Probes(dialect, release.Parse(p.Version))}
	answer.Sources, answer.SourcesTail = requestAndTail(plan, plan.SourceQueries())
	if len(p.Sources) > 0 {
		sources, err := allSources(plan, p.Sources, p.SourcesTail)
		if err != nil {
			return nil, err
		}
		window, day := plan.Queries(sources)
		answer.Window, answer.WindowTail = requestAndTail(plan, window)
		answer.Day = metrics.NewRequest(plan.Day, day)
	}
	return result.Marshal(answer)
}

// JudgeHealth asks for a metrics.Health.
type JudgeHealth struct {
	Last  string `json:"last,omitempty"`
	NowMS int64  `json:"now_ms"`
	metrics.Evidence
	SourcesTail []metrics.Series `json:"sources_tail,omitempty"`
	WindowTail  []metrics.Series `json:"window_tail,omitempty"`
}

func (j *JudgeHealth) run() ([]byte, error) {
	plan, err := metrics.NewHealthPlan(j.Last, j.NowMS)
	if err != nil {
		return nil, err
	}
	if j.MetricsFailure == "" {
		if j.Sources, err = allSources(plan, j.Sources, j.SourcesTail); err != nil {
			return nil, err
		}
		if window, day := plan.Queries(j.Sources); len(j.Window) != len(window) || len(j.Day) != len(day) {
			return nil, errors.New("window and day must hold a series for each query of plan_health, in its order")
		}
		if j.Window, err = withTail(plan, "window", j.Window, j.WindowTail); err != nil {
			return nil, err
		}
	}
	for _, answer := range j.Answers {
		if slices.ContainsFunc(answer.Rows, func(row []string) bool { return len(row) != 3 }) {
			return nil, errors.New("each row of an answer is an id, a value and a detail")
		}
	}
	return result.Marshal(plan.Judge(j.Evidence))
}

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
