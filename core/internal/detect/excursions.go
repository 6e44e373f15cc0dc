package detect

import (
	"cmp"
	"math"
	"slices"
)

const (
	// The floors are in standard deviations of one reading. Normal noise passes 6 once in a billion readings.
	pointFloor = 6.0
	meanFloor  = 2.0
	// noiseFloor is the least factor by which noise must change.
	noiseFloor = 2.2
	// Stretches within a quarter of a block are one event.
	joinParts = 4
)

// findExcursions looks above and below, at single readings and at means of an hour, four hours and
// half a day, and then at the noise. What lies close together is one event.
func (j *judge) findExcursions() (events []Event) {
	points := j.unusualPoints()
	found := slices.Clone(points)
	totals := newSums(j.deviation)
	for _, width := range j.widths() {
		means := totals.rolling(width)
		floor := max(pointFloor/math.Sqrt(float64(width)), meanFloor, pointFloor*spread(means))
		for range 2 { // above, and then below
			stretches, _ := j.findUnusual(search{means, j.noise, j.block, floor, meanBeyondHabit})
			found = append(found, stretches...)
			negate(means)
		}
	}
	found = append(found, j.unusualNoise()...)
	near := j.blockPart(joinParts)
	for _, s := range join(found, near) {
		events = append(events, j.eventOf(s))
	}
	// A long mean spans two spikes that are hours apart, and an event tells of one of them.
	for _, s := range join(points, near) {
		if !slices.ContainsFunc(events, func(e Event) bool { return s.to > e.Start-near && s.from <= e.End+near }) {
			events = append(events, j.eventOf(s))
		}
	}
	return inOrder(events)
}

// widths are the numbers of points over which means are taken.
func (j *judge) widths() (widths []int) {
	for _, parts := range []int{anHour, fourHours, halfADay} {
		if width := j.blockPart(parts); width > 1 {
			widths = append(widths, width)
		}
	}
	return slices.Compact(widths)
}

func negate(values []float64) {
	for i, v := range values {
		values[i] = -v
	}
}

func (j *judge) unusualPoints() []stretch {
	highs, lows := j.deviationOf(j.Highs), j.deviationOf(j.Lows)
	negate(lows)
	over, highBar := j.findUnusual(search{highs, j.noise, j.block, pointFloor, beyondHabit})
	under, lowBar := j.findUnusual(search{lows, j.noise, j.block, pointFloor, beyondHabit})
	if !j.amongMany {
		over, under = append(over, j.recordReadings(1, highs, highBar)...), append(under, j.recordReadings(-1, lows, lowBar)...)
	}
	j.pointBar = max(highBar, lowBar)
	for _, s := range over {
		j.deviation[s.peak] = max(j.deviation[s.peak], highs[s.peak])
	}
	for _, s := range under {
		j.deviation[s.peak] = min(j.deviation[s.peak], -lows[s.peak])
	}
	return append(over, under...)
}

// deviationOf judges the extremes of averaged readings against the usual extreme, since they always lie far from the mean.
func (j *judge) deviationOf(extremes []float64) []float64 {
	if extremes == nil {
		return slices.Clone(j.deviation)
	}
	deviation := difference(extremes, j.expected)
	for i := range deviation {
		deviation[i] /= j.noise[i]
	}
	usual, scale := median(deviation), max(spread(deviation), 1)
	for i := range deviation {
		deviation[i] = (deviation[i] - usual) / scale
	}
	return deviation
}

// unusualNoise finds where neighbouring readings differ by much more, or much less, than they mostly do.
func (j *judge) unusualNoise() []stretch {
	const minWidth = 24
	width := max(j.blockPart(halfADay), minWidth)
	if 4*width > len(j.deviation) {
		return nil
	}
	jumps := make([]float64, len(j.deviation))
	for i := 1; i < len(jumps); i++ {
		jumps[i] = min(math.Abs(j.deviation[i]-j.deviation[i-1]), pointFloor)
	}
	noise := newSums(jumps).rolling(width)
	// Readings that are smoother than the least noise can grow no quieter, and must first reach it to be loud.
	const leastJump = 0.5
	usual := median(noise)
	if usual == 0 {
		return nil
	}
	isSmooth := usual < leastJump
	usual = max(usual, leastJump)
	for i := range noise {
		noise[i] /= usual
	}
	floor := max(noiseFloor, 1+float64(pointFloor*spread(noise)))
	louder, _ := j.findUnusual(search{noise, nil, j.block, floor, meanBeyondHabit})
	if isSmooth {
		return louder
	}
	for i := range noise {
		noise[i] = 1 / max(noise[i], 0.1)
	}
	quieter, _ := j.findUnusual(search{noise, nil, j.block, 2 * floor, meanBeyondHabit})
	return append(louder, slices.DeleteFunc(quieter, func(s stretch) bool { return j.comesWeekly(noise, s, floor) })...)
}

