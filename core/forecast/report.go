package forecast

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/plot"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/timetext"
)

// ResultType names a Report in its envelope.
const ResultType = "forecast"

// Report is the answer of the forecast tool.
type Report struct {
	// Level is the percentage of values that should fall between Low and High.
	Level     float64    `json:"level"`
	Forecasts []Forecast `json:"forecasts"`
	// PartialSums hold only some of their devices. They are apart, so that no one can take one for the whole.
	PartialSums []Forecast          `json:"partial_sums,omitempty"`
	NotForecast []readings.Omission `json:"not_forecast,omitempty"`
	Notice      string              `json:"notice,omitempty"`

	Chart *plot.Chart `json:"-"`
}

// Forecast is the next values of one column, of a device or of a sum.
type Forecast struct {
	// Device is null for the sum of the whole fleet.
	Device json.RawMessage `json:"device"`
	Column string          `json:"column"`
	// Counter says that the values are the column's increase in each step, and not its mean.
	Counter bool      `json:"counter,omitempty"`
	Start   string    `json:"start"`
	Step    string    `json:"step"`
	Values  []float64 `json:"values"`
	Low     []float64 `json:"low"`
	High    []float64 `json:"high"`
	// MeanError is the mean absolute error in the back-tests, and YesterdayError that of "the same as yesterday".
	MeanError      float64 `json:"mean_error"`
	YesterdayError float64 `json:"same_as_yesterday_error"`
	// Glitches counts the steps of the history that were set aside.
	Glitches int `json:"glitches,omitempty"`
	// DeviceCount is how many devices a sum holds, and LeftOut those that it does not.
	DeviceCount int            `json:"device_count,omitempty"`
	LeftOut     readings.Named `json:"left_out,omitzero"`
	Caution     string         `json:"caution,omitempty"`

	panel plot.Panel
}

func (r *Report) isEmpty() bool { return len(r.Forecasts)+len(r.PartialSums)+len(r.NotForecast) == 0 }

// Note adds a sentence to the notice.
func (r *Report) Note(sentence string) { r.Notice = strings.TrimSpace(r.Notice + " " + sentence) }

func (f *Forecast) warn(format string, values ...any) {
	f.Caution = strings.TrimSpace(f.Caution + " " + fmt.Sprintf(format, values...))
}

// extend fills in a forecast that starts at the grid's anchor, from a track that has been cleaned.
func (r *Run) extend(f *Forecast, t track, g grid) error {
	known := lists.Count(t.values, isKnown)
	if known < leastValues {
		return fmt.Errorf("too little to go on: it has %d steps of %s with a value, and %d are needed", known, timetext.FormatSpan(g.step), leastValues)
	}
	aligned, placeOf := t.aligned(g)
	// When the clocks go back, a step can have the place of one that has passed.
	leads := make([]int, r.steps(g.step))
	for step := range leads {
		leads[step] = max(placeOf(step)-aligned.end(), 0)
	}
	c := g.cycles()
	p := predict(newHistory(aligned.values, c), c, slices.Max(leads)+1, r.level/100)
	round := roundingFor(p)
	for step, lead := range leads {
		scale := 1.0
		if f.Counter {
			scale = g.stretch(step)
		}
		f.Values, f.Low, f.High = append(f.Values, round(scale*p.values[lead])), append(f.Low, round(scale*p.low[lead])), append(f.High, round(scale*p.high[lead]))
	}
	f.Start, f.Step = r.format(g.anchor), timetext.FormatSpan(g.step)
	f.MeanError, f.YesterdayError = round(p.miss), round(p.yesterdaysMiss)
	f.warnOfThinHistory(p, g, known, len(t.values))
	if r.chart && len(r.report.Forecasts) < chartedForecasts {
		f.panel = panelOf(*f, t, g)
	}
	return nil
}

func (f *Forecast) warnOfThinHistory(p prediction, g grid, known, steps int) {
	span := timetext.FormatSpan(time.Duration(steps) * g.step)
	switch wanted := g.cycles(); {
	case p.cycles.day < wanted.day:
		f.warn("%s of history is too little to learn the day's shape, and the band may be too narrow.", span)
	case p.cycles.week < wanted.week:
		f.warn("%s of history is too little to learn the week's shape, and the band may be too narrow.", span)
	}
	if p.testedLeads < len(p.values) {
		f.warn("The history let it be tested only %s ahead; beyond that it is a guess.", timetext.FormatSpan(time.Duration(p.testedLeads)*g.step))
	}
	if 2*known < steps {
		f.warn("Only %d of the history's %d steps have a value.", known, steps)
	}
}

// roundingFor keeps the digits that mean something beside the prediction's error.
func roundingFor(p prediction) func(float64) float64 {
	size := max(p.miss, 1e-5*max(slices.Max(p.high), -slices.Min(p.low)), 1e-100)
	decimals := 0
	for ; size < 10; size *= 10 {
		decimals++
	}
	return func(value float64) float64 {
		if value = result.RoundToDecimals(value, decimals); value == 0 {
			return 0 // and never -0
		}
		return value
	}
}

func (r *Run) format(t time.Time) string { return scope.Format(t, r.End.Location(), r.Zoned) }
