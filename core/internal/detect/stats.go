package detect

import (
	"math"

	"kwdb-mcp-server/core/internal/lists"
)

// Products are written as float64(a*b) where they are added to, so that no processor fuses the two
// steps and rounds differently.

// quantileInPlace reorders values, of which there must be some.
func quantileInPlace(values []float64, fraction float64) float64 {
	return lists.AtRank(values, int(float64(fraction*float64(len(values)-1))+0.5))
}

// maxSample is enough values for a quantile that only sets a scale.
const maxSample = 512

// quantileOf goes by an even sample of n values, if they are many. Its stride is irrational, so that it falls in step with no cycle.
func quantileOf(n int, fraction float64, value func(i int) float64) float64 {
	var scratch [maxSample]float64
	sample := scratch[:min(n, maxSample)]
	for i := range sample {
		at := i
		if n > maxSample {
			position := float64(float64(i) * math.Phi)
			at = int((position - float64(int(position))) * float64(n))
		}
		sample[i] = value(at)
	}
	return quantileInPlace(sample, fraction)
}

func quantile(values []float64, fraction float64) float64 {
	return quantileOf(len(values), fraction, func(i int) float64 { return values[i] })
}

func median(values []float64) float64 { return quantile(values, 0.5) }

// deviationsPerMAD turns a median distance into the standard deviation of normal noise.
const deviationsPerMAD = 1.4826

// spread is the standard deviation of the values, unmoved by a minority of wild ones.
func spread(values []float64) float64 {
	middle := median(values)
	return deviationsPerMAD * quantileOf(len(values), 0.5, func(i int) float64 { return math.Abs(values[i] - middle) })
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
