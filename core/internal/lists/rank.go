package lists

import "math"

// AtRank is the value that would have an index if the values were sorted. It reorders them, and is far quicker than a sort.
func AtRank(values []float64, rank int) float64 {
	for {
		pivot := values[len(values)/2]
		values[len(values)/2], values[0] = values[0], pivot
		values = values[1:]
		below := moveBelow(values, pivot)
		upTo := below
		if below == 0 { // many may equal the pivot, and would otherwise leave one at a time
			upTo = moveBelow(values, math.Nextafter(pivot, math.Inf(1)))
		}
		switch {
		case rank < below:
			values = values[:below]
		case rank > upTo:
			values, rank = values[upTo:], rank-upTo-1
		default:
			return pivot
		}
	}
}

// moveBelow moves the values under a bound to the front, and counts them. It swaps whether or not it needs
// to, as a branch on noise is mispredicted half of the time, and this is where judging spends most of its time.
func moveBelow(values []float64, bound float64) (count int) {
	for i, v := range values {
		values[i], values[count] = values[count], v
		isBelow := 0
		if v < bound {
			isBelow = 1
		}
		count += isBelow
	}
	return count
}
