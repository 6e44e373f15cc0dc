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
	Dropout      Kind = "dropout"
	Dead         Kind = "dead"
)

// Event is one anomaly. Start, End and At are indexes into the series; End is its last point.
type Event struct {
	Kind           Kind
	Start, End, At int
	// Value is what was seen at At, and Expected what would have been normal. For a counter both are
	// increases in one step, except at a reset or a dropout, where they are its readings after and before.
	Value, Expected float64
	// Score is how many times over it passed its bar, so 1 or more.
	Score float64
	// Impossible marks a value far outside all that the series can read. It and Expected are readings, even of a counter.
	Impossible bool
	// IsQuiet marks a Pattern in which no reading is far off, as the series is steadier than usual.
	IsQuiet bool
	// SharedBy is set if the event is the fleet's. It has the places of those peers that moved alike, this one too.
	SharedBy []int
	// isSudden marks one that was told by its jump from the reading before, and not by its distance from the shape.
	isSudden bool
}

// isCertain reports an event that needs no shape to be seen.
func (e Event) isCertain() bool {
	return e.Impossible || e.Kind == Stuck || e.Kind == CounterReset || e.Kind == Dropout
}

func (e Event) isShared() bool { return e.SharedBy != nil }

// pointsWith is the number of points that two events share.
func (e Event) pointsWith(other Event) int {
	return max(min(e.End, other.End)-max(e.Start, other.Start)+1, 0)
}

// tellsOf reports that another event is the same fault. One that is brief, and well within a change of level, is a fault of its own.
func (e Event) tellsOf(other Event) bool {
	touches := func(at int) bool { return other.Start-1 <= at && at <= other.End+1 }
	isChange := e.Kind == LevelShift || e.Kind == Drift
	return touches(e.Start) || touches(e.End) || touches(e.At) || e.pointsWith(other) > 0 && (!isChange || !isBrief(other))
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

	// A series is still if it holds one value, from its first days on, and lively if a quarter of its readings
	// differ from the one before. Size is the value that it holds, or else its median.
	IsStill, IsLively bool
	Size              float64
	// StillFrom is the first point of a still series that has its value.
	StillFrom int

	// learnt is what the comparison with peers needs.
	learnt *judge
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
	j := &judge{Series: s, calendar: c, strictness: cmp.Or(o.Strictness, 1), amongMany: o.AmongMany}
	impossible := j.findImpossible()
	result := Judgement{Step: time.Duration(c.step) * time.Millisecond, Judged: s.Values}
	result.describe(j.Values, c.block)
	isCounter, falls := j.readAsCounter()
	j.isNeverNegative = quantile(j.Values, 0.01) >= 0
	j.measureLeastNoise()
	j.chooseShape(cmp.Or(o.Zone, time.UTC))
	j.fillUnknown()
	if peak, follows := j.followsTheSun(); follows {
		j.isSolar, j.leastNoise = true, max(j.leastNoise, sunNoise*peak)
	}
	if isCounter {
		result.IsCounter, result.Judged = true, j.Values
	}
	certain := slices.Concat(impossible, falls)
	j.replaceFaulty(certain)
	stuck := j.findStuck()
	j.replaceFaulty(stuck)
	learnt := *j // before the work on deviations, which is too large to keep for a fleet
	result.learnt, result.Events = &learnt, inOrder(j.findDeviations(append(certain, stuck...)))
	result.Expected, result.Margin = j.normal, lists.Map(j.noise, func(noise float64) float64 { return noise * j.pointBar })
	return result, nil
}

func (j *Judgement) describe(readings []float64, block int) {
	changes := 0
	for i := 1; i < len(readings); i++ {
		if readings[i] != readings[i-1] {
			changes, j.StillFrom = changes+1, i
		}
	}
	j.IsStill, j.IsLively, j.Size = j.StillFrom < blocksBeforeStuck*block, changes >= len(readings)/4, median(readings)
}

// findDeviations adds to the certain events those in which the series leaves its shape.
func (j *judge) findDeviations(certain []Event) []Event {
	j.chooseUnit()
	changes := j.findLevelChanges()
	j.fitExpected(changes)
	lasting, excursions := j.levelEvents(changes), j.findExcursions()
	var sudden []Event
	if j.wanders() {
		jumps := j.jumps()
		lasting, excursions, sudden = j.withoutWandering(lasting, jumps), j.withoutWandering(excursions, jumps), j.suddenEvents(jumps)
		// A slow swing is no fault for having a sudden one in it.
		excursions = slices.DeleteFunc(excursions, func(e Event) bool {
			return !isBrief(e) && e.Score < smoothScore && slices.ContainsFunc(sudden, func(s Event) bool { return isBrief(s) && s.At == e.At })
		})
	}
	if j.isSolar && !j.knowsPeers {
		lasting, excursions, sudden = j.withoutSeason(lasting), j.withoutSeason(excursions), j.withoutSeason(sudden)
	}
	events := combine(certain, lasting, excursions, j.block)
	for _, s := range sudden {
		if !slices.ContainsFunc(events, func(e Event) bool { return e.tellsOf(s) }) {
			events = append(events, s)
		}
	}
	j.keepExpectedPossible(events)
	return events
}

func inOrder(events []Event) []Event {
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Start, b.Start) })
	return events
}

// judge holds what is learnt of a series, in the order in which it is learnt.
type judge struct {
	Series
	*calendar
	strictness float64
	amongMany  bool
	// knowsPeers says that shape includes the movement of the peers, and hasClosePeers that this explains most of how they all move.
	knowsPeers, hasClosePeers bool
	// isSolar says that it follows the sun, and hasDeadBand that it mostly holds its value and then moves by a small step.
	isSolar, hasDeadBand, isNeverNegative bool
	// leastNoise is the noise of the series at its smoothest, and above 0.
	leastNoise float64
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
