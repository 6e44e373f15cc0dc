package forecast

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
)

// Input describes the series that a run will be given.
type Input struct {
	TimeColumn string
	Columns    []string
	// Begin and End bound the history. End is in the zone whose days count.
	Begin, End time.Time
	// Zoned says that the readings' times have an offset.
	Zoned bool
	// IsSummed says that devices are to be added up. By describes the Tags that those of one sum share.
	IsSummed bool
	By       []result.Column
	// Members are all the devices, also those that other calls take. Only sums need them.
	Members []*readings.Device
}

// Run takes the devices of one call in turn.
type Run struct {
	Plan
	Input
	report Report
	room   result.Room
	// sums is nil if each device has its own forecast.
	sums *sums
	// prepared has the entries of the devices that Prepare was last given.
	prepared map[*readings.Series]entry
}

// entry is what the report says of one device or sum: for each column, a forecast or why there is none.
type entry struct {
	forecasts []Forecast
	omissions []readings.Omission
}

// Start begins a run.
func (p Plan) Start(input Input) *Run {
	r := &Run{Plan: p, Input: input, report: Report{Level: p.level, Forecasts: []Forecast{}}, room: p.wholeRoom()}
	if input.IsSummed {
		r.sums = newSums(r)
	}
	return r
}

// Prepare forecasts several devices at once, so that Add then has only to list them. Calling it is optional.
func (r *Run) Prepare(batch []*readings.Series) {
	if r.sums != nil {
		return
	}
	entries := make([]entry, len(batch))
	lists.InParallel(len(batch), func(i int) { entries[i] = r.entryOfDevice(batch[i]) })
	r.prepared = map[*readings.Series]entry{}
	for i, series := range batch {
		r.prepared[series] = entries[i]
	}
}

// Add takes all the readings of a device. After readings.ErrFull the report is still good, without that device.
func (r *Run) Add(series *readings.Series) error {
	if r.sums != nil {
		return r.sums.add(series)
	}
	e, isPrepared := r.prepared[series]
	if !isPrepared {
		e = r.entryOfDevice(series)
	}
	return r.list(&r.report.Forecasts, e)
}

// Filled is the share of the answer's room that is used.
func (r *Run) Filled() float64 {
	whole := r.wholeRoom()
	return float64(whole-r.room) / float64(max(whole-r.reserved(), 1))
}

func (p Plan) wholeRoom() result.Room { return result.Room(cmp.Or(p.maxBytes, math.MaxInt32)) }

// reserved is for the envelope, the notice and what says how to go on.
func (p Plan) reserved() result.Room { return result.Room(1000 + min(p.maxBytes/50, 4000)) }

func (r *Run) entryOf(device json.RawMessage, fill func(f *Forecast, column int) error) (e entry) {
	for column, name := range r.Columns {
		f := Forecast{Device: device, Column: name}
		if err := fill(&f, column); err != nil {
			e.omissions = append(e.omissions, readings.Omission{Device: device, Column: name, Reason: err.Error()})
		} else {
			e.forecasts = append(e.forecasts, f)
		}
	}
	return e
}

func (r *Run) entryOfDevice(series *readings.Series) entry {
	return r.entryOf(series.Name, func(f *Forecast, column int) error { return r.forecastDevice(f, series, column) })
}

// list puts all of an entry into the report, or none. into is the list for its forecasts.
func (r *Run) list(into *[]Forecast, e entry) error {
	reserved := r.reserved()
	switch fits := result.Take(&r.room, reserved, e.forecasts...) && result.Take(&r.room, reserved, e.omissions...); {
	case fits:
		*into, r.report.NotForecast = append(*into, e.forecasts...), append(r.report.NotForecast, e.omissions...)
		return nil
	case r.report.isEmpty():
		return errors.New("not even one device's forecast fits into --max-result-bytes; give one column, a shorter horizon or a longer every")
	}
	return readings.ErrFull
}

func (r *Run) forecastDevice(f *Forecast, series *readings.Series, column int) error {
	s := samplesOf(series, column)
	step := r.stepFor(s.spacing)
	switch {
	case len(series.Times) == 0:
		return fmt.Errorf("it has stopped: its last reading was at %s", r.format(series.Last))
	case len(s.times) == 0:
		return errors.New("it has only NULL")
	case readings.MixesDevices(s.times):
		return errMixedDevices
	case 2*s.spacing > 3*step:
		return fmt.Errorf("its readings are %s apart, which is too far for steps of %s", timetext.FormatSpan(s.spacing), timetext.FormatSpan(step))
	}
	end := r.End
	if s.hasStopped(end, step) {
		end = s.last().Add(time.Nanosecond).In(end.Location())
		f.warn("It has had no value since %s, so the forecast starts there.", r.format(s.last()))
	}
	f.Counter = s.isCounter()
	g := gridAfter(end, step, f.Counter)
	t := s.track(g, f.Counter)
	f.Glitches = t.dropGlitches(g)
	return r.extend(f, t.trimmed(), g)
}

// gridAfter is anchored at the first step that begins at or after the end of a history. A counter's
// last reading closes a step, where another column's opens one.
func gridAfter(end time.Time, step time.Duration, isCounter bool) grid {
	last := end.Add(-time.Nanosecond)
	if isCounter {
		last = last.Add(-time.Nanosecond)
	}
	return grid{step, gridAt(last, step).edge(1)}
}

// Report ends the run.
func (r *Run) Report() (*Report, error) {
	if r.sums != nil {
		if err := r.sums.finish(); err != nil {
			return nil, err
		}
	}
	if r.report.isEmpty() {
		r.report.Note("There are no readings to forecast from.")
	}
	r.draw()
	return &r.report, nil
}
