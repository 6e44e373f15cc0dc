package forecast

import "math"

// examplesAtOnce are added to the equations in one pass, since those passes are much of a forecast's time.
const examplesAtOnce = 8

// leastSquares finds the coefficients by which weighted examples of inputs best give their targets.
type leastSquares struct {
	// products are the sums of each two inputs' products, as a lower triangle. Its last row is the target's.
	products [][]float64
	// waiting has each input, and then the target, of the examples that are not yet in products.
	waiting [][examplesAtOnce]float64
	count   int
	// factor is room for solving.
	factor [][]float64
}

func newLeastSquares(inputs int) *leastSquares {
	return &leastSquares{products: triangle(inputs + 1), factor: triangle(inputs + 1), waiting: make([][examplesAtOnce]float64, inputs+1)}
}

func triangle(size int) [][]float64 {
	rows, cells := make([][]float64, size), make([]float64, size*(size+1)/2)
	for i := range rows {
		rows[i], cells = cells[:i+1], cells[i+1:]
	}
	return rows
}

func (s *leastSquares) add(inputs []float64, target, weight float64) {
	scale := math.Sqrt(weight)
	for n, input := range inputs {
		s.waiting[n][s.count] = scale * input
	}
	s.waiting[len(inputs)][s.count] = scale * target
	if s.count++; s.count == examplesAtOnce {
		s.addWaiting()
	}
}

func (s *leastSquares) addWaiting() {
	for n, row := range s.products {
		clear(s.waiting[n][s.count:])
		own, others := &s.waiting[n], s.waiting[:len(row)]
		a, b, c, d, e, f, g, h := own[0], own[1], own[2], own[3], own[4], own[5], own[6], own[7]
		for m := range row {
			o := &others[m]
			row[m] += (a*o[0] + b*o[1] + c*o[2] + d*o[3]) + (e*o[4] + f*o[5] + g*o[6] + h*o[7])
		}
	}
	s.count = 0
}

// solve uses Cholesky's method. ridge holds the coefficients back, as a share of the inputs' mean square. Inputs that
// never varied get no coefficients. The result is good until the next call.
func (s *leastSquares) solve(ridge float64) []float64 {
	if s.count > 0 {
		s.addWaiting()
	}
	inputs, penalty := len(s.products)-1, 0.0
	for i, row := range s.products[:inputs] {
		penalty += ridge * row[i] / float64(inputs)
	}
	if penalty < 1e-200 {
		return nil
	}
	for j, above := range s.factor[:inputs] { // by columns, whose cells do not wait for each other
		above[j] = math.Sqrt(s.products[j][j] + penalty - dot(above[:j], above))
		for i, scale := j+1, 1/above[j]; i <= inputs; i++ {
			s.factor[i][j] = (s.products[i][j] - dot(above[:j], s.factor[i])) * scale
		}
	}
	solution := s.factor[inputs][:inputs]
	for i := inputs - 1; i >= 0; i-- {
		solution[i] /= s.factor[i][i]
		for j, cell := range s.factor[i][:i] {
			solution[j] -= cell * solution[i]
		}
	}
	return solution
}

// dot multiplies each value of a by that of b, which may be longer, and adds the products up.
func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, value := range a {
		sum += value * b[i]
	}
	return sum
}
