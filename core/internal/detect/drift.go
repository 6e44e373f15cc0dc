package detect

import (
	"math"
	"slices"
)

// findDrift fits the best line that is flat, then rises or falls steadily for two blocks or more, and
// is then flat again. A level that wanders from day to day goes further the longer it has.
func (l levels) findDrift(dailyVariation, least float64) (change, bool) {
	const maxParts = 40
	width := max((l.day+1)/2, (len(l.bins)+maxParts-1)/maxParts)
	totals := newSums(l.bins)
	var parts []float64
	for end := len(l.bins); end >= width; end -= width {
		parts = append(parts, totals.mean(end-width, end))
	}
	slices.Reverse(parts)
	first, last, size, fit := bestRamp(parts)
	blocks := float64((last-first)*width) / float64(l.day)
	bar := max(driftDeviations*dailyVariation*math.Sqrt(blocks), least)
	pointOf := func(part int) int { return (len(l.bins) - (len(parts)-part)*width + width/2) * l.width }
	drift := change{pointOf(first), pointOf(last), size, math.Abs(size) / bar}
	if last >= len(parts)-1 {
		drift.to = len(l.residuals) - 1
	}
	return drift, blocks >= 2 && last-first > 2 && fit >= minDriftFit && drift.score > 1
}

// bestRamp tries every start and end by least squares. fit is the share of the variance that it explains.
func bestRamp(values []float64) (first, last int, size, fit float64) {
	n, totals := float64(len(values)), newSums(values)
	mean, variance := totals.mean(0, len(values)), 0.0
	for _, v := range values {
		variance += float64((v - mean) * (v - mean))
	}
	for start := range values {
		// The ramp is i-start up to its end, and stays there.
		var sum, squares, products float64
		for end := start + 1; end < len(values); end++ {
			height, flat := float64(end-start), n-float64(end+1)
			sum, squares, products = sum+height, squares+float64(height*height), products+float64(height*(values[end]-mean))
			covariance := products + float64(height*(totals[len(values)]-totals[end+1]-float64(flat*mean)))
			rampSum := sum + float64(height*flat)
			rampVariance := squares + float64(height*height*flat) - rampSum*rampSum/n
			if explained := covariance * covariance / rampVariance / variance; explained > fit {
				first, last, size, fit = start, end, covariance/rampVariance*height, explained
			}
		}
	}
	return first, last, size, fit
}
