package detect

import (
	"math"
	"slices"
	"time"
)

// week gives each day of the week, from Sunday, the class of days with which it shares a shape.
type week [7]uint8

// weeks are tried in order, and a later one must predict clearly better than an earlier to be taken.
var weeks = []week{
	{0, 0, 0, 0, 0, 0, 0},
	{1, 0, 0, 0, 0, 0, 1},
	{0, 0, 0, 0, 0, 1, 1},
	{1, 0, 0, 0, 0, 0, 2},
	{0, 1, 2, 3, 4, 5, 6},
}

const (
	clearlyBetter = 0.95
	// minAlike is the fewest other readings at a time of day whose median one fault cannot move.
	minAlike = 3
)

// chooseShape fits the shape by the clock. Where the clocks changed it also tries without the change, which the sun ignores.
func (j *judge) chooseShape(zone *time.Location) {
	j.shape = j.fitShape(j.Values)
	offset, ends := offsetAt(j.Times[0], zone)
	if ends > j.Times[len(j.Times)-1] {
		return
	}
	unchanged, _ := newCalendar(j.Times, time.FixedZone("", int(offset/1000)))
	shape := unchanged.fitShape(j.Values)
	// The days on the shorter side of the change may be few, so their errors are compared on their own.
	change, _ := slices.BinarySearch(j.Times, ends)
	from, to := 0, change
	if change > len(j.Times)/2 {
		from, to = change, len(j.Times)
	}
	misfit := func(shape []float64) float64 {
		residuals := difference(j.Values[from:to], shape[from:to])
		return cappedError(residuals, slices.Repeat([]float64{median(residuals)}, len(residuals)), quantile(j.Values, 0.95)-quantile(j.Values, 0.05))
	}
	if misfit(shape) < misfit(j.shape) {
		j.calendar, j.shape = unchanged, shape
	}
}

// fitShape predicts each point by the median of the others at its time of day, on days like its own.
// If that predicts no better than one number for all, the series has no shape.
func (c *calendar) fitShape(values []float64) []float64 {
	level := difference(values, c.trend(values))
	best := slices.Repeat([]float64{median(level)}, len(values))
	if len(c.weekday) <= minAlike {
		return best
	}
	// Errors are capped, so that a few bursts do not decide.
	const uncappedShare = 0.95
	limit := quantile(distancesBetween(level, best), uncappedShare)
	leastError, slots := cappedError(level, best, limit), c.sortedSlots(level)
	candidate, daily := slices.Clone(best), []float64(nil)
	for _, classes := range weeks {
		if daily != nil {
			copy(candidate, daily)
		}
		for _, points := range slots {
			predictFromSlot(candidate, points, classes)
		}
		if daily == nil {
			daily = slices.Clone(candidate)
		}
		if err := cappedError(level, candidate, limit); err < clearlyBetter*leastError {
			leastError, best, candidate = err, candidate, best
		}
	}
	c.addWeeklyLevel(best, level)
	return best
}

// addWeeklyLevel adds what is left of a weekly shape that is too slight for each weekday to get its own.
func (c *calendar) addWeeklyLevel(shape, values []float64) {
	const minDays, partsPerDay = 27, 6
	if len(c.weekday) < minDays || c.slots < partsPerDay {
		return
	}
	partOf := func(i int) int { return int(c.slot[i]) * partsPerDay / c.slots }
	totals, counts := make([][partsPerDay]float64, len(c.weekday)), make([][partsPerDay]float64, len(c.weekday))
	for i, v := range values {
		totals[c.day[i]][partOf(i)] += v - shape[i]
		counts[c.day[i]][partOf(i)]++
	}
	var means [7][partsPerDay][]float64
	for day, weekday := range c.weekday {
		for part, count := range counts[day] {
			if count > 0 {
				means[weekday][part] = append(means[weekday][part], totals[day][part]/count)
			}
		}
	}
	var levels [7][partsPerDay]float64
	for weekday := range means {
		for part, weeks := range means[weekday] {
			// Only what nearly every week shows counts, so one that is at fault changes nothing.
			if len(weeks) > minAlike {
				low, high := quantileInPlace(weeks, 0.3), quantileInPlace(weeks, 0.7)
				levels[weekday][part] = min(max(0, low), high)
			}
		}
	}
	for i := range shape {
		shape[i] += levels[c.weekday[c.day[i]]][partOf(i)]
	}
}

func cappedError(values, predicted []float64, limit float64) (sum float64) {
	for i, v := range values {
		if distance := math.Abs(v - predicted[i]); distance < limit {
			sum += distance
		} else {
			sum += limit
		}
	}
	return sum
}

// trend is how far each point's week lies from the usual one, so that a change of level does not blur the shape.
func (c *calendar) trend(values []float64) []float64 {
	days := len(c.weekday)
	totals, counts := make([]float64, days), make([]float64, days)
	for i, v := range values {
		totals[c.day[i]] += v
		counts[c.day[i]]++
	}
	// A day that lacks many readings has no reliable mean.
	const leastShareOfReadings = 0.9
	enough := leastShareOfReadings * median(counts)
	var byWeekday [7][]float64
	for day, weekday := range c.weekday {
		if totals[day] /= counts[day]; counts[day] >= enough {
			byWeekday[weekday] = append(byWeekday[weekday], totals[day])
		}
	}
	// A weekend is no change of level, so each day is set against its like.
	var usualOn [7]float64
	if !slices.ContainsFunc(byWeekday[:], func(means []float64) bool { return len(means) < minAlike }) {
		for weekday, means := range byWeekday {
			usualOn[weekday] = median(means)
		}
	}
	levels := make([]float64, days)
	for day := range levels {
		near := make([]float64, 0, 7)
		from := max(min(day-3, days-7), 0)
		for other := from; other < min(from+7, days); other++ {
			if counts[other] >= enough || other == day {
				near = append(near, totals[other]-usualOn[c.weekday[other]])
			}
		}
		levels[day] = quantileInPlace(near, 0.5)
	}
	usual, trend := median(levels), make([]float64, len(values))
	for i := range trend {
		trend[i] = levels[c.day[i]] - usual
	}
	return trend
}
