package detect

import (
	"math"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	// At most this share of the readings, on each side, can be impossible.
	maxImpossibleShare = 0.15
	// An impossible value lies this many times the largest other reading beyond it. A series that only
	// idles, or never changes, needs more, as a machine that switches on looks much the same.
	beyondWorking, beyondIdle, beyondConstant = 10, 100, 1000
	// Any other must lie this many times the range of the rest away: one of a sign that the series never
	// has, or one that keeps coming for single readings.
	beyondRange = 1.5
)

// findImpossible finds readings that lie far beyond an empty gap, such as -9999 for "no value". However
// often they come they are no habit, so each side is one event, and the series is judged without them.
func (j *judge) findImpossible() (events []Event) {
	for _, side := range []float64{1, -1} {
		signed := slices.Clone(j.extremes(side))
		if side < 0 {
			negate(signed)
		}
		bar, runs := impossibleRuns(signed, side, j.block)
		if runs == nil {
			continue
		}
		kind := Spike
		if side < 0 {
			kind = Dip
		}
		j.cloneValues()
		for _, run := range runs {
			at := largest(run.from, run.to, func(i int) float64 { return signed[i] })
			e := Event{Kind: kind, Start: run.from, End: run.to - 1, At: at, Value: side * signed[at], Impossible: true}
			e.Score = min(max((signed[at]-bar.rest)/bar.width, 1), maxDeviation)
			j.bridge(run)
			e.Expected = j.Values[at]
			events = append(events, e)
		}
	}
	return events
}

// extremes has each point's highest reading for side 1, and its lowest for side -1.
func (j *judge) extremes(side float64) []float64 {
	switch {
	case j.Highs == nil:
		return j.Values
	case side > 0:
		return j.Highs
	}
	return j.Lows
}

// gap parts the readings on one side of a series from the rest. Its numbers are multiplied by the side.
type gap struct {
	// least is the nearest reading beyond it, and rest the furthest before it.
	least, rest float64
	// width is the range of the rest, and size the largest of them without its sign.
	width, size float64
	changesSign bool
}

// impossibleRuns gives the readings beyond the innermost gap that only faults explain.
func impossibleRuns(signed []float64, side float64, block int) (gap, []stretch) {
	for _, g := range wideGaps(signed, side) {
		runs := above(signed, math.Nextafter(g.least, math.Inf(-1)), 1)
		if g.holdsFor(runs, signed, block) {
			return g, runs
		}
	}
	return gap{}, nil
}

// wideGaps are in order, from the inside out.
func wideGaps(signed []float64, side float64) (gaps []gap) {
	const otherEnd = 0.2 // beyond any impossible readings of the other side
	far, near := quantile(signed, otherEnd), quantile(signed, 1-maxImpossibleShare)
	if slices.Max(signed)-near <= beyondRange*(near-far) {
		return nil
	}
	outer := lists.Filter(signed, func(v float64) bool { return v > near })
	slices.Sort(outer)
	for _, v := range outer {
		size := max(math.Abs(near), math.Abs(far))
		if width := max(near-far, flatShare*size); size > 0 && v-near > beyondRange*width {
			gaps = append(gaps, gap{least: v, rest: near, width: width, size: size, changesSign: side < 0 && near <= 0 && v > size/10})
		}
		near = v
	}
	return gaps
}

// holdsFor tells faults of measurement from a machine that switches on, which runs for several readings at values that vary.
func (g gap) holdsFor(runs []stretch, signed []float64, block int) bool {
	const most, clearOfNoise = 0.75, 10
	beyond, rest := lists.Filter(signed, func(v float64) bool { return v >= g.least }), lists.Filter(signed, func(v float64) bool { return v < g.least })
	isOneCode := len(beyond) > 1 && quantile(beyond, 1-most) == quantile(beyond, most)
	areSingle := float64(len(runs)) >= most*float64(len(beyond))
	variation, noise := spread(rest), neighbourNoise(rest)
	isWorking := variation > wanderRatio*noise
	switch ratio := (g.least - g.rest) / g.size; {
	case len(runs) < 2 && ratio < beyondIdle: // the usual search tells more of it
		return false
	case g.changesSign:
		return isOneCode || areSingle
	case variation == 0:
		return (isOneCode || areSingle) && ratio > beyondConstant
	case ratio > beyondWorking:
		return isOneCode || areSingle && (isWorking || ratio > beyondIdle)
	case !areSingle || len(runs) <= max(len(signed)/block/habitBlocks, maxOccasions): // too few to pass for a habit
		return false
	case isOneCode:
		return noise > 0 && g.least-g.rest > clearOfNoise*noise
	default: // what comes on most days is how the device is used
		return isWorking && ratio > beyondRange && len(runs) < len(signed)/block/2
	}
}

// cloneValues lets the readings be changed, as they are the caller's.
func (j *judge) cloneValues() {
	j.Values, j.Lows, j.Highs = slices.Clone(j.Values), slices.Clone(j.Lows), slices.Clone(j.Highs)
}

// bridge replaces a run of points by the line between its neighbours.
func (j *judge) bridge(run stretch) {
	before, after := run.from-1, run.to
	if before < 0 {
		before = after
	} else if after == len(j.Values) {
		after = before
	}
	for _, values := range [][]float64{j.Values, j.Lows, j.Highs} {
		for i := run.from; i < run.to && values != nil; i++ {
			values[i] = values[before] + (values[after]-values[before])*float64(i-run.from+1)/float64(run.to-run.from+1)
		}
	}
}
