package forecast

import (
	"math"
	"slices"
)

// track is a value for each step of a grid from first on, with NaN where there is none.
type track struct {
	first  int
	values []float64
}

func emptyTrack(first, end int) track {
	return track{first, slices.Repeat([]float64{math.NaN()}, max(end-first, 0))}
}

func (t track) end() int { return t.first + len(t.values) }

// trimmed begins and ends with a value.
func (t track) trimmed() track {
	for len(t.values) > 0 && !isKnown(t.values[0]) {
		t = track{t.first + 1, t.values[1:]}
	}
	for len(t.values) > 0 && !isKnown(t.values[len(t.values)-1]) {
		t.values = t.values[:len(t.values)-1]
	}
	return t
}

// aligned lines up the days on both sides of a clock change, and gives each step's place in the result.
// People follow the clock, and that is assumed. The sun does not, and a history that shows so is left as it is.
func (t track) aligned(g grid) (aligned track, placeOf func(step int) int) {
	first, last := g.onClock(t.first), g.onClock(t.end()-1)
	if last-first == len(t.values)-1 && len(t.values) < 120*g.cycles().day { // too short to hold two changes
		return track{first, t.values}, g.onClock
	}
	aligned = emptyTrack(first, last+1)
	for i, value := range t.values {
		if place := g.onClock(t.first+i) - first; isKnown(value) && place >= 0 && place < len(aligned.values) {
			aligned.values[place] = value
		}
	}
	if aligned = aligned.trimmed(); len(aligned.values) < leastValues || t.unlikenessAcrossChanges(g, false) < 0.8*t.unlikenessAcrossChanges(g, true) {
		return t, func(step int) int { return step }
	}
	return aligned, g.onClock
}

// unlikenessAcrossChanges compares each step's rise with that of a week before, wherever a clock change lies between them.
func (t track) unlikenessAcrossChanges(g grid, byClock bool) (sum float64) {
	week := g.cycles().week
	for i := week + 1; i < len(t.values); i++ {
		shift := g.onClock(t.first+i) - g.onClock(t.first+i-week) - week
		if shift == 0 || i-week+shift < 1 || shift >= week {
			continue
		}
		before := i - week
		if byClock {
			before += shift
		}
		if difference := t.values[i] - t.values[i-1] - (t.values[before] - t.values[before-1]); isKnown(difference) {
			sum += math.Abs(difference)
		}
	}
	return sum
}
