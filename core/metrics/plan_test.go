package metrics_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/testdata"
)

type planCase struct {
	Name, Notice, Error string
	Ask                 metrics.Ask
	SpanMS              int64 `json:"span_ms"`
	SampleMS            int64 `json:"sample_ms"`
}

func TestPlans(t *testing.T) {
	for _, c := range testdata.Cases[planCase](t, "metrics/plans.jsonl") {
		plan, err := metrics.NewPlan(c.Ask)
		if c.Error != "" {
			if err == nil || !strings.Contains(err.Error(), c.Error) {
				t.Errorf("%s: got %v, want %q", c.Name, err, c.Error)
			}
			continue
		}
		notice := strings.Join(plan.Notices, " ")
		if w := plan.Window; err != nil || w.EndMS-w.StartMS != c.SpanMS || w.SampleMS != c.SampleMS || len(plan.Queries) != 1 ||
			!strings.Contains(notice, c.Notice) || c.Notice == "" && notice != "" {
			t.Errorf("%s: got %+v, %v", c.Name, plan, err)
		}
	}
}

func TestReportFitsItsBudget(t *testing.T) {
	var names []string
	for _, m := range metrics.Catalog() {
		names = append(names, m.Name)
	}
	for _, budget := range []int{32 << 10, 256 << 10} {
		plan, err := metrics.NewPlan(metrics.Ask{Names: names, Last: "30d", Window: metrics.Window{SampleMS: 10_000},
			NowMS: 1798220389000, MaxBytes: budget, MaxPoints: 1000})
		if err != nil {
			t.Fatal(err)
		}
		var reply []metrics.Series
		for _, q := range plan.Queries {
			series := metrics.Series{Query: q}
			for ms := plan.Window.StartMS; ms <= plan.Window.EndMS+5*plan.Window.SampleMS; ms += plan.Window.SampleMS {
				series.Points = append(series.Points, metrics.Point{Nanos: ms * 1e6, Value: -0.0000012345678901234567})
			}
			reply = append(reply, series)
		}
		encoded, err := result.Envelope("metrics_inspection", plan.Report(reply))
		if err != nil || len(encoded) > budget || len(encoded) < budget/3 {
			t.Errorf("a budget of %d gave %d bytes, %v", budget, len(encoded), err)
		}
	}
}

func TestSummary(t *testing.T) {
	got := metrics.Summarize([]metrics.Point{{Nanos: 0, Value: 2}, {Nanos: 60e9, Value: 9}, {Nanos: 120e9, Value: 1}})
	if want := (metrics.Summary{Points: 3, Min: 1, Max: 9, MaxAt: "1970-01-01T00:01:00Z", Mean: 4, Last: 1}); *got != want {
		t.Errorf("got %+v", got)
	}
	encoded, err := json.Marshal(metrics.Point{Nanos: 1798220040000000001, Value: math.NaN()})
	if string(encoded) != `{"timestampNanos":"1798220040000000001","value":"NaN"}` {
		t.Errorf("got %s, %v", encoded, err)
	}
}

func TestOnlyCountersBecomeRates(t *testing.T) {
	for _, m := range metrics.Catalog() {
		if isRate := m.Query(true).Derivative != 0; isRate != strings.HasSuffix(m.Name, ".count") || m.Query(false).Derivative != 0 {
			t.Errorf("%s: %+v", m.Name, m.Query(true))
		}
	}
}
