package detect

import "slices"

const (
	// A stuck value lasts at least minStuckPoints, and beyondRuns times as long as the usual longest run of a block.
	minStuckPoints = 8
	beyondRuns     = 4
)

// findStuck finds a value that stands still for far longer than it has a habit of doing.
func (j *judge) findStuck() (events []Event) {
	lengths := make([]float64, len(j.Values))
	var runs []stretch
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
	var longest []float64
	for block := range slices.Chunk(lengths, j.block) {
		longest = append(longest, slices.Max(block))
	}
	// A run that goes on for most of the series is no habit, if the value varied before it.
	usual := median(longest)
	if final := runs[len(runs)-1]; final.to == len(j.Values) && final.from >= 3*j.block {
		usual = median(longest[:final.from/j.block])
	}
	shortest := j.blockPart(twoHours)
	if usual > 1 { // it repeats by chance, as a count does
		shortest = j.blockPart(fourHours)
	}
	bar := max(float64(max(minStuckPoints, shortest)-1), beyondRuns*usual) * j.strictness
	runs = slices.DeleteFunc(runs, func(run stretch) bool { return float64(run.to-run.from) <= bar || j.standsStillByHabit(run) })
	if len(runs) > maxOccasions+len(longest)/habitBlocks {
		return nil
	}
	for _, run := range runs {
		// Its worst moment is in its first block: after that it only repeats.
		at := largest(run.from, min(run.to, run.from+j.block), func(i int) float64 { return max(j.Values[i]-j.shape[i], j.shape[i]-j.Values[i]) })
		events = append(events, Event{Stuck, run.from, run.to - 1, at, j.Values[at], j.shape[at], float64(run.to-run.from) / bar})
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

// replaceStuck gives stuck points the deviations of earlier ones, so that they do not set the level or the noise.
func (j *judge) replaceStuck(stuck []Event) {
	if stuck == nil {
		return
	}
	j.Values, j.Lows, j.Highs = slices.Clone(j.Values), slices.Clone(j.Lows), slices.Clone(j.Highs)
	for _, e := range stuck {
		for i := e.Start + 1; i <= e.End && e.Start >= j.block; i++ {
			earlier := i - min(e.Start, e.End-e.Start+1)
			for _, values := range [][]float64{j.Values, j.Lows, j.Highs} {
				if values != nil {
					values[i] = j.shape[i] + values[earlier] - j.shape[earlier]
				}
			}
		}
	}
}
