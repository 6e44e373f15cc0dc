package forecast

import (
	"fmt"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/plot"
	"kwdb-mcp-server/core/scope"
)

// chartedForecasts is how many panels can be read in one picture.
const chartedForecasts = 4

// panelOf draws the end of the history, and then the forecast in its band.
func panelOf(f Forecast, t track, g grid) plot.Panel {
	x := func(step int) float64 { return float64(g.edge(step).Unix()) }
	var points []plot.Point
	for step := max(t.first, t.end()-max(3*len(f.Values), 24)); step < t.end(); step++ {
		if value := t.values[step-t.first]; isKnown(value) {
			points = append(points, plot.Point{X: x(step), Y: value})
		}
	}
	var band []plot.BandPoint
	for step, value := range f.Values {
		points, band = append(points, plot.Point{X: x(step), Y: value}), append(band, plot.BandPoint{X: x(step), Low: f.Low[step], High: f.High[step]})
	}
	heading := scope.Caption(f.Device)
	if f.DeviceCount > 0 {
		heading = strings.TrimPrefix(fmt.Sprintf("%s: the sum of %d", heading, f.DeviceCount), ": ")
	}
	name := f.Column
	if f.Counter {
		name = "increase of " + name
	}
	return plot.BandedPanel(heading, name, points, band, plot.Range{Low: x(0), High: x(len(f.Values) - 1)})
}

func (r *Run) draw() {
	forecasts := r.report.Forecasts
	if !r.chart || len(forecasts) == 0 {
		return
	}
	chart := plot.Chart{Title: fmt.Sprintf("Forecast, with its %g%% band", r.level), Kind: plot.Line,
		X: plot.Axis{Name: r.TimeColumn, Scale: plot.Times, Zone: r.End.Location(), Range: *forecasts[0].panel.Marked}}
	for _, f := range lists.First(forecasts, chartedForecasts) {
		chart.X.Range = chart.X.Range.With(f.panel.Series[0].Runs[0][0].X).With(f.panel.Marked.High)
		chart.Panels = append(chart.Panels, f.panel)
	}
	if len(forecasts) > chartedForecasts {
		r.report.Note(fmt.Sprintf("The chart shows the first %d forecasts.", chartedForecasts))
	}
	r.report.Chart = &chart
}
