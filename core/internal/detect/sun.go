package detect

import (
	"math"
	"slices"
)

const (
	// The season changes the sun's yield by up to this share in a day.
	seasonalPace = 0.04
	// sunNoise is the least noise of a series that follows the sun, as a share of its peak. It covers how the season bends the day's shape.
	sunNoise = 0.015
)

// followsTheSun reports a shape that rests at zero for part of every day, and climbs from there by
// degrees. It also gives the shape's peak.
func (j *judge) followsTheSun() (peak float64, follows bool) {
	peak = quantile(j.shape, 0.98)
	if peak <= 0 || len(j.weekday) < minBlocks {
		return 0, false
	}
	var resting, between float64
	for i, v := range j.Values {
		if v < peak/50 && j.shape[i] < peak/8 { // a count that is often 0 rests at no set time
			resting++
		} else if v >= peak/50 && v < peak*2/3 {
			between++
		}
	}
	n := float64(len(j.Values))
	return peak, resting > n/6 && resting < n*4/5 && between > (n-resting)/5 && quantile(j.Values, 0.05) > -peak/20
}

// withoutSeason drops the events that the season explains: a slow drift, and whatever came so gradually that each day was like the one before.
func (j *judge) withoutSeason(events []Event) []Event {
	if len(events) == 0 {
		return nil
	}
	changes := j.changesInADay()
	expected, meanChanges := newSums(j.expected), newSums(changes).rolling(j.block)
	usualChange := median(meanChanges)
	return slices.DeleteFunc(events, func(e Event) bool {
		first, last := expected.mean(e.Start, e.Start+j.block), expected.mean(e.At+1-j.block, e.At+1)
		pace := seasonalPace * max(first, last)
		if e.Kind == Drift {
			return math.Abs(last-first) < pace*float64(j.Times[e.At]-j.Times[e.Start])/millisecondsPerDay
		}
		peak := slices.Max(j.Values[max(e.At-j.block, 0):min(e.At+j.block, len(j.Values))])
		return slices.Max(changes[e.Start:e.End+1]) < seasonalPace*peak ||
			!isBrief(e) && slices.Max(meanChanges[e.Start:e.End+1]) < max(pace, 2*usualChange)
	})
}

// changesInADay has each reading's distance from that of the day before, or else of the day after, or else from the shape.
func (j *judge) changesInADay() []float64 {
	changes := make([]float64, len(j.Values))
	for i, at := range j.Times {
		like := j.shape[i]
		for _, then := range []int64{at - millisecondsPerDay, at + millisecondsPerDay} {
			if other, _ := slices.BinarySearch(j.Times, then-j.step/2); other < len(j.Times) && j.Times[other] <= then+j.step/2 {
				like = j.Values[other]
				break
			}
		}
		changes[i] = math.Abs(j.Values[i] - like)
	}
	return changes
}

// measureByDaylight makes each residual a share of the shape. Dim hours say nothing of a panel's level, so they keep that of the last bright one.
func (j *judge) measureByDaylight(usual float64) {
	level := 0.0
	for i, shape := range j.shape {
		if j.unit[i] = shape / usual; j.unit[i] > 1 {
			level = j.residuals[i] / j.unit[i]
		}
		j.residuals[i] = level
	}
}
