package detect

import (
	"math"
	"slices"
)

const (
	// levelBlocks is the length over which the level is followed: an excursion of a day does not move it.
	levelBlocks = 5
	noiseBands  = 8
	// flatShare is the noise of a series that has none, as a share of its level.
	flatShare = 0.005
	// maxDeviation leaves sums over a wild reading their precision.
	maxDeviation = 1e6
)

// neighbourNoise is the noise of one reading, from the differences between neighbours, which no slow change touches.
func neighbourNoise(values []float64) float64 {
	return deviationsPerMAD * quantileOf(len(values)-1, 0.5, func(i int) float64 { return math.Abs(values[i+1] - values[i]) }) / math.Sqrt2
}

// measureLeastNoise gives a series that mostly repeats its value a share of its size, and one that moves
// in steps, as a sensor with a dead band does, a share of a step.
func (j *judge) measureLeastNoise() {
	size, steps := 0.0, make([]float64, 0, len(j.Values))
	for i, v := range j.Values {
		if size += math.Abs(v); i > 0 && v != j.Values[i-1] {
			steps = append(steps, math.Abs(v-j.Values[i-1]))
		}
	}
	// One wild reading, such as the largest float for "no value", must not set the size.
	if size /= float64(len(j.Values)); median(j.Values) != 0 {
		size = min(size, 10*math.Abs(median(j.Values)))
	}
	const roundingShare, minSteps = 1e-6, 6
	least := roundingShare * size
	if len(steps) < len(j.Values)*2/3 {
		least = flatShare * size
	}
	if len(steps) >= minSteps {
		// A switch between off and on is no resolution: that is small beside the series' size or range.
		step := quantile(steps, 0.05)
		if step <= max(size/10, (quantile(j.Values, 0.95)-quantile(j.Values, 0.05))/minSteps) {
			least = max(least, step/2)
		}
		// The steps of a dead band are all about as large, unlike those of a series that idles and bursts.
		j.hasDeadBand = step <= size/10 && len(steps) < len(j.Values)/3 && quantile(steps, 0.75) < 3*step
	}
	j.leastNoise = max(least, math.SmallestNonzeroFloat32)
}

// keepExpectedPossible lets no series that is never negative be expected to be.
func (j *judge) keepExpectedPossible(events []Event) {
	if !j.isNeverNegative {
		return
	}
	for i := range events {
		events[i].Expected = max(events[i].Expected, 0)
	}
	for i := range j.normal {
		j.normal[i] = max(j.normal[i], 0)
	}
}

// fitExpected follows the level between the changes, and measures the noise around it.
func (j *judge) fitExpected(changes []change) {
	residuals, changed := j.residuals, make([]float64, len(j.Values))
	cuts := []int{0}
	for _, c := range changes {
		for i := c.from; i < len(changed); i++ {
			changed[i] += float64(c.size * c.share(i))
		}
		if c.isStep() && c.from > cuts[len(cuts)-1] {
			cuts = append(cuts, c.from)
		}
	}
	level, unchanged := make([]float64, 0, len(residuals)), difference(residuals, changed)
	for i, to := range append(cuts[1:], len(residuals)) {
		level = j.appendLevel(level, unchanged[cuts[i]:to])
	}
	j.expected, j.normal = make([]float64, len(level)), make([]float64, len(level))
	for i := range level {
		j.normal[i] = j.shape[i] + float64(level[i]*j.unit[i])
		j.expected[i] = j.normal[i] + float64(changed[i]*j.unit[i])
	}
	j.fitNoise()
}

// appendLevel appends a running median of the residuals.
func (j *judge) appendLevel(level, residuals []float64) []float64 {
	l := j.newLevels(residuals)
	if len(l.bins) == 0 {
		l.bins = []float64{median(residuals)}
	}
	width, end := min(levelBlocks*l.day, len(l.bins)), len(level)+len(residuals)
	scratch := make([]float64, 0, width)
	stride := max(l.day/2, 1)
	for bin := 0; len(level) < end; bin += stride {
		from := min(max(bin+stride/2-width/2, 0), len(l.bins)-width)
		middle := quantileInPlace(append(scratch, l.bins[from:from+width]...), 0.5)
		for range min(stride*l.width, end-len(level)) {
			level = append(level, middle)
		}
	}
	return level
}

// fitNoise measures the noise in bands of the expected value, as busy hours are mostly noisier than quiet ones.
func (j *judge) fitNoise() {
	j.deviation = difference(j.Values, j.expected)
	distances := distancesBetween(j.Values, j.expected)
	// Distances are capped at about two standard deviations, so that bursts do not pass for noise.
	withinOneDeviation := 0.7
	if j.isSolar { // the nights have no noise
		withinOneDeviation = bodyShare
	}
	least, limit := j.leastNoise, 2*quantile(distances, withinOneDeviation)
	lowest, highest := slices.Min(j.expected), slices.Max(j.expected)
	perBand := noiseBands / (highest - lowest + least)
	band := func(i int) int { return min(max(int((j.expected[i]-lowest)*perBand), 0), noiseBands-1) }
	var totals, counts [noiseBands]float64
	overall := 0.0
	for i, distance := range distances {
		b := band(i)
		totals[b], counts[b], overall = totals[b]+min(distance, limit), counts[b]+1, overall+min(distance, limit)
	}
	overall /= float64(len(distances))
	// A band with few points leans on the others, and none is taken for much quieter than the whole.
	const borrowedPoints, leastShare, deviationsPerMean = 10, 0.6, 1.2533
	var noises [noiseBands]float64
	for b := range noises {
		mean := (totals[b] + float64(borrowedPoints*overall)) / (counts[b] + borrowedPoints)
		noises[b] = max(deviationsPerMean*max(mean, leastShare*overall), least)
	}
	j.noise = distances
	for i := range j.noise {
		j.noise[i] = noises[band(i)]
		j.deviation[i] = min(max(j.deviation[i]/j.noise[i], -maxDeviation), maxDeviation)
	}
}
