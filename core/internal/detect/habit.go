package detect

import (
	"math"
	"slices"
)

const (
	// A series whose usual block peaks above half the floor is rougher than noise. Its bar rises by
	// beyondUsual times that excess, and to beyondSpread standard deviations of its peaks' logarithms.
	beyondUsual, beyondSpread = 6, 2.5
	// What is reached in four of habitParts parts of the series, and in habitShare of its blocks, is a
	// habit. A weekly job is one, and a fault that comes a few times is not.
	habitParts, habitShare = 5, 1.0 / 9
	// learningBlocks pass before a peak can be a record.
	learningBlocks = 2
	// Resets and stuck runs are a habit if there are more than maxOccasions, and one more for each habitBlocks blocks.
	maxOccasions, habitBlocks = 3, 14
)

const (
	// recordMargin is the factor by which a peak must pass every earlier one to be a record.
	recordMargin = 1.1
	// These are the factors by which a peak must pass a habit. Bursts that happen to come close together
	// make a high mean, so means need more than single readings.
	beyondHabit, meanBeyondHabit = 2.5, 3.75
)

// search is a measure to look through, which has one number for each point.
type search struct {
	measure []float64
	// units turn the measure into the series' own. They are nil if it is in no others.
	units []float64
	block int
	// floor is what noise does not reach, and margin the factor by which a peak must pass a habit.
	floor, margin float64
}

// isRecord reports an occasion that passes everything before it. It must do so in the series' own units
// too, or a common burst would be a record for coming at a quiet hour.
func (s search) isRecord(occasion stretch, earlier float64) bool {
	if occasion.peak < learningBlocks*s.block || s.measure[occasion.peak] <= recordMargin*earlier {
		return false
	}
	if s.units == nil {
		return true
	}
	size := func(i int) float64 { return s.measure[i] * s.units[i] }
	return size(largest(occasion.from, occasion.to, size)) > recordMargin*size(largest(0, occasion.from, size))
}

// stretch is the points [from, to), in which a measure peaked at some multiple of its bar.
type stretch struct {
	from, to, peak int
	score          float64
}

// findUnusual finds where a measure rises above its floor, and either far above the habits of the series or
// above all that came before. It also gives the lowest bar that applied.
func (j *judge) findUnusual(s search) (found []stretch, lowestBar float64) {
	peaks := blockPeaks(s.measure, s.block, s.floor/4)
	if slices.Max(peaks) <= s.floor*j.strictness {
		return nil, s.floor * j.strictness
	}
	usual, habitBar := habitsOf(peaks, s.floor, s.margin)
	lowestBar, habitBar = max(s.floor, usual)*j.strictness, habitBar*j.strictness
	if j.amongMany {
		lowestBar = habitBar
	}
	record, seen := 0.0, 0
	for _, occasion := range above(s.measure, lowestBar, max(s.block/4, 1)) {
		for ; seen < occasion.from; seen++ {
			record = max(record, s.measure[seen])
		}
		peak := s.measure[occasion.peak]
		if peak <= habitBar && !s.isRecord(occasion, record) {
			continue
		}
		// Only the top of the occasion counts, and not the usual bursts that happen to be near.
		top, passed := min(habitBar, max(lowestBar, peak/2)), max(lowestBar, min(record, habitBar)/s.margin)
		for _, part := range above(s.measure[occasion.from:occasion.to], top, 1) {
			found = append(found, stretch{occasion.from + part.from, occasion.from + part.to, occasion.from + part.peak, max(part.score*top/passed, 1)})
		}
	}
	return found, lowestBar
}

// recordReadings finds the readings on one side that lie clearly outside the range of all earlier ones, and are no noise.
func (j *judge) recordReadings(side float64, deviation []float64, bar float64) (found []stretch) {
	const clearly = 0.05
	readings := j.extremes(side)
	near, far := side*readings[0], side*readings[0]
	for i, reading := range readings {
		if i >= learningBlocks*j.block && side*reading-far > clearly*(far-near) && deviation[i] > bar {
			found = append(found, stretch{i, i + 1, i, min(deviation[i]/bar, beyondHabit)})
		}
		near, far = min(near, side*reading), max(far, side*reading)
	}
	return found
}

func blockPeaks(measure []float64, block int, least float64) []float64 {
	peaks := make([]float64, 0, len(measure)/block+1)
	for part := range slices.Chunk(measure, block) {
		peak := least
		for _, m := range part {
			if m > peak {
				peak = m
			}
		}
		peaks = append(peaks, peak)
	}
	return peaks
}

// habitsOf gives the peak of a usual block, and the bar above which a peak is beyond the series' habits.
func habitsOf(peaks []float64, floor, margin float64) (usual, bar float64) {
	parts := min(habitParts, len(peaks))
	partPeaks := make([]float64, parts)
	for part := range parts {
		partPeaks[part] = slices.Max(peaks[part*len(peaks)/parts : (part+1)*len(peaks)/parts])
	}
	recurring := min(quantileInPlace(partPeaks, 0.25), quantile(peaks, 1-habitShare))
	logarithms := make([]float64, len(peaks))
	for i, peak := range peaks {
		logarithms[i] = math.Log(peak)
	}
	usual = median(peaks)
	bar = max(floor, floor+float64(beyondUsual*(usual-floor/2)), usual*math.Exp(beyondSpread*spread(logarithms)))
	// Noise alone recurs at about half the floor, and must not raise the bar.
	return usual, max(bar, min(recurring*margin, floor+float64(3*margin*(recurring-floor/2))))
}

// above finds the stretches over a bar. Those closer than apart are one.
func above(measure []float64, bar float64, apart int) (found []stretch) {
	for i, m := range measure {
		if m <= bar {
			continue
		}
		if len(found) == 0 || i-found[len(found)-1].to >= apart {
			found = append(found, stretch{from: i})
		}
		last := &found[len(found)-1]
		if last.to = i + 1; m/bar > last.score {
			last.peak, last.score = i, m/bar
		}
	}
	return found
}
