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
	// glitchReach is half of the stretch that a value is compared with. What lasts longer is a change, and no glitch.
	glitchReach = 6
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
	surprises := surprisesOf(values, c)
	sizes := lists.Map(lists.Filter(surprises, isKnown), math.Abs)
	if len(sizes) < leastValues {
		return 0
	}
	// Rounding can leave a perfectly regular series with surprises of nothing, beside which all else is large.
	bar := max(glitchFactor*quantile(sizes, 0.9), 0.02*median(lists.Map(lists.Filter(values, isKnown), math.Abs)))
	if within, _ := slices.BinarySearch(sizes, math.Nextafter(bar, math.MaxFloat64)); len(sizes)-within > max(len(sizes)/habitShare, 2) {
		bar = glitchFactor * median(sizes[within:])
	}
	for i, surprise := range surprises {
		comesAgain := func(other int) bool {
			return c.week > 0 && other >= 0 && other < len(values) && math.Abs(surprises[other]-surprise) < math.Abs(surprise)/2
		}
		if math.Abs(surprise) > bar && !comesAgain(i-c.week) && !comesAgain(i+c.week) {
			values[i] = math.NaN()
			count++
		}
	}
	return count
}

// surprisesOf gives how far each value is from the same time on the days around it, less what its neighbours share of that.
func surprisesOf(values []float64, c cycles) []float64 {
	var room []float64
	offsets := slices.Clone(values)
	if c.day > 1 && len(values) >= 4*c.day { // with fewer days, a glitch would taint the days beside it
		for i, value := range values {
			if room = sameOnOtherDays(room, values, i, c.day); len(room) >= 3 {
				offsets[i] = value - median(room)
			} else {
				offsets[i] = math.NaN()
			}
		}
	}
	known := lists.Filter(offsets, isKnown)
	seen := 0
	for i, offset := range offsets {
		if isKnown(offset) {
			first := max(min(seen-glitchReach, len(known)-2*glitchReach-1), 0)
			room = append(room[:0], known[first:min(first+2*glitchReach+1, len(known))]...)
			offsets[i] -= median(room)
			seen++
		}
	}
	return offsets
}

// sameOnOtherDays gives the five or six known values nearest to i that lie whole days from it. It writes them over room.
func sameOnOtherDays(room, values []float64, i, day int) []float64 {
	room = room[:0]
	for distance := day; len(room) < 5 && (distance <= i || i+distance < len(values)); distance += day {
		for _, other := range [...]int{i - distance, i + distance} {
			if other >= 0 && other < len(values) && isKnown(values[other]) {
				room = append(room, values[other])
			}
		}
	}
	return room
}
