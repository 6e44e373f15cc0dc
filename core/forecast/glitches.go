package forecast

import (
	"math"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	// glitchFactor is how many times the usual large surprise a glitch must be.
	glitchFactor = 10
	// If more than one value in habitShare is that far out, such bursts are the series' habit.
	habitShare = 40
	// glitchWindow is how many steps a value is compared with. What lasts for over half of them is a change, and no glitch.
	glitchWindow = 13
)

// dropGlitches compares the days as they line up, so that a clock change is no glitch. It returns how many it dropped.
func (t track) dropGlitches(g grid) int {
	if len(t.values) < leastValues {
		return 0
	}
	aligned, placeOf := t.aligned(g)
	count := blankGlitches(aligned.values, g.cycles())
	for i := 0; count > 0 && i < len(t.values); i++ {
		if place := placeOf(t.first+i) - aligned.first; place >= 0 && place < len(aligned.values) && !isKnown(aligned.values[place]) {
			t.values[i] = math.NaN()
		}
	}
	return count
}

// blankGlitches puts NaN in the place of each value that is far from both its neighbours and the same time on other
// days, unless it comes again a week apart. It returns how many there were.
func blankGlitches(values []float64, c cycles) (count int) {
	c = c.within(len(values))
	// A surprise is how far a value is from the same time on the days around it, less what its neighbours share of that.
	surprises := slices.Clone(values)
	if c.day > 1 && len(values) >= 5*c.day { // with fewer days, a glitch would taint the days beside it
		subtractRunningMedian(surprises, c.day, 7)
	}
	subtractRunningMedian(surprises, 1, glitchWindow)
	bar, burstsByHabit := glitchBar(values, surprises)
	var glitches []int
	for i, surprise := range surprises {
		size := math.Abs(surprise)
		comesAgain := func(other int) bool {
			return c.week > 0 && other >= 0 && other < len(values) &&
				(math.Abs(surprises[other]-surprise) < size/2 || math.Abs(values[other]-values[i]) < size/2)
		}
		// A glitch in a quiet hour can hide among the surprises of the busy ones.
		isFarOut := size > bar || !burstsByHabit && size > bar/glitchFactor && size > math.Abs(values[i])/2 && dwarfsItsTimeOfDay(values, i, c.day)
		if isFarOut && !comesAgain(i-c.week) && !comesAgain(i+c.week) {
			glitches = append(glitches, i)
		}
	}
	for _, i := range glitches {
		values[i] = math.NaN()
	}
	return len(glitches)
}

// dwarfsItsTimeOfDay reports that a value is many times any other at its time of day, of which there are a week's.
func dwarfsItsTimeOfDay(values []float64, i, day int) bool {
	greatest, days := 0.0, 0
	for other := i % day; other < len(values); other += day {
		if other != i && isKnown(values[other]) {
			greatest, days = max(greatest, math.Abs(values[other])), days+1
		}
	}
	return days >= 7 && greatest > 0 && math.Abs(values[i]) > glitchFactor*greatest
}

// glitchBar is the greatest surprise that is no glitch.
func glitchBar(values, surprises []float64) (bar float64, burstsByHabit bool) {
	sizes := make([]float64, 0, len(values))
	var someValues []float64
	for i, surprise := range surprises {
		if isKnown(surprise) {
			if len(sizes)%(1+len(values)/50) == 0 {
				someValues = append(someValues, math.Abs(values[i]))
			}
			sizes = append(sizes, math.Abs(surprise))
		}
	}
	if len(sizes) < leastValues {
		return math.Inf(1), false
	}
	// A perfectly regular series has surprises of nothing, beside which all else is large.
	bar = max(glitchFactor*quantile(sizes, 0.9), 0.02*median(someValues))
	if bursts := lists.Filter(sizes, func(size float64) bool { return size > bar }); len(bursts) > max(len(sizes)/habitShare, 2) {
		return glitchFactor * median(bursts), true
	}
	return bar, false
}

// subtractRunningMedian takes from each known value the median of the nearest known ones that lie whole strides from it.
func subtractRunningMedian(values []float64, stride, width int) {
	known, sorted := make([]float64, 0, len(values)/stride+1), make([]float64, 0, width)
	for phase := range stride {
		known = known[:0]
		for i := phase; i < len(values); i += stride {
			if isKnown(values[i]) {
				known = append(known, values[i])
			}
		}
		sorted = append(sorted[:0], lists.First(known, width)...)
		slices.Sort(sorted)
		for i, seen := phase, 0; i < len(values); i += stride {
			if !isKnown(values[i]) {
				continue
			}
			if next := seen + width/2; next >= width && next < len(known) {
				replaceSorted(sorted, known[next-width], known[next])
			}
			values[i] -= sorted[len(sorted)/2]
			seen++
		}
	}
}

// replaceSorted puts a value in the place of another, and keeps the order.
func replaceSorted(sorted []float64, old, value float64) {
	at := slices.Index(sorted, old)
	for ; at > 0 && sorted[at-1] > value; at-- {
		sorted[at] = sorted[at-1]
	}
	for ; at+1 < len(sorted) && sorted[at+1] < value; at++ {
		sorted[at] = sorted[at+1]
	}
	sorted[at] = value
}
