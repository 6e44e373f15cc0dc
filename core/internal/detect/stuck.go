package detect

import (
	"math"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	// A stuck value lasts at least minStuckPoints, and beyondRuns times as long as the usual longest run of a block.
	minStuckPoints = 8
	beyondRuns     = 4
	// blocksBeforeStuck show that a value varied. One that stops sooner is known to be dead only by its peers.
	blocksBeforeStuck = 3
)

// findStuck finds a value that stands still for far longer than it has a habit of doing. The value at which
// a series rests, such as a solar panel's 0, has a habit of its own, which excuses no other value.
func (j *judge) findStuck() (events []Event) {
	var runs []stretch
	lengths := make([]float64, len(j.Values))
	for from, i := 0, 1; i <= len(j.Values); i++ {
		if i < len(j.Values) && j.repeats(from, i) {
			continue
		}
		for k := from; k < i; k++ {
			lengths[k] = float64(i - from)
		}
		if i-from >= minStuckPoints {
			runs = append(runs, stretch{from: from, to: i})
		}
		from = i
	}
	if runs == nil {
		return nil
	}
	rest := j.commonestValue(runs)
	atRest := func(run stretch) bool { return j.Values[run.from] == rest }
	events = j.stuckAmong(lists.Filter(runs, atRest), lengths)
	for i, v := range j.Values {
		if v == rest {
			lengths[i] = 1
		}
	}
	return append(events, j.stuckAmong(slices.DeleteFunc(runs, atRest), lengths)...)
}

// commonestValue is the value that the most runs have.
func (j *judge) commonestValue(runs []stretch) (commonest float64) {
	counts := map[float64]int{}
	for _, run := range runs {
		v := j.Values[run.from]
		if counts[v]++; counts[v] > counts[commonest] {
			commonest = v
		}
	}
	return commonest
}

// stuckAmong judges runs by the lengths, which have that of each point's run.
func (j *judge) stuckAmong(runs []stretch, lengths []float64) (events []Event) {
	if len(runs) == 0 {
		return nil
	}
	longest := blockPeaks(lengths, j.block, 1)
	// A run that goes on for most of the series is no habit, if the value varied before it.
	usual := median(longest)
	if final := runs[len(runs)-1]; final.to == len(j.Values) && final.from >= blocksBeforeStuck*j.block {
		usual = median(longest[:final.from/j.block])
	}
	shortest := j.blockPart(twoHours)
	if usual > 1 { // it repeats by chance, as a count does
		shortest = j.blockPart(fourHours)
	}
	bar := max(float64(max(minStuckPoints, shortest)-1), beyondRuns*usual) * j.strictness
	runs = slices.DeleteFunc(runs, func(run stretch) bool {
		return float64(run.to-run.from) <= bar || j.standsStillByHabit(run)
	})
	if len(runs) > maxOccasions+len(longest)/habitBlocks {
		return nil
	}
	for _, run := range runs {
		// Its worst moment is in its first block: after that it only repeats.
		at := largest(run.from, min(run.to, run.from+j.block), func(i int) float64 { return math.Abs(j.Values[i] - j.shape[i]) })
		events = append(events, Event{Kind: Stuck, Start: run.from, End: run.to - 1, At: at, Value: j.Values[at], Expected: j.shape[at], Score: float64(run.to-run.from) / bar})
	}
	return events
}

// repeats reports that every reading of point i has the value of point first.
func (j *judge) repeats(first, i int) bool {
	return j.Values[i] == j.Values[first] && (j.Highs == nil || j.Highs[i] == j.Lows[i])
}

// standsStillByHabit reports a run at a time when the value is always that, such as a plant's weekend.
func (j *judge) standsStillByHabit(run stretch) bool {
	if slices.Min(j.shape) == slices.Max(j.shape) {
		return false
	}
	same := 0
	for i := run.from + 1; i < run.to; i++ {
		if j.shape[i] == j.shape[i-1] {
			same++
		}
	}
	return same > (run.to-run.from)*4/5
}

// replaceFaulty gives the points of long faults the deviations of earlier ones, so that they do not set the level or the noise.
func (j *judge) replaceFaulty(faults []Event) {
	faults = lists.Filter(faults, func(e Event) bool { return e.End > e.Start && e.Start >= j.block })
	if len(faults) == 0 {
		return
	}
	j.cloneValues()
	for _, e := range faults {
		for i := e.Start + 1; i <= e.End; i++ {
			earlier := i - min(e.Start, e.End-e.Start+1)
			for _, values := range [][]float64{j.Values, j.Lows, j.Highs} {
				if values != nil {
					values[i] = j.shape[i] + values[earlier] - j.shape[earlier]
				}
			}
		}
	}
}
