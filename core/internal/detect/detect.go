// Package detect finds the anomalies of one series, with no tuning.
//
// It learns the daily and weekly shape from medians, and takes it out. In what remains it looks for
// lasting changes of level, then for excursions and changes of noise at several lengths, and for a
// value that stands still. Each must pass two bars: one that noise does not reach, and one set by the
// series' own habits, so that a series which bursts every day is not reported for it.
package detect

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/lists"
)

// Series is one column of one device.
type Series struct {
	// Times are Unix milliseconds, in order. Values has a finite number for each.
	Times  []int64
	Values []float64
	// Lows and Highs are nil unless each value is the mean of several readings, whose extremes they are.
	Lows, Highs []float64
}

// Options say how to judge.
type Options struct {
	// Zone is where days begin.
	Zone *time.Location
	// Strictness multiplies every bar. 0 is taken for 1.
	Strictness float64
	// AmongMany says that the series is one of a fleet. A burst that is merely the largest so far is then no
	// anomaly, since in a fleet some sound device always has one.
	AmongMany bool
}

// Kind is what went wrong.
type Kind string

// The kinds.
const (
	Spike        Kind = "spike"
	Dip          Kind = "dip"
	Stuck        Kind = "stuck"
	LevelShift   Kind = "level_shift"
	Drift        Kind = "drift"
	Pattern      Kind = "pattern"
	CounterReset Kind = "counter_reset"
)

// Event is one anomaly. Start, End and At are indexes into the series; End is its last point.
type Event struct {
	Kind           Kind
	Start, End, At int
	// Value is what was seen at At, and Expected what would have been normal. For a counter both are
	// increases in one step, except at a reset, where they are its readings after and before.
	Value, Expected float64
	// Score is how many times over it passed its bar, so 1 or more.
	Score float64
}

// Judgement is what was found in a series.
type Judgement struct {
	// Events are in order of time.
	Events []Event
	// Step is the usual time between readings.
	Step      time.Duration
	IsCounter bool
	// Judged has the value that was judged at each point, which for a counter is its increase. Expected
	// is what would have been normal, and Margin how far from that a single reading may lie.
	Judged, Expected, Margin []float64
}

// minPoints is the fewest readings from which normal can be told.
const minPoints = 30

// errTooShort is Judge's only error.
var errTooShort = errors.New("it has fewer than 30 readings at different times")

// Judge finds the anomalies of a series.
func Judge(s Series, o Options) (Judgement, error) {
	c, ok := newCalendar(s.Times, cmp.Or(o.Zone, time.UTC))
	if !ok {
		return Judgement{}, errTooShort
	}
	j := judge{Series: s, calendar: c, strictness: cmp.Or(o.Strictness, 1), amongMany: o.AmongMany}
	isCounter, resets := j.readAsCounter()
	j.shape = c.fitShape(j.Values)
	j.fillUnknown()
	seen, stuck := j.Values, j.findStuck()
	j.replaceStuck(stuck)
	j.chooseUnit()
	changes := j.findLevelChanges()
	j.fitExpected(changes)
	events := combine(slices.Concat(resets, stuck), j.levelEvents(changes), j.findExcursions(), c.block)
	margins := lists.Map(j.noise, func(noise float64) float64 { return noise * j.pointBar })
	return Judgement{events, time.Duration(c.step) * time.Millisecond, isCounter, seen, j.normal, margins}, nil
}

// judge holds what is learnt of a series, in the order in which it is learnt.
type judge struct {
	Series
	*calendar
	strictness float64
	amongMany  bool
	// unknown are the points at which a counter's increase cannot be told.
	unknown []int
	// shape is the usual value at each point's time of day and week.
	shape []float64
	// unit is how far a change of level by 1 moves each point, and residuals are the points' distances from shape in those units.
	unit, residuals []float64
	// expected is shape at the level that the series has at each point. normal is the same without the
	// changes of level that are anomalies.
	expected, normal []float64
	// noise is the usual distance from expected, and deviation each point's distance in those units.
	noise, deviation []float64
	// pointBar is the deviation at which a single reading is an anomaly.
	pointBar float64
}
