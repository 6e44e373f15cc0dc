package summary

import (
	"math"
	"slices"
)

// farBeyond is how many times its busy rate a counter must move for counting not to explain it.
const farBeyond = 10

const hundredfold = farBeyond * farBeyond

// counter reads what each move of a cumulative register means, by how fast the register usually counts.
type counter struct {
	readings []reading
	pace     pace
	// The rates are in units an hour, and are 0 if it never rose. peakRate is the greatest but one.
	meanRate, busyRate, peakRate float64
	greatest                     float64
}

// move leads from the last sound reading to a later one.
type move struct {
	// to is the index of that reading, and level is the counter there.
	to    int
	level float64
	used  float64
	// isUnknown says that what was used on the way cannot be told.
	isUnknown bool
	kind      EventKind
}

// addIncrease counts up to the reading at the index until, or past it to end a dropout. It gives the index at which it stopped.
func (d *Device) addIncrease(all []reading, until int, pace pace) int {
	c, i := newCounter(all, pace), 0
	for i < until {
		from, m := all[i], c.next(i)
		if odd := all[i+1]; m.kind != "" && odd.at > d.plan.start && odd.at <= d.plan.end {
			d.Events.add(Event{Kind: m.kind, At: d.plan.timeOf(odd.at), From: from.value, To: odd.value})
		}
		if length := all[m.to].at - from.at; !m.isUnknown {
			rate := m.used / hours(length)
			d.add(stretch{from: from.at, to: all[m.to].at, rateFrom: rate, rateTo: rate, isSupported: length <= pace.longest})
		}
		i, all[m.to].value = m.to, m.level
	}
	return i
}

// newCounter learns the rates from the steps that are not beside a fall and do not multiply the counter, since
// those may lead to or from a false reading.
func newCounter(all []reading, pace pace) *counter {
	c := &counter{readings: all, pace: pace}
	falls := func(i int) bool { return i > 0 && i < len(all) && all[i].value < all[i-1].value }
	rates, slowest := make([]float64, 0, len(all)), math.Inf(1)
	idleSteps := 0
	for i := 1; i < len(all); i++ {
		rate := (all[i].value - all[i-1].value) / hours(all[i].at-all[i-1].at)
		switch {
		case all[i].at == all[i-1].at:
		case rate == 0 && all[i].value > 0:
			idleSteps++
		case rate <= 0 || all[i-1].value <= 0 || multiplies(all[i-1].value, all[i].value):
		case !falls(i-1) && !falls(i+1):
			rates, c.greatest = append(rates, rate), max(c.greatest, all[i].value)
		default:
			slowest = min(slowest, rate)
		}
	}
	if len(rates) == 0 && !math.IsInf(slowest, 0) {
		rates = append(rates, slowest)
	}
	if len(rates) > 0 {
		slices.Sort(rates)
		c.busyRate, c.peakRate = quantile(rates, 0.99), rates[max(len(rates)-2, 0)]
		for _, rate := range rates {
			c.meanRate += min(rate, c.busyRate) / float64(len(rates)+idleSteps)
		}
	}
	return c
}

func multiplies(level, value float64) bool { return level > 0 && value > farBeyond*level }

// busyUse is what the counter counts between two readings when it is busy.
func (c *counter) busyUse(from, to int) float64 {
	return c.busyRate * hours(c.readings[to].at-c.readings[from].at)
}

// slack is the greatest fall that is only a small step back.
func (c *counter) slack(level float64) float64 {
	if c.busyRate == 0 {
		return math.Abs(level) / 10
	}
	return min(3*c.busyRate*hours(c.pace.step), math.Abs(level)/2)
}

// next reads the move from the sound reading at i.
func (c *counter) next(i int) move {
	level, value := c.readings[i].value, c.readings[i+1].value
	if value < level {
		return c.afterFall(i)
	}
	counted := move{to: i + 1, level: value, used: value - level}
	if counted.used <= farBeyond*c.busyUse(i, i+1) || c.busyRate == 0 && !multiplies(level, value) {
		return counted
	}
	if back, ok := c.endOfSpike(i); ok {
		return c.resumed(i, back, Dropout)
	}
	beganInDropout, leaps := level <= 0 && c.dwarfsLaterSteps(i), level > 0 && c.leaps(i)
	switch {
	case beganInDropout, leaps && c.peakRate > 0 && counted.used > level: // more than it had counted in all its life
		return move{to: i + 1, level: value, isUnknown: true, kind: Jump}
	case leaps:
		counted.kind = Leap
	}
	return counted
}

// leaps reports that the rise after i is a hundred times what the peak rate gives since the counter last moved.
func (c *counter) leaps(i int) bool {
	moved := i
	for moved > 0 && c.readings[moved-1].value == c.readings[i].value {
		moved--
	}
	return c.readings[i+1].value-c.readings[i].value > hundredfold*c.peakRate*hours(c.readings[i+1].at-c.readings[moved].at)
}

// resumed is the move to a reading that goes on from the level at i.
func (c *counter) resumed(i, to int, kind EventKind) move {
	level := max(c.readings[i].value, c.readings[to].value)
	return move{to: to, level: level, used: level - c.readings[i].value, kind: kind}
}

