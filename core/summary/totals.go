package summary

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// Totals is what one device, or a group of them, used in each period.
type Totals struct {
	plan    *Plan
	devices int
	values  map[cell]float64
	// supported is the nanoseconds of each period that readings support, summed over the devices.
	supported map[int]float64
	// hasEstimate says that some of the values come from a gap.
	hasEstimate bool
}

// cell has a state only for time_in_state.
type cell struct {
	period int
	state  string
}

func (p *Plan) newTotals(devices int) *Totals {
	return &Totals{plan: p, devices: devices, values: map[cell]float64{}, supported: map[int]float64{}}
}

// stretch is the time between two readings.
type stretch struct {
	from, to int64
	// rateFrom and rateTo are the use in an hour at its ends. In between it changes evenly.
	rateFrom, rateTo float64
	state            string
	isSupported      bool
}

func hours(nanoseconds int64) float64 { return float64(nanoseconds) / float64(time.Hour) }

// add splits a stretch among the periods, and drops what lies outside the window.
func (t *Totals) add(s stretch) {
	from, end := max(s.from, t.plan.start), min(s.to, t.plan.end)
	// The few readings around so long a stretch cannot show that it is the device's pace, and not a gap.
	s.isSupported = s.isSupported && (s.to-s.from)/2 <= t.plan.end-t.plan.start
	period, isBound := slices.BinarySearch(t.plan.bounds, from)
	if !isBound {
		period--
	}
	for ; from < end; period++ {
		to := min(end, t.plan.bounds[period+1])
		middle := (float64(from-s.from) + float64(to-s.from)) / 2 / float64(s.to-s.from)
		t.values[cell{period, s.state}] += (s.rateFrom + (s.rateTo-s.rateFrom)*middle) * hours(to-from)
		if s.isSupported {
			t.supported[period] += float64(to - from)
		} else {
			t.hasEstimate = true
		}
		from = to
	}
}

func (t *Totals) merge(other *Totals) {
	t.devices += other.devices
	for c, value := range other.values {
		t.values[c] += value
	}
	for period, length := range other.supported {
		t.supported[period] += length
	}
}

func (t *Totals) size() int { return len(t.values) + len(t.supported) }

// Row is one period, or one state in it.
type Row struct {
	Period time.Time `json:"period"`
	State  string    `json:"state,omitempty"`
	// Value is nil for a period of which nothing is known.
	Value    *float64 `json:"value"`
	Coverage float64  `json:"coverage"`
}

// Rows are in the order of time. There are none if nothing is known of any period.
func (t *Totals) Rows() iter.Seq[Row] {
	cells := slices.SortedFunc(maps.Keys(t.values), func(a, b cell) int {
		return cmp.Or(a.period-b.period, len(a.state)-len(b.state), cmp.Compare(a.state, b.state))
	})
	if t.plan.measure != TimeInState && len(cells) > 0 {
		cells = make([]cell, len(t.plan.bounds)-1)
		for period := range cells {
			cells[period].period = period
		}
	}
	return func(yield func(Row) bool) {
		for _, c := range cells {
			start, end := t.plan.bounds[c.period], t.plan.bounds[c.period+1]
			share := t.supported[c.period] / float64(end-start) / float64(t.devices)
			row := Row{Period: t.plan.timeOf(start), State: c.state, Coverage: math.Round(share*1e4) / 1e4}
			if value, isKnown := t.values[c]; isKnown && !math.IsInf(value, 0) && !math.IsNaN(value) {
				row.Value = new(rounded(value))
			}
			if !yield(row) {
				return
			}
		}
	}
}

// rounded drops the noise of float arithmetic: it keeps six decimals, or seven digits of a small number.
func rounded(value float64) float64 {
	format := byte('f')
	if math.Abs(value) < 1 {
		format = 'e'
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, format, 6, 64), 64)
	return value
}
