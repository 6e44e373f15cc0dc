package plot

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/result"
)

// OfMetrics draws a reply over its whole window, with a panel for each unit.
func OfMetrics(report metrics.Report, reply []metrics.Series, zone *time.Location) (Chart, error) {
	window := Range{float64(report.Window.StartMS) / 1000, float64(report.Window.EndMS) / 1000}
	chart := Chart{Kind: Line, X: Axis{Name: "time", Scale: Times, Zone: zone, Range: window}}
	var names []string
	for i, series := range reply {
		name := strings.TrimPrefix(strings.TrimPrefix(series.Query.Name, "cr.node."), "cr.store.")
		names = lists.AppendNew(names, name)
		if lists.Count(reply, func(other metrics.Series) bool { return other.Query.Name == series.Query.Name }) > 1 {
			name += ", " + strings.Split(series.Query.Name, ".")[1] + " " + strings.Join(series.Query.Sources, " ")
		}
		unit := report.Results[i].Unit
		at := slices.IndexFunc(chart.Panels, func(p Panel) bool { return p.Name == unit })
		if at == none {
			at, chart.Panels = len(chart.Panels), append(chart.Panels, Panel{Name: unit})
		}
		panel := &chart.Panels[at]
		panel.Series = append(panel.Series, Series{Name: name, Runs: metricRuns(series.Points, report.Window.SampleMS)})
		if len(panel.Series) > MaxSeries {
			return Chart{}, fmt.Errorf("too many series: a chart takes %d of one unit (%s); ask for fewer metrics, or leave out per_node", MaxSeries, unit)
		}
		for _, run := range panel.Series[len(panel.Series)-1].Runs {
			chart.X.Range = chart.X.Range.With(run[0].X).With(run[len(run)-1].X)
		}
	}
	for i := range chart.Panels {
		chart.Panels[i].useReadableUnit()
	}
	chart.Title = "KWDB: " + joinNames(names)
	if len(names) == 1 && report.Results[0].Query.Derivative == 0 {
		metric, _ := metrics.Find(names[0]) // the plan took it from the catalog
		chart.Title = "KWDB: " + metric.Description
	}
	return chart, nil
}

// metricRuns breaks a line wherever a sample is missing. The plan has bounded the points.
func metricRuns(points []metrics.Point, sampleMS int64) (runs [][]Point) {
	next := int64(0)
	for _, p := range points {
		if !isDrawable(p.Value) {
			continue
		}
		ms := p.Nanos / 1e6
		if runs == nil || ms > next {
			runs = append(runs, nil)
		}
		runs[len(runs)-1], next = append(runs[len(runs)-1], Point{float64(ms) / 1000, p.Value}), ms+sampleMS*3/2
	}
	return runs
}

type unitMultiple struct {
	name string
	size float64
}

// unitMultiples are in rising order.
var unitMultiples = map[string][]unitMultiple{
	"bytes":       {{"bytes", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 1 << 40}},
	"nanoseconds": {{"microseconds", 1e3}, {"milliseconds", 1e6}, {"seconds", 1e9}},
	"seconds":     {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}},
	"fraction":    {{"percent", 0.01}},
}

func (p *Panel) useReadableUnit() {
	chosen, values := unitMultiple{p.Name, 1}, p.Values()
	for i, m := range unitMultiples[p.Name] {
		if i == 0 || m.size <= max(values.High, -values.Low) {
			chosen = m
		}
	}
	suffix := ""
	if unitMultiples[p.Name] != nil {
		suffix = " " + chosen.name
	}
	p.Name = chosen.name
	p.divide(chosen.size)
	for i, series := range p.Series {
		for _, point := range series.Points() {
			p.Series[i].texts = append(p.Series[i].texts, pointText{y: sampleText(point.Y) + suffix})
		}
	}
}

// sampleText keeps a whole number whole. A sample is an average, so its further digits are noise.
func sampleText(v float64) string {
	const digits = 7
	if v != math.Trunc(v) {
		v = result.RoundToDigits(v, digits)
	}
	return floatText(v)
}

func (p *Panel) divide(by float64) {
	for _, series := range p.Series {
		for _, run := range series.Runs {
			for i := range run {
				run[i].Y /= by
			}
		}
	}
}
