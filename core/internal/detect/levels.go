package detect

import (
	"math"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

const binsPerBlock = 8

const (
	// A step or a drift is this many times the usual difference between neighbouring days.
	stepDeviations  = 5.0
	driftDeviations = 3.0
	// minChange is the least change of level that matters, in units of a single reading's noise.
	minChange = 1.5
	// Over twice the time a ramp rises twice as far, and a step no further.
	minSharpness = 0.75
	// minDriftFit is the share of the level's variation that a ramp must explain.
	minDriftFit = 0.85
)

// change is a lasting change of level over the points [from, to]. For a step, to is from.
type change struct {
	from, to    int
	size, score float64
}

func (c change) isStep() bool { return c.from == c.to }

// levels is the series less its shape, in the medians of short bins, which no spike moves.
type levels struct {
	residuals, bins []float64
	width           int
	// day is the bins in a block.
	day int
}

func (j *judge) newLevels(residuals []float64) levels {
	l := levels{residuals: residuals, width: max(j.blockPart(binsPerBlock), min(3, j.block))}
	l.day = max(j.block/l.width, 1)
	scratch := make([]float64, 0, l.width)
	l.bins = make([]float64, 0, len(residuals)/l.width+1)
	for bin := range slices.Chunk(residuals, l.width) {
		if len(bin) == 3 { // as for hourly readings
			l.bins = append(l.bins, max(min(bin[0], bin[1]), min(max(bin[0], bin[1]), bin[2])))
		} else if len(bin) > l.width/2 {
			l.bins = append(l.bins, quantileInPlace(append(scratch, bin...), 0.5))
		}
	}
	return l
}

// chooseUnit decides whether a change of level adds to the shape or scales it, as a load that doubles
// also doubles its peaks. The right choice leaves the smoother level.
func (j *judge) chooseUnit() {
	const leastShare = 0.1
	j.residuals, j.unit = difference(j.Values, j.shape), slices.Repeat([]float64{1}, len(j.Values))
	usual := newSums(j.shape).mean(0, len(j.shape))
	if j.isSolar && j.knowsPeers && usual > 0 {
		j.measureByDaylight(usual)
		return
	}
	if slices.Min(j.shape) < 0 || usual == 0 {
		return
	}
	shares, scaled := make([]float64, len(j.shape)), make([]float64, len(j.shape))
	for i, shape := range j.shape {
		shares[i] = max(shape/usual, leastShare)
		scaled[i] = j.residuals[i] / shares[i]
	}
	if j.newLevels(scaled).roughness() < j.newLevels(j.residuals).roughness() {
		j.unit, j.residuals = shares, scaled
	}
}

func (l levels) roughness() (sum float64) {
	for i := 1; i < len(l.bins); i++ {
		sum += math.Abs(l.bins[i] - l.bins[i-1])
	}
	return sum
}

// explains reports whether the readings around a change keep close to the levels that it gives them.
// Where they do not, the shape or the noise has changed, and the mean with it.
func (l levels) explains(c change, usualDistance float64) bool {
	from, to := c.from, min(max(c.to+1, c.from+2*l.day*l.width), len(l.residuals))
	if c.isStep() {
		to = min(from+l.day*l.width, to)
	}
	rest := make([]float64, 0, to-from)
	for i := from; i < to; i++ {
		rest = append(rest, l.residuals[i]-float64(c.size*c.share(i)))
	}
	before := l.residuals[max(from-l.day*l.width, 0):max(from, 1)]
	return max(spread(rest), spread(before)) < max(2*usualDistance, math.Abs(c.size)/3)
}

// share is how much of the change has come by point i, which is not before it.
func (c change) share(i int) float64 { return min(float64(i-c.from+1)/float64(c.to-c.from+1), 1) }

// findLevelChanges looks for steps, and then for a drift in what they leave.
func (j *judge) findLevelChanges() []change {
	l := j.newLevels(j.residuals)
	least := minChange * max(neighbourNoise(l.residuals), j.leastNoise)
	usualDistance, totals := spread(l.residuals), newSums(l.bins)
	rise := func(at, width int) float64 { return totals.mean(at, at+width) - totals.mean(at-width, at) }
	rises, sizes := make([]float64, 0, len(l.bins)), make([]float64, len(l.bins))
	for at := l.day; at <= len(l.bins)-l.day; at++ {
		rises = append(rises, rise(at, l.day))
		sizes[at] = math.Abs(rise(at, l.day))
	}
	dailyVariation := spread(rises)
	findDrift := func() (change, bool) {
		drift, found := l.findDrift(dailyVariation*j.strictness, least*j.strictness)
		return drift, found && l.explains(drift, usualDistance)
	}
	drift, isOneDrift := findDrift()
	var changes []change
	candidates, bar := j.findUnusual(search{sizes, nil, l.day, max(stepDeviations*dailyVariation, least), beyondHabit})
	for _, s := range candidates {
		for _, at := range peaksIn(sizes, s, l.day/2) {
			size, sizeOverTwoDays := rise(at, l.day), rise(at, 2*l.day)
			if isSharp := size/sizeOverTwoDays > minSharpness || size*sizeOverTwoDays <= 0; !isSharp {
				continue
			}
			if followsStep := len(changes) > 0 && at*l.width-changes[len(changes)-1].from < 4*j.block; !followsStep && l.isWayBack(at, size) {
				continue
			}
			point, lasts := l.locateStep(at, size, least)
			if step := (change{point, point, size, sizes[at] / bar}); lasts && l.explains(step, usualDistance) {
				changes = append(changes, step)
			}
		}
	}
	isSameStep := func(a, b change) bool { return a.size*b.size > 0 && max(a.from-b.from, b.from-a.from) < j.block }
	changes = slices.CompactFunc(changes, isSameStep)
	if isOneDrift { // a ramp that is steeper on some days can look like steps
		changes = slices.DeleteFunc(changes, func(c change) bool {
			return c.from > drift.from-j.block && c.from < drift.to+j.block && math.Abs(c.size) < math.Abs(drift.size)/2
		})
	}
	for _, c := range changes {
		for bin := (c.from + l.width/2) / l.width; bin < len(l.bins); bin++ {
			l.bins[bin] -= c.size
		}
	}
	if drift, found := findDrift(); found {
		changes = append(changes, drift)
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.from - b.from })
	return changes
}

