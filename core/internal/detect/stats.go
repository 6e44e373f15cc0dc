package detect

import (
	"math"
	"slices"
)

// Products are written as float64(a*b) where they are added to, so that no processor fuses the two
// steps and rounds differently.

// quantileInPlace reorders values, of which there must be some.
func quantileInPlace(values []float64, fraction float64) float64 {
	k, low, high := int(fraction*float64(len(values)-1)+0.5), 0, len(values)-1
	for low < high {
		pivot, i, j := values[(low+high)/2], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case k <= j:
			high = j
		case k >= i:
			low = i
		default:
			return values[k]
		}
	}
	return values[k]
}

// maxSample is enough values for a quantile that only sets a scale.
const maxSample = 512

// quantile goes by an even sample of a long list. Its stride is irrational, so that it falls in step with no cycle.
func quantile(values []float64, fraction float64) float64 {
	var scratch [maxSample]float64
	sample := scratch[:copy(scratch[:], values)]
	if len(values) > maxSample {
		for i := range sample {
			position := float64(i) * math.Phi
			sample[i] = values[int((position-float64(int(position)))*float64(len(values)))]
		}
	}
	return quantileInPlace(sample, fraction)
}

func median(values []float64) float64 { return quantile(values, 0.5) }

// deviationsPerMAD turns a median distance into the standard deviation of normal noise.
const deviationsPerMAD = 1.4826

// spread is the standard deviation of the values, unmoved by a minority of wild ones.
func spread(values []float64) float64 {
	middle, distances := median(values), slices.Clone(values)
	for i, v := range distances {
		distances[i] = math.Abs(v - middle)
	}
	return deviationsPerMAD * median(distances)
}

// sums gives the mean of any stretch of values at once.
type sums []float64

func newSums(values []float64) sums {
	s := make(sums, len(values)+1)
	for i, v := range values {
		s[i+1] = s[i] + v
	}
	return s
}

// mean is that of [from, to), or of the part of it that exists.
func (s sums) mean(from, to int) float64 {
	from, to = max(from, 0), min(to, len(s)-1)
	return (s[to] - s[from]) / float64(to-from)
}

// rolling has the mean of the width values around each one. Near an end the window moves inward.
func (s sums) rolling(width int) []float64 {
	means, share := make([]float64, len(s)-1), 1/float64(width)
	for i := range means {
		from := min(max(i-width/2, 0), len(means)-width)
		means[i] = (s[from+width] - s[from]) * share
	}
	return means
}

func difference(a, b []float64) []float64 {
	d := make([]float64, len(a))
	for i := range d {
		d[i] = a[i] - b[i]
	}
	return d
}

func distancesBetween(a, b []float64) []float64 {
	d := make([]float64, len(a))
	for i := range d {
		d[i] = math.Abs(a[i] - b[i])
	}
	return d
}

// largest is the index in [from, to) at which measure is greatest.
func largest(from, to int, measure func(i int) float64) int {
	at, most := from, math.Inf(-1)
	for i := from; i < to; i++ {
		if m := measure(i); m > most {
			at, most = i, m
		}
	}
	return at
}
