package forecast

import (
	"math"
	"slices"
)

const (
	// backTests is the most past moments from which the methods are tried.
	backTests = 14
	// nearLeads is how many leads on either side share their errors with a lead, as 14 errors are few.
	nearLeads = 2
	// bandMargin widens the band, as the weights were chosen on the very errors that it is made of.
	bandMargin = 1.1
)

// prediction is the steps after a history. A lead is an index into them.
type prediction struct {
	values, low, high []float64
	// miss and yesterdaysMiss are the mean absolute errors, in the back-tests, of the blend and of "the same as yesterday".
	miss, yesterdaysMiss float64
	// testedLeads is how far ahead the back-tests could look.
	testedLeads int
	cycles      cycles
}

// trial is what each method predicted from one origin.
type trial struct {
	origin   int
	byMethod [][]float64
}

// predict blends the methods by how well each did in the recent past. level is the share of values that the band should hold.
func predict(h history, c cycles, steps int, level float64) prediction {
	c = c.within(len(h.values))
	origins := originsOf(h, c, steps)
	methods := methodsFor(h, c, origins[0])
	try := func(origin, leads int) trial {
		t := trial{origin, table(len(methods), leads)}
		for i, m := range methods {
			m(origin, t.byMethod[i])
		}
		return t
	}
	b := blend{history: h}
	for _, origin := range origins {
		b.trials = append(b.trials, try(origin, min(steps, len(h.values)-origin)))
	}
	b.weigh()
	p := prediction{testedLeads: len(b.weights), cycles: c}
	final := try(len(h.values), steps)
	misses, tested := table(p.testedLeads, len(b.trials)), 0.0
	for lead := range misses {
		misses[lead] = misses[lead][:0]
	}
	b.eachTested(func(t trial, lead int, actual float64) {
		miss := math.Abs(b.value(t, lead) - actual)
		misses[lead], tested = append(misses[lead], miss), tested+1
		p.miss, p.yesterdaysMiss = p.miss+miss, p.yesterdaysMiss+math.Abs(t.byMethod[0][lead]-actual)
	})
	p.miss, p.yesterdaysMiss = p.miss/tested, p.yesterdaysMiss/tested
	for lead, width := range bandWidths(misses, c, steps, level) {
		value := b.value(final, lead)
		p.values, p.low, p.high = append(p.values, value), append(p.low, h.possible(value-width)), append(p.high, h.possible(value+width))
	}
	return p
}

// originsOf spreads the back-tests over the last 14 days, or three horizons, but leaves half of the history to learn from.
// If it can, it puts them at the time of day at which the forecast starts.
func originsOf(h history, c cycles, steps int) (origins []int) {
	end := len(h.values)
	span := min(max(backTests*c.day, 3*steps), end/2, end-c.longest())
	count, stride := backTests, max(span/backTests, 1)
	if c.day == 1 {
		span, count = min(max(span, 2*backTests), end/2), 2*backTests
		stride = max(span/count, 1)
	} else if span >= backTests/2*c.day {
		stride = max(stride/c.day, 1) * c.day
	}
	for back := min(span/stride, count); back > 0; back-- {
		origins = append(origins, end-back*stride)
	}
	// Gaps may cover all that those look at, but the last value is always a real one.
	if !slices.ContainsFunc(origins, func(origin int) bool { return slices.Contains(h.isFilled[origin:min(origin+steps, end)], false) }) {
		origins = append(origins, end-1)
	}
	return origins
}

// blend is the back-tests, and the weight that they give each method at each lead.
type blend struct {
	history
	trials  []trial
	weights [][]float64
}

func (b *blend) eachTested(visit func(t trial, lead int, actual float64)) {
	for _, t := range b.trials {
		for lead := range t.byMethod[0] {
			if !b.isFilled[t.origin+lead] {
				visit(t, lead, b.values[t.origin+lead])
			}
		}
	}
}

// weigh gives a method with twice the error of another a sixteenth of its weight.
func (b *blend) weigh() {
	leads, methods := len(b.trials[0].byMethod[0]), len(b.trials[0].byMethod)
	b.weights = table(leads, methods)
	misses := table(leads, methods)
	b.eachTested(func(t trial, lead int, actual float64) {
		for m, ahead := range t.byMethod {
			miss := math.Abs(b.possible(ahead[lead]) - actual)
			for _, near := range around(misses, lead, nearLeads) {
				near[m] += miss
			}
		}
	})
	for lead, weights := range b.weights {
		best, total := slices.Min(misses[lead]), 0.0
		for m, miss := range misses[lead] {
			weights[m] = 1
			if miss > best {
				ratio := best / miss
				weights[m] = ratio * ratio * ratio * ratio
			}
			total += weights[m]
		}
		for m := range weights {
			weights[m] /= total
		}
	}
}

func (b *blend) value(t trial, lead int) (value float64) {
	for m, weight := range b.weights[min(lead, len(b.weights)-1)] {
		value += weight * b.possible(t.byMethod[m][lead])
	}
	return value
}

// bandWidths gives the half width of the band at each lead: the usual error there, times the factor that would
// have held the level's share of all the errors. Beyond the tested leads it grows as a random walk does.
func bandWidths(misses [][]float64, c cycles, steps int, level float64) []float64 {
	const leastErrors = 40
	widths := make([]float64, steps)
	var near []float64
	ratios := make([]float64, 0, len(misses)*backTests)
	for lead := range misses {
		near = near[:0]
		for reach := 1; len(near) < leastErrors && reach <= 2*len(misses); reach *= 2 {
			near = near[:0]
			for _, atLead := range around(misses, lead, reach) {
				near = append(near, atLead...)
			}
		}
		if widths[lead] = mean(near); widths[lead] > 0 {
			for _, miss := range misses[lead] {
				ratios = append(ratios, miss/widths[lead])
			}
		}
	}
	if len(ratios) == 0 {
		return widths
	}
	factor := bandMargin * quantile(ratios, level)
	for lead := range widths {
		if lead < len(misses) {
			widths[lead] *= factor
		} else {
			earlier := lead - min(c.day, len(misses))
			widths[lead] = widths[earlier] * math.Sqrt(float64(lead+1)/float64(max(earlier+1, len(misses))))
		}
	}
	return widths
}

// around is the items within reach of an index.
func around[T any](items []T, index, reach int) []T {
	return items[max(index-reach, 0):min(index+reach+1, len(items))]
}

// table is rows of zeros in one piece of memory.
func table(rows, columns int) [][]float64 {
	return slices.AppendSeq(make([][]float64, 0, rows), slices.Chunk(make([]float64, rows*columns), columns))
}