// isWayBack reports a step that only ends an excursion: it leads to the level of three days before.
func (l levels) isWayBack(bin int, size float64) bool {
	if bin < 4*l.day {
		return false
	}
	earlier, after := median(l.bins[bin-4*l.day:bin-2*l.day]), median(l.bins[bin:min(bin+l.day, len(l.bins))])
	return (after-earlier)/size < 0.25
}

// peaksIn has the places in a stretch that nothing within reach surpasses.
func peaksIn(sizes []float64, s stretch, reach int) (peaks []int) {
	for at := s.from; at < s.to; at++ {
		if largest(max(at-reach, 0), min(at+reach+1, len(sizes)), func(i int) float64 { return sizes[i] }) == at {
			peaks = append(peaks, at)
		}
	}
	return peaks
}

// locateStep finds the first point at the new level. A step lasts if most of the following block is
// there, and most of the one before is not: an excursion of a few hours also moves a day's mean.
func (l levels) locateStep(bin int, size, least float64) (point int, lasts bool) {
	before, after := median(l.bins[bin-l.day:bin]), median(l.bins[bin:min(bin+l.day, len(l.bins))])
	from, to := max(bin-l.day/2-1, 0)*l.width, min((bin+l.day/2+1)*l.width, len(l.residuals))
	lead, lowest := 0.0, 0.0
	point = from
	for i := from; i < to; i++ {
		// Each point votes for the level that it is nearer to.
		lead += min(max((l.residuals[i]-before)/size-0.5, -0.5), 0.5)
		if lead < lowest {
			lowest, point = lead, min(i+1, len(l.residuals)-1)
		}
	}
	return point, (after-before)/size > 0.5 && math.Abs(after-before) > minSharpness*least
}

// levelEvents makes one event of a step and the step back. One that is never undone lasts to the end.
func (j *judge) levelEvents(changes []change) (events []Event) {
	last := len(j.Values) - 1
	changes, recovery := j.withoutRecovery(changes)
	for i := 0; i < len(changes); i++ {
		c := changes[i]
		e := Event{Kind: LevelShift, Start: c.from, End: last, Score: c.score}
		if j.recovers(recovery, c) {
			e.End = recovery.to
		} else if i+1 < len(changes) {
			e.End = max(changes[i+1].from-1, c.to)
			if j.undoes(changes[i+1], c) {
				i++
			}
		}
		// The worst moment of a step is when it comes, and of a drift when it has gone furthest.
		from, to := c.from, min(c.from+j.blockPart(binsPerBlock), e.End+1)
		if c.to > c.from {
			e.Kind, from, to = Drift, max(c.to-j.blockPart(binsPerBlock), c.from), c.to+1
		}
		e.At = largest(from, to, func(i int) float64 { return (j.Values[i] - j.normal[i]) * c.size })
		e.Value, e.Expected = j.Values[e.At], j.normal[e.At]
		events = append(events, e)
	}
	return events
}

// withoutRecovery takes out a drift that is only the way back from a step, and the smaller steps on that way.
func (j *judge) withoutRecovery(changes []change) (rest []change, recovery change) {
	for _, drift := range changes {
		if step, found := lists.Find(changes, func(step change) bool { return j.recovers(drift, step) }); found {
			isOnTheWay := func(c change) bool {
				return c.from > step.from && c.from < drift.to && c.size*step.size < 0 && math.Abs(c.size) < math.Abs(step.size)
			}
			return lists.Filter(changes, func(c change) bool { return c != drift && !isOnTheWay(c) }), drift
		}
	}
	return changes, change{}
}

func (j *judge) recovers(drift, step change) bool {
	const nearBlocks = 3
	beginsThere := max(drift.from-step.from, step.from-drift.from) < nearBlocks*j.block && drift.to > step.from+j.block
	goesBack := drift.size*step.size < 0 && math.Abs(drift.size) < 2*math.Abs(step.size)
	return step.isStep() && !drift.isStep() && beginsThere && goesBack
}

// undoes reports a step that goes over half of the way back, or that begins to go back within days.
func (j *judge) undoes(later, earlier change) bool {
	left := math.Abs(later.size + earlier.size)
	return later.isStep() && (left < math.Abs(earlier.size)/2 || left < math.Abs(earlier.size) && later.from-earlier.to < 2*j.block)
}
