package forecast

import (
	"kwdb-mcp-server/core/internal/lists"
)

// cycles are how many steps make a day and a week. day is 1 where there is no daily shape to learn, so that
// "yesterday" is then the step before. week is 0 where there is no weekly shape.
type cycles struct{ day, week int }

// longest is the longest cycle that there is.
func (c cycles) longest() int { return max(c.day, c.week) }

// within drops the cycles that a history of so many steps is too short to both show and test.
func (c cycles) within(steps int) cycles {
	if steps < 2*c.week {
		c.week = 0
	}
	if 2*steps < 3*c.day {
		c.day = 1
	}
	return c
}

// method fills ahead with the values from origin on, and sees only those before it. Each call's origin
// is later than the last, so that a method can learn as it goes.
type method func(origin int, ahead []float64)

// methodsFor gives the methods that are blended. The first is "the same as yesterday". Each must be able to start at firstOrigin.
func methodsFor(h history, c cycles, firstOrigin int) []method {
	level := func(int) float64 { return 0 }
	methods := []method{usual(h.values, c.day, 1, level), smoothing(h.values, c, firstOrigin)}
	if c.week > 0 {
		methods = append(methods, usual(h.values, c.week, 4, level))
	} else {
		methods = append(methods, usual(h.values, c.day, 7, level))
	}
	return append(append(methods, trending(h.values, c.longest())), regressionsFor(h, c, firstOrigin)...)
}

// usual repeats the median of the last few cycles, on the straight line whose slope is seen from the origin.
func usual(values []float64, cycle, count int, slopeAt func(origin int) float64) method {
	var same []float64
	return func(origin int, ahead []float64) {
		slope := slopeAt(origin)
		for lead := range ahead {
			same = same[:0]
			for i := origin - cycle + lead%cycle; i >= 0 && len(same) < count; i -= cycle {
				same = append(same, values[i]+slope*float64(origin+lead-i))
			}
			ahead[lead] = median(same)
		}
	}
}

// trending takes for its slope the median of those between values that lie many whole cycles apart.
func trending(values []float64, cycle int) method {
	const pairs = 50
	var slopes []float64
	return usual(values, cycle, max(4, 12/cycle), func(origin int) float64 {
		apart := min(origin/cycle/2, max(4, 40/cycle)) * cycle
		if slopes = slopes[:0]; apart == 0 {
			return 0
		}
		for i := origin - 1; i >= origin-apart; i -= 1 + apart/pairs {
			slopes = append(slopes, (values[i]-values[i-apart])/float64(apart))
		}
		return median(slopes)
	})
}

// smoothing is Holt-Winters with two cycles: each error moves a level, the day's shape and the week's shape
// a little, and the last error fades away over about a day.
func smoothing(values []float64, c cycles, firstOrigin int) method {
	const levelGainADay, dayGain, weekGain, fadeADay = 0.24, 0.2, 0.15, 1.2
	levelGain, kept := levelGainADay/float64(c.day), max(1-fadeADay/float64(c.day), 0.3)
	day, week := make([]float64, c.day), make([]float64, max(c.week, 1))
	firstDays := min(firstOrigin/c.day, 7)
	level := mean(values[:firstDays*c.day])
	for i, value := range values[:firstDays*c.day] {
		day[i%c.day] += (value - level) / float64(firstDays)
	}
	expected := func(i int) float64 { return level + day[i%len(day)] + week[i%len(week)] }
	next, miss := 0, 0.0
	return func(origin int, ahead []float64) {
		for ; next < origin; next++ {
			miss = values[next] - expected(next)
			level += levelGain * miss
			if c.day > 1 {
				day[next%c.day] += dayGain * miss
			}
			if c.week > 0 { // the first weeks count for more, as nothing is known before them
				week[next%c.week] += max(weekGain, 1/float64(next/c.week+2)) * miss
			}
		}
		fading := miss * (1 - levelGain)
		for lead := range ahead {
			fading *= kept
			ahead[lead] = expected(origin+lead) + fading
		}
	}
}

func mean(values []float64) (m float64) {
	for _, value := range values {
		m += value
	}
	return m / float64(len(values))
}

// median reorders the values.
func median(values []float64) float64 { return quantile(values, 0.5) }

// quantile reorders the values, of which there must be some.
func quantile(values []float64, share float64) float64 {
	position := share * float64(len(values)-1)
	rank := int(position)
	value := lists.AtRank(values, rank)
	if beyond := position - float64(rank); beyond > 0 {
		value += beyond * (lists.AtRank(values, rank+1) - value)
	}
	return value
}
