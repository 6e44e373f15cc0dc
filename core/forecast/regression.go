package forecast

import (
	"math"
	"slices"
)

// regression is a ridge regression of each value on earlier ones. It looks further ahead by feeding on its own results.
type regression struct {
	history
	lags []int
	// With a difference, it predicts the change over that many steps from earlier such changes.
	// Without, it predicts the distance from the mean of the last meanOf steps.
	difference, meanOf int
	// ridge is how much the coefficients are held back, as a share of the inputs' mean square.
	ridge float64

	// products (a lower triangle) and targets are the normal equations of the values before next.
	products [][]float64
	targets  []float64
	next     int
	// factor is room for solving them.
	factor [][]float64
	weight float64

	// path is the history and then the predictions; sums[i] is the sum of path[:i].
	path, sums, inputs []float64
	// least and most are the extremes of the history so far.
	least, most float64
}

// regressionsFor gives those of the three regressions for which the values before firstOrigin are enough.
func regressionsFor(h history, c cycles, firstOrigin int) (methods []method) {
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
			r.start(h)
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

func (r *regression) start(h history) {
	r.history, r.weight = h, 1
	r.next = max(slices.Max(r.lags)+r.difference, r.meanOf)
	r.targets, r.inputs = make([]float64, len(r.lags)), make([]float64, len(r.lags))
	r.path, r.sums = make([]float64, 0, len(h.values)), make([]float64, 1, len(h.values)+1)
	r.least, r.most = math.Inf(1), math.Inf(-1)
	r.products, r.factor = triangle(len(r.lags)), triangle(len(r.lags))
}

func triangle(size int) [][]float64 {
	rows, cells := make([][]float64, size), make([]float64, size*(size+1)/2)
	for i := range rows {
		rows[i], cells = cells[:i+1], cells[i+1:]
	}
	return rows
}

func (r *regression) extend(value float64) {
	r.sums = append(r.sums, r.sums[len(r.path)]+value)
	r.path = append(r.path, value)
}

// loadInputs sets the inputs for the value at i, and returns what that value is measured from.
func (r *regression) loadInputs(i int) (base float64) {
	if r.difference > 0 {
		for n, lag := range r.lags {
			r.inputs[n] = r.path[i-lag] - r.path[i-lag-r.difference]
		}
		return r.path[i-r.difference]
	}
	base = (r.sums[i] - r.sums[i-r.meanOf]) / float64(r.meanOf)
	for n, lag := range r.lags {
		r.inputs[n] = r.path[i-lag] - base
	}
	return base
}

func (r *regression) learnUpTo(origin int) {
	for len(r.path) < origin {
		value := r.values[len(r.path)]
		r.least, r.most = min(r.least, value), max(r.most, value)
		r.extend(value)
	}
	for ; r.next < origin; r.next++ {
		r.weight *= 1 + 1/float64(len(r.values)) // the last value counts nearly three times as much as the first
		if r.isFilled[r.next] {
			continue
		}
		target := r.path[r.next] - r.loadInputs(r.next)
		for n, row := range r.products {
			weighted := r.weight * r.inputs[n]
			r.targets[n] += weighted * target
			for m, input := range r.inputs[:len(row)] {
				row[m] += weighted * input
			}
		}
	}
}

func (r *regression) predict(origin int, ahead []float64) {
	r.learnUpTo(origin)
	coefficients := r.solve()
	// A regression that feeds on itself can run away.
	reach := (r.most - r.least) * (1 + float64(len(ahead))/float64(origin))
	for lead := range ahead {
		value := r.loadInputs(origin + lead)
		for n, coefficient := range coefficients {
			value += coefficient * r.inputs[n]
		}
		ahead[lead] = min(max(value, r.least-reach), r.most+reach)
		r.extend(ahead[lead])
	}
	r.path, r.sums = r.path[:origin], r.sums[:origin+1]
}

// solve solves the normal equations by Cholesky's method. Inputs that never varied get no coefficients.
func (r *regression) solve() []float64 {
	penalty := 0.0
	for i, row := range r.products {
		penalty += r.ridge * row[i] / float64(len(r.products))
	}
	if penalty < 1e-200 {
		return nil
	}
	factor, solution := r.factor, slices.Clone(r.targets)
	for i, row := range factor {
		copy(row, r.products[i])
		row[i] += penalty
		for j, rest := range row {
			above := factor[j][:j]
			for k, value := range row[:len(above)] {
				rest -= value * above[k]
			}
			if j < i {
				rest /= factor[j][j]
				solution[i] -= rest * solution[j]
			}
			row[j] = rest
		}
		row[i] = math.Sqrt(row[i])
		solution[i] /= row[i]
	}
	for i := len(factor) - 1; i >= 0; i-- {
		solution[i] /= factor[i][i]
		for j := range i {
			solution[j] -= factor[i][j] * solution[i]
		}
	}
	return solution
}
