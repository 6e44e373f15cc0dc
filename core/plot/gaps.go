package plot

import (
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	// A step is a gap if it is this many times the usual one. Events that come at random need more room.
	steadyGap, irregularGap = 1.5, 10
	// neighbours is how many steps on each side say what is usual, since a device's interval may change.
	neighbours = 5
	// With fewer than minNeighbours on a side, its median may be a gap itself.
	minNeighbours = 3
)

// gapsBefore says for each bucket whether rows are missing between it and the one before. A gap
// narrower than a bucket cannot be seen.
func gapsBefore(buckets []bucket, width float64, isState bool) []bool {
	var steps []float64
	for i := 1; i < len(buckets); i++ {
		steps = append(steps, buckets[i].first.X-buckets[i-1].last.X)
	}
	gaps, factor := make([]bool, len(buckets)), steadyGap
	if !isSteady(steps) {
		if isState { // it is stored when it changes, however long that takes
			return gaps
		}
		factor = irregularGap
	}
	for i, step := range steps {
		before, after := steps[max(i-neighbours, 0):i], steps[i+1:min(i+1+neighbours, len(steps))]
		usual := max(median(before), median(after))
		if len(before) < minNeighbours || len(after) < minNeighbours {
			usual = median(slices.Concat(before, after))
		}
		if usual == 0 {
			usual = max(buckets[i].innerStep(), buckets[i+1].innerStep())
		}
		gaps[i+1] = usual > 0 && step > factor*usual && step > width
	}
	return gaps
}

// isSteady reports whether a third of the steps are within a fifth of the one before.
func isSteady(steps []float64) bool {
	alike := 0
	for i := 1; i < len(steps); i++ {
		if max(steps[i], steps[i-1]) <= 1.2*min(steps[i], steps[i-1]) {
			alike++
		}
	}
	return 3*alike >= len(steps)-1
}

func median(steps []float64) float64 {
	if len(steps) == 0 {
		return 0
	}
	return lists.AtRank(slices.Clone(steps), (len(steps)-1)/2)
}

func (b bucket) innerStep() float64 { return (b.last.X - b.first.X) / float64(max(b.values-1, 1)) }
