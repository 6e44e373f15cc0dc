package detect

import (
	"math"
	"slices"
)

const (
	// A series wanders if it strays from its shape wanderRatio times as far as its noise explains.
	wanderRatio = 2
	// In a fleet, what comes and goes smoothly in such a series must pass its bar this many times over.
	smoothScore = 2.2
	// A jump passes the usual change between readings by pointFloor, and the largest of a usual block by
	// beyondJumps. It is also this share of the series' usual range, or of the reading.
	beyondJumps, shareOfRange, shareOfReading = 2, 0.4, 0.2
	// A jump that no jump back follows must be loneJump times larger, and two that are far apart farJump times.
	loneJump, farJump = 2, 1.3
	// Noise is measured on this share of the points, which in normal noise lie within so many standard deviations.
	bodyShare, deviationsInBody = 0.9, 1.645
)

// wanders reports a series that strays smoothly, as a load does with the weather. Its distance from the
// shape then says little, and a fault shows by how suddenly it comes.
func (j *judge) wanders() bool {
	distance := func(i int) float64 { return j.Values[i] - j.expected[i] }
	stray := quantileOf(len(j.Values), bodyShare, func(i int) float64 { return math.Abs(distance(i)) })
	step := quantileOf(len(j.Values)-1, bodyShare, func(i int) float64 { return math.Abs(distance(i+1) - distance(i)) })
	return j.hasDeadBand || stray > wanderRatio*max(step/math.Sqrt2, j.leastNoise)
}

// jumps has each change from the reading before that the shape does not explain, in units of its bar.
func (j *judge) jumps() []float64 {
	jumps, sizes := make([]float64, len(j.Values)), make([]float64, len(j.Values))
	for i := 1; i < len(jumps); i++ {
		change := j.Values[i] - j.Values[i-1]
		unexplained := change - (j.shape[i] - j.shape[i-1])
		sizes[i] = math.Abs(unexplained)
		// A rise that fails to come, as on a holiday, is no jump. Nor is what happened during a gap.
		if change*unexplained > 0 && j.Times[i]-j.Times[i-1] <= 2*j.step {
			jumps[i] = math.Copysign(min(sizes[i], 2*math.Abs(change)), change)
		}
	}
	noise := max(quantile(sizes, bodyShare)/deviationsInBody, j.leastNoise)
	usualRange := quantile(j.Values, 0.95) - quantile(j.Values, 0.05)
	least := max(pointFloor*noise, beyondJumps*median(blockPeaks(sizes, j.block, 0)))
	for i := 1; i < len(jumps); i++ {
		reading := max(math.Abs(j.Values[i]), math.Abs(j.Values[i-1]))
		bar := j.strictness * max(least, min(shareOfRange*usualRange, shareOfReading*reading))
		jumps[i] = min(max(jumps[i]/bar, -maxDeviation), maxDeviation)
	}
	return jumps
}

// suddenEvents pairs each jump with the jump back.
func (j *judge) suddenEvents(jumps []float64) (events []Event) {
	for i := 1; i < len(jumps); i++ {
		if math.Abs(jumps[i]) < 0.5 { // the jump back may make up the rest
			continue
		}
		back, score := j.jumpBack(jumps, i)
		if score < 1 {
			back, score = i+1, math.Abs(jumps[i])/loneJump
		}
		if score < 1 {
			continue
		}
		events = append(events, j.suddenEvent(i, back, math.Copysign(score, jumps[i])))
		i = back
	}
	return events
}

// jumpBack finds the point at which the series returns from the jump at from. The longer it stays away, the larger both must be.
func (j *judge) jumpBack(jumps []float64, from int) (back int, score float64) {
	const mostUnlike, near = 3, 3
	for i := from + 1; i < min(from+j.block+j.blockPart(sixHours), len(jumps)); i++ {
		smaller, larger := min(math.Abs(jumps[from]), math.Abs(jumps[i])), max(math.Abs(jumps[from]), math.Abs(jumps[i]))
		if jumps[from]*jumps[i] >= 0 || larger > mostUnlike*smaller {
			continue
		}
		both := (smaller + larger) / 2
		if i-from > near {
			both /= farJump
		}
		if both >= 1 {
			return i, both
		}
	}
	return 0, 0
}

// suddenEvent is the points [from, to), which lie above the series for a positive score and below it otherwise.
func (j *judge) suddenEvent(from, to int, score float64) Event {
	at := largest(from, to, func(i int) float64 { return score * (j.Values[i] - j.shape[i]) })
	e := Event{Kind: Spike, Start: from, End: to - 1, At: at, Value: j.Values[at], Score: math.Abs(score), isSudden: true}
	e.Expected = j.shape[at] + j.Values[from-1] - j.shape[from-1]
	if to-from > max(j.blockPart(sixHours), 3) {
		e.Kind = LevelShift
	} else if score < 0 {
		e.Kind = Dip
	}
	return e
}

// withoutWandering drops the events that came smoothly and are not very large. A series that is judged
// alone keeps them, unless it only moved by its dead band.
func (j *judge) withoutWandering(events []Event, jumps []float64) []Event {
	const clearJump = 1.5
	return slices.DeleteFunc(events, func(e Event) bool {
		reach := j.blockPart(twoHours)
		jumpsAt := func(at int) bool {
			return slices.ContainsFunc(jumps[max(at-reach, 0):min(at+reach+1, len(jumps))], func(jump float64) bool { return math.Abs(jump) > clearJump })
		}
		if isStepAgainstPeers := j.hasClosePeers && e.Kind == LevelShift && e.End-e.Start > 2*j.block; isStepAgainstPeers {
			return false
		}
		return (j.amongMany || j.hasDeadBand) && e.Score < smoothScore && !jumpsAt(e.Start) && !jumpsAt(e.End)
	})
}
