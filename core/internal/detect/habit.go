package detect

import (
	"math"
	"slices"
)

const (
	// A series whose usual block peaks above half the floor is rougher than noise. Its bar rises by
	// beyondUsual times that excess, and to beyondSpread standard deviations of its peaks' logarithms.
	beyondUsual, beyondSpread = 6, 2.5
	// What is reached in four of habitParts parts of the series is a habit, however rare within them.
	habitParts = 5
	// learningBlocks pass before a peak can be a record.
	learningBlocks = 2
	// Resets and stuck runs are a habit if there are more than maxOccasions, and one more for each habitBlocks blocks.
	maxOccasions, habitBlocks = 3, 14
)

// margins are the factors by which a peak must pass every earlier one to be a record, and a habit to be beyond it.
type margins struct{ record, habit float64 }

// Bursts that happen to come close together make a high mean, so means need more than single readings.
var (
	pointMargins = margins{record: 1.1, habit: 2.5}
	meanMargins  = margins{record: 1.15, habit: 3.75}
)

// stretch is the points [from, to), in which a measure peaked at some multiple of its bar.
type stretch struct {
	from, to, peak int
	score          float64
}

// findUnusual finds where a measure rises above floor, which noise does not reach, and either far above the
// habits of the series or above all that came before. It also gives the lowest bar that applied.
func (j *judge) findUnusual(measure []float64, block int, floor float64, m margins) (found []stretch, lowestBar float64) {
	peaks := blockPeaks(measure, block, floor/4)
	if slices.Max(peaks) <= floor*j.strictness {
		return nil, floor * j.strictness
	}
	usual, habitBar := habitsOf(peaks, floor, m)
	lowestBar, habitBar = max(floor, usual)*j.strictness, habitBar*j.strictness
	if j.amongMany {
		lowestBar = habitBar
	}
	record, seen := 0.0, 0
	for _, occasion := range above(measure, lowestBar, max(block/4, 1)) {
		for ; seen < occasion.from; seen++ {
			record = max(record, measure[seen])
		}
		peak := measure[occasion.peak]
		if isRecord := peak > m.record*record && occasion.peak >= learningBlocks*block; !isRecord && peak <= habitBar {
			continue
		}
		// Only the top of the occasion counts, and not the usual bursts that happen to be near.
		top, passed := min(habitBar, max(lowestBar, peak/2)), max(lowestBar, min(record, habitBar)/m.habit)
		for _, s := range above(measure[occasion.from:occasion.to], top, 1) {
			found = append(found, stretch{occasion.from + s.from, occasion.from + s.to, occasion.from + s.peak, max(s.score*top/passed, 1)})
		}
	}
	return found, lowestBar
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
func habitsOf(peaks []float64, floor float64, m margins) (usual, bar float64) {
	parts := min(habitParts, len(peaks))
	partPeaks := make([]float64, parts)
	for part := range parts {
		partPeaks[part] = slices.Max(peaks[part*len(peaks)/parts : (part+1)*len(peaks)/parts])
	}
	recurring := quantileInPlace(partPeaks, 0.25)
	logarithms := make([]float64, len(peaks))
	for i, peak := range peaks {
		logarithms[i] = math.Log(peak)
	}
	usual = median(peaks)
	bar = max(floor, floor+float64(beyondUsual*(usual-floor/2)), usual*math.Exp(beyondSpread*spread(logarithms)))
	// Noise alone recurs at about half the floor, and must not raise the bar.
	return usual, max(bar, min(recurring*m.habit, floor+float64(3*m.habit*(recurring-floor/2))))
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
