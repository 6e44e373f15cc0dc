package detect

import (
	"math"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

// maxMoments bounds the grid on which the series of a fleet are set side by side.
const maxMoments = 25_000

// member is a series among its peers.
type member struct {
	*Judgement
	// departure is each point's distance from its shape, and common how far the peers had it go.
	departure, common []float64
	// response is how strongly it follows the peers: 1 is as they do, and 0 not at all.
	response float64
	// unexplained is the share of its departure that is left once that is taken out.
	unexplained float64
}

// grid divides time into the moments at which series are compared.
type grid struct {
	start, step int64
	moments     int
}

func newGrid(members []*member) grid {
	start, end, steps := int64(math.MaxInt64), int64(math.MinInt64), []float64(nil)
	for _, m := range members {
		times := m.learnt.Times
		start, end, steps = min(start, times[0]), max(end, times[len(times)-1]), append(steps, float64(m.learnt.step))
	}
	g := grid{start: start, step: max(int64(median(steps)), (end-start)/maxMoments+1)}
	g.moments = g.moment(end) + 1
	return g
}

func (g grid) moment(at int64) int { return int((at - g.start + g.step/2) / g.step) }

// findCommon gives each member the movement of its peers. They may move by the same amount or by the same
// share of their shapes, and each takes what fits it better.
func findCommon(members []*member) {
	g := newGrid(members)
	table := make([]float64, g.moments*len(members))
	for _, byShare := range []bool{false, true} {
		for i := range table {
			table[i] = math.NaN()
		}
		units := make([]func(point int) float64, len(members))
		for n, m := range members {
			units[n] = m.unit(byShare)
			for i, at := range m.learnt.Times {
				table[g.moment(at)*len(members)+n] = m.departure[i] / units[n](i)
			}
		}
		lists.InParallel(g.moments, func(moment int) { replaceByConsensus(table[moment*len(members):][:len(members)]) })
		lists.InParallel(len(members), func(n int) {
			m, common := members[n], make([]float64, len(members[n].departure))
			for i, at := range m.learnt.Times {
				common[i] = table[g.moment(at)*len(members)+n] * units[n](i)
			}
			if response, unexplained := m.follow(common); m.common == nil || unexplained < m.unexplained {
				m.common, m.response, m.unexplained = common, response, unexplained
			}
		})
	}
}

// unit gives the amount in which each point's departure is measured.
func (m *member) unit(byShare bool) func(point int) float64 {
	if !byShare {
		return func(int) float64 { return 1 }
	}
	shape := m.learnt.shape
	least := max(math.Abs(quantile(shape, 0.1)), math.Abs(quantile(shape, 0.9)))/8 + m.learnt.leastNoise
	return func(point int) float64 { return max(math.Abs(shape[point]), least) }
}

// replaceByConsensus replaces each value but NaN by the median of the others. Of two middle values it takes
// that nearer to 0, so that one faulty device of three moves neither of the others.
func replaceByConsensus(values []float64) {
	scratch := make([]float64, 0, 64) // more than a cohort has, so that it stays on the stack
	for _, v := range values {
		if !math.IsNaN(v) {
			scratch = append(scratch, v)
		}
	}
	if len(scratch) < MinFleet {
		clear(values)
		return
	}
	slices.Sort(scratch)
	others := len(scratch) - 1
	for i, own := range values {
		other := func(rank int) float64 {
			if scratch[rank] >= own {
				return scratch[rank+1]
			}
			return scratch[rank]
		}
		values[i] = min(max(0, other((others-1)/2)), other(others/2))
	}
}

// follow fits the member's response to a common movement. Where there are enough changes from one block to
// the next it goes by those, which a lasting fault of the member's own does not bend.
func (m *member) follow(common []float64) (response, unexplained float64) {
	block, least := m.learnt.block, m.learnt.leastNoise
	changes := func(values []float64) []float64 { return difference(values[block:], values[:len(values)-block]) }
	response, points := fitResponse(changes(m.departure), changes(common), least)
	if points < 2*block {
		response, _ = fitResponse(m.departure, common, least)
	}
	left, whole := least, least // so that a series that keeps to its shape gives 1
	for i, c := range common {
		left, whole = left+math.Abs(m.departure[i]-float64(response*c)), whole+math.Abs(m.departure[i])
	}
	return response, left / whole
}

// fitResponse finds the multiple of common that lies closest to departure, by least absolute distances. Only
// the points at which the peers clearly moved count.
func fitResponse(departure, common []float64, leastNoise float64) (response float64, points int) {
	// A device that moves over twice as far as its peers has a fault of its own.
	const clearly, rounds, maxResponse = 4, 4, 2
	noise := max(neighbourNoise(common), leastNoise)
	var moved []int
	for i, c := range common {
		if math.Abs(c) > clearly*noise {
			moved = append(moved, i)
		}
	}
	if moved == nil {
		return 0, 0
	}
	response = 1
	for range rounds {
		var products, squares float64
		for _, i := range moved {
			weight := common[i] / max(math.Abs(departure[i]-float64(response*common[i])), noise)
			products, squares = products+float64(weight*departure[i]), squares+float64(weight*common[i])
		}
		response = min(max(products/squares, 0), maxResponse)
	}
	return response, len(moved)
}
