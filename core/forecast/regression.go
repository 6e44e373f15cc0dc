package forecast

import (
	"math"
	"slices"
)

// regression is a ridge regression of each value on earlier ones. It looks further ahead by feeding on its own results.
type regression struct {
	*path
	lags []int
	// With a difference, it predicts the change over that many steps from earlier such changes.
	// Without, it predicts the distance from the mean of the last meanOf steps.
	difference, meanOf int
	// ridge is how much the coefficients are held back, as a share of the inputs' mean square.
	ridge float64

	// learnt has the values before next, and weight is how much the last of them counted.
	learnt *leastSquares
	next   int
	weight float64
	inputs []float64
}

// path is the history up to an origin, and then the predictions of one regression after another.
type path struct {
	history
	// sums[i] is the sum of steps[:i].
	steps, sums []float64
	// least and most are the extremes of the history so far.
	least, most float64
}

// regressionsFor gives those of the three regressions for which the values before firstOrigin are enough.
func regressionsFor(h history, c cycles, firstOrigin int) (methods []method) {
	room := len(h.values) + c.longest() // most horizons fit
	shared := &path{history: h, steps: make([]float64, 0, room), sums: make([]float64, 1, room+1), least: math.Inf(1), most: math.Inf(-1)}
	for _, r := range []*regression{
		{meanOf: min(max(c.longest(), 7), firstOrigin/2), ridge: 1e-4},
		{difference: c.day, ridge: 1e-2},
		{difference: 1, ridge: 1e-2},
	} {
		const valuesPerLag = 4
		for _, lag := range lagsOf(c) {
			if firstOrigin-max(lag+r.difference, r.meanOf) >= valuesPerLag*(len(r.lags)+1) {
				r.lags = append(r.lags, lag)
			}
		}
		if len(r.lags) > 0 {
			r.path, r.weight, r.next = shared, 1, max(slices.Max(r.lags)+r.difference, r.meanOf)
			r.learnt, r.inputs = newLeastSquares(len(r.lags)), make([]float64, len(r.lags))
			methods = append(methods, r.predict)
		}
	}
	return methods
}

// lagsOf are the last few steps and hours, and those around this time on each of the last seven days.
func lagsOf(c cycles) []int {
	hour := c.day / 24
	lags := []int{1, 2, 3, 4, hour, 2 * hour, 4 * hour, c.day / 2, c.day - 2, c.day - 1, c.day + 2, 2*c.day - 1, 6*c.day - 1, 7*c.day - 1, 7*c.day + 2}
	for days := 1; days <= 7; days++ {
		lags = append(lags, days*c.day, days*c.day+1)
	}
	slices.Sort(lags)
	return slices.DeleteFunc(slices.Compact(lags), func(lag int) bool { return lag < 1 })
}

func (p *path) extend(value float64) {
	p.sums = append(p.sums, p.sums[len(p.steps)]+value)
	p.steps = append(p.steps, value)
}

// loadInputs sets the inputs for the value at i, and returns what that value is measured from.
func (r *regression) loadInputs(i int) (base float64) {
	steps, inputs := r.steps[:i], r.inputs[:len(r.lags)]
	if difference := r.difference; difference > 0 {
		for n, lag := range r.lags {
			inputs[n] = steps[i-lag] - steps[i-lag-difference]
		}
		return steps[i-difference]
	}
	base = (r.sums[i] - r.sums[i-r.meanOf]) / float64(r.meanOf)
	for n, lag := range r.lags {
		inputs[n] = steps[i-lag] - base
	}
	return base
}

func (r *regression) learnUpTo(origin int) {
	for len(r.steps) < origin {
		value := r.values[len(r.steps)]
		r.least, r.most = min(r.least, value), max(r.most, value)
		r.extend(value)
	}
	for ; r.next < origin; r.next++ {
		r.weight *= 1 + 1/float64(len(r.values)) // the last value counts nearly three times as much as the first
		if !r.isFilled[r.next] {
			target := r.steps[r.next] - r.loadInputs(r.next)
			r.learnt.add(r.inputs, target, r.weight)
		}
	}
}

func (r *regression) predict(origin int, ahead []float64) {
	r.learnUpTo(origin)
	coefficients := r.learnt.solve(r.ridge)
	// A regression that feeds on itself can run away.
	reach := (r.most - r.least) * (1 + float64(len(ahead))/float64(origin))
	for lead := range ahead {
		base := r.loadInputs(origin + lead)
		ahead[lead] = min(max(base+dot(coefficients, r.inputs), r.least-reach), r.most+reach)
		r.extend(ahead[lead])
	}
	r.steps, r.sums = r.steps[:origin], r.sums[:origin+1]
}