func (c *counter) afterFall(i int) move {
	level, value := c.readings[i].value, c.readings[i+1].value
	if level-value <= c.slack(level) && (value < 0 || value > c.busyUse(i, i+1)) {
		return c.resumed(i, i+1, StepBack)
	}
	if back, ok := c.endOfDropout(i); ok {
		return c.resumed(i, back, Dropout)
	}
	if used, ok := c.rollover(i, i+1); ok {
		return move{to: i + 1, level: value, used: used, kind: Rollover}
	}
	after := c.endOfRun(i + 1)
	if value <= 0 && after < len(c.readings) {
		if used, ok := c.rollover(i, after); ok {
			return move{to: after, level: c.readings[after].value, used: used, kind: Rollover}
		}
	}
	switch {
	case value < 0 && level >= 0: // a code for "no value" that the counter has not come back from
		return move{to: after - 1, level: level, isUnknown: true, kind: Dropout}
	case value >= 0 && (value <= farBeyond*c.busyUse(i, i+1) || c.busyRate == 0 && value < level/2):
		return move{to: i + 1, level: value, used: value, kind: Reset}
	}
	return move{to: i + 1, level: value, isUnknown: true, kind: Jump}
}

// endOfRun is the index of the first later reading with another value, or the number of readings.
func (c *counter) endOfRun(i int) int {
	end := i + 1
	for end < len(c.readings) && c.readings[end].value == c.readings[i].value {
		end++
	}
	return end
}

// maxFalseValues ends the search for a return, which would otherwise be quadratic on a column that is no counter.
const maxFalseValues = 8

// endOfDropout finds the reading that leaps back to the level at i. After a reset the counter climbs back instead.
func (c *counter) endOfDropout(i int) (int, bool) {
	level, low := c.readings[i].value, c.readings[i+1].value
	halfway := (level + max(low, 0)) / 2
	for j, before, falls := i+2, low, 0; j < len(c.readings) && falls < maxFalseValues; j++ {
		value := c.readings[j].value
		if value < c.readings[j-1].value {
			falls++
		}
		if value <= halfway {
			before = value
			continue
		}
		if after := c.endOfRun(j); (multiplies(level, value) || c.busyRate > 0 && value-level > farBeyond*c.busyUse(i, j)) && c.fallsAt(after, value-level) {
			j = after - 1 // a spike is no return
			continue
		}
		// If it had started again it would have used the whole value, and otherwise the value less the level.
		expected := c.meanRate * hours(c.readings[j].at-c.readings[i].at)
		leaps := value-before > (level-low)/2
		return j, leaps && value >= level-c.slack(level) && (low < 0 || expected < value-level/2)
	}
	return 0, false
}

// fallsAt reports that the reading at i takes back most of a rise. Where the readings end first, it may yet.
func (c *counter) fallsAt(i int, rise float64) bool {
	return i == len(c.readings) || c.readings[i-1].value-c.readings[i].value > rise/2
}

// endOfSpike finds the reading that falls back to the level at i, after a few values far above it.
func (c *counter) endOfSpike(i int) (int, bool) {
	level, high := c.readings[i].value, c.readings[i+1].value
	for j, values := i+1, 0; j < len(c.readings) && values <= maxFalseValues; j, values = c.endOfRun(j), values+1 {
		if value := c.readings[j].value; value < (level+high)/2 && (value > 0 || level <= 0 && values == 1) {
			return j, value >= level-c.slack(level) && (level > 0 || j == i+2)
		}
	}
	return 0, false
}

// dwarfsLaterSteps reports that the rise after i is a hundred times the busy rate, and the next rise too.
func (c *counter) dwarfsLaterSteps(i int) bool {
	rise, later := c.readings[i+1].value-c.readings[i].value, c.endOfRun(i+1)
	if later < len(c.readings) && rise < hundredfold*(c.readings[later].value-c.readings[i+1].value)/float64(later-i-1) {
		return false
	}
	return rise > hundredfold*c.busyRate*hours(c.pace.step)
}

// rollover gives what was used if the register filled up between two readings: it was near a size that
// registers have, has never been past it, and the use is then no more than twice the busy rate.
func (c *counter) rollover(from, to int) (used float64, ok bool) {
	level, value := c.readings[from].value, c.readings[to].value
	if level <= 0 {
		return 0, false
	}
	sizes := []float64{1 << 15, 1 << 16, 1 << 24, 1 << 31, 1 << 32}
	// These are the next power of ten, and binary registers that count tenths, hundredths or thousandths. A counter
	// that starts again each day often ends near one of them, so they must hold a hundred steps.
	for _, size := range []float64{math.Pow(10, math.Floor(math.Log10(level))+1), 6553.6, 655.36, 65.536, (1 << 32) / 1e1, (1 << 32) / 1e2, (1 << 32) / 1e3} {
		if size >= hundredfold*c.busyRate*hours(c.pace.step) {
			sizes = append(sizes, size)
		}
	}
	used = math.Inf(1)
	for _, size := range sizes {
		start := 0.0
		if value < 0 && (size == 1<<15 || size == 1<<31) { // a signed register
			start = -size
		}
		if size > level && size > c.greatest && level >= size*3/4 && value >= start {
			used = min(used, size-level+value-start)
		}
	}
	return used, used <= 2*c.busyUse(from, to)
}
