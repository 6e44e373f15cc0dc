package metrics

import (
	"errors"
	"fmt"
	"slices"
)

// The most JSON that each part of a Report takes.
const (
	reportBytes = 900
	seriesBytes = 480
	pointBytes  = 75
)

// Ask is what a caller wants of query-metrics. Zero values are left out.
type Ask struct {
	Names []string `json:"metric_names"`
	Window
	Last        string `json:"last"`
	Rate        bool   `json:"rate"`
	SummaryOnly bool   `json:"summary_only"`

	NowMS int64 `json:"now_ms"`
	// MaxBytes bounds the report, and MaxPoints each series in it.
	MaxBytes  int `json:"max_bytes"`
	MaxPoints int `json:"max_points"`
}

// Plan is an Ask that KWDB will accept, and whose report will fit.
type Plan struct {
	Window  Window   `json:"window"`
	Queries []Query  `json:"queries"`
	Notices []string `json:"notices,omitempty"`
	ask     Ask
}

// NewPlan checks the names and settles the window.
func NewPlan(ask Ask) (Plan, error) {
	var queries []Query
	for _, name := range ask.Names {
		m, err := Find(name)
		if err != nil {
			return Plan{}, err
		}
		if !slices.ContainsFunc(queries, func(q Query) bool { return q.Name == m.Name }) {
			queries = append(queries, m.Query(ask.Rate))
		}
	}
	if len(queries) == 0 {
		return Plan{}, errors.New("metric_names is empty; name one such as cr.node.sql.query.count. kwdb://metrics lists them all")
	}
	return planWithinBudget(ask, queries)
}

// PerSource is the plan with a query for each node or store that the first reply names.
func (p Plan) PerSource(reply []Series) (Plan, error) {
	var queries []Query
	for _, series := range reply {
		q := series.Query
		if len(q.Sources) == 0 {
			queries = append(queries, q)
		}
		for _, source := range series.Query.Sources {
			q.Sources = []string{source}
			queries = append(queries, q)
		}
	}
	return planWithinBudget(p.ask, queries)
}

func planWithinBudget(ask Ask, queries []Query) (Plan, error) {
	window, err := ask.withDefaults(ask.Last, ask.NowMS)
	if err != nil {
		return Plan{}, err
	}
	room := (ask.MaxBytes-reportBytes)/len(queries) - seriesBytes
	points := min(room/pointBytes, max(ask.MaxPoints, 2))
	if ask.SummaryOnly && room >= 0 {
		points = maxPointsPerRequest / len(queries)
	}
	if points < 2 {
		return Plan{}, fmt.Errorf("%d series do not fit in %d bytes (--max-result-bytes); ask for fewer metrics", len(queries), ask.MaxBytes)
	}
	plan := Plan{Queries: queries, ask: ask}
	plan.Window, plan.Notices, err = window.withSample(ask.NowMS, points)
	return plan, err
}