// comesWeekly reports that at the stretch's time of the week, a measure passes a bar in half of the other weeks too.
func (j *judge) comesWeekly(measure []float64, s stretch, bar float64) bool {
	const week = 7 * millisecondsPerDay
	start, length := j.Times[s.from], j.Times[s.to-1]-j.Times[s.from]
	weeks, over := 0, 0
	for other := start - (start-j.Times[0])/week*week; length < week && other <= j.Times[len(j.Times)-1]; other += week {
		from, _ := slices.BinarySearch(j.Times, other)
		to, _ := slices.BinarySearch(j.Times, other+length+1)
		if other != start && from < to {
			if weeks++; slices.Max(measure[from:to]) > bar {
				over++
			}
		}
	}
	return over > 0 && 2*over >= weeks
}

// join makes one stretch of those within near points of each other.
func join(stretches []stretch, near int) (joined []stretch) {
	slices.SortStableFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.from, b.from) })
	for _, s := range stretches {
		if len(joined) == 0 || s.from-joined[len(joined)-1].to >= near {
			joined = append(joined, s)
			continue
		}
		last := &joined[len(joined)-1]
		if last.to = max(last.to, s.to); s.score > last.score {
			last.peak, last.score = s.peak, s.score
		}
	}
	return joined
}

// eventOf trims a stretch to the readings that are really off, and names its kind.
func (j *judge) eventOf(s stretch) Event {
	distance := func(i int) float64 { return math.Abs(j.deviation[i]) }
	reach := j.blockPart(anHour)
	at := largest(max(s.from-reach, 0), min(s.to+reach, len(j.deviation)), distance)
	e := Event{Kind: Pattern, Start: min(s.from, at), End: max(s.to-1, at), At: at, Score: s.score, Value: j.Values[at], Expected: j.expected[at]}
	if j.Highs != nil && distance(at) > j.pointBar {
		if e.Value = j.Highs[at]; j.deviation[at] < 0 {
			e.Value = j.Lows[at]
		}
	}
	const offBy = 2 // standard deviations
	if distance(at) < 2*offBy && math.Abs(newSums(j.deviation[s.from:s.to]).mean(0, s.to-s.from)) < 1 {
		e.IsQuiet = true
		return e
	}
	allowance := max(min(distance(at)/4, offBy), distance(at)/10, 1)
	e.Start, e.End = j.extent(at, -1, max(s.from-j.blockPart(sixHours), 0), allowance), j.extent(at, 1, min(s.to+j.blockPart(sixHours), len(j.deviation))-1, allowance)
	var net, gross float64
	for i := e.Start; i <= e.End; i++ {
		net, gross = net+j.deviation[i], gross+distance(i)
	}
	const oneWayShare = 0.8
	isOneWay, isShort := math.Abs(net) > oneWayShare*gross, e.End-e.Start < max(j.blockPart(sixHours), 3)
	switch {
	case isShort && j.isNoisyAround(e, s):
		e.Start, e.End = min(e.Start, s.from), max(e.End, s.to-1)
	case isShort && j.deviation[at] > 0:
		e.Kind = Spike
	case isShort:
		e.Kind = Dip
	case isOneWay:
		e.Kind = LevelShift
	}
	return e
}

// extent walks from at toward limit, and gives the point at which the summed deviation beyond the allowance is greatest.
func (j *judge) extent(at, direction, limit int, allowance float64) int {
	end, sum, most := at, 0.0, 0.0
	for i := at + direction; (limit-i)*direction >= 0; i += direction {
		if sum += math.Abs(j.deviation[i]) - allowance; sum > most {
			end, most = i, sum
		}
	}
	return end
}

// isNoisyAround reports a long stretch that is restless even without the event's own readings.
func (j *judge) isNoisyAround(e Event, s stretch) bool {
	var distances []float64
	for i := s.from; i < s.to; i++ {
		if i < e.Start || i > e.End {
			distances = append(distances, math.Abs(j.deviation[i]))
		}
	}
	const usualDistance, enoughToTell = 1 / deviationsPerMAD, 18
	return len(distances) > max(j.blockPart(sixHours), enoughToTell) && median(distances) > 2*usualDistance
}
