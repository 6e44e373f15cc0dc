package forecast

import (
	"math"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

// history is a value for each step, with none missing.
type history struct {
	values []float64
	// isFilled marks the values that stand in for a gap or a glitch. Nothing is learned from them or tested on them.
	isFilled []bool
	// floor and ceiling are 0 where no value was beyond it, and otherwise infinite.
	floor, ceiling float64
}

func isKnown(value float64) bool { return !math.IsNaN(value) }

// newHistory takes values with NaN for those that are missing.
func newHistory(values []float64, c cycles) history {
	h := history{values: slices.Clone(values), isFilled: lists.Map(values, math.IsNaN), floor: math.Inf(-1), ceiling: math.Inf(1)}
	known := lists.Filter(values, isKnown)
	if slices.Min(known) >= 0 {
		h.floor = 0
	}
	if slices.Max(known) <= 0 {
		h.ceiling = 0
	}
	h.fillGaps(c)
	return h
}

// possible keeps a value to the sign that the history has.
func (h history) possible(value float64) float64 { return min(max(value, h.floor), h.ceiling) }

func (h history) fillGaps(c cycles) {
	for start := 0; start < len(h.values); start++ {
		end := start
		for end < len(h.values) && h.isFilled[end] {
			end++
		}
		for i := start; i < end; i++ {
			h.values[i] = h.possible(h.standIn(i, start-1, end, c))
		}
		start = end
	}
}

// standIn is the median of the values at the same time in the nearest weeks or days. Where the gap is shorter
// than that cycle, each is moved to meet the values before and after the gap. With none, it is on a straight line.
func (h history) standIn(i, before, after int, c cycles) float64 {
	const wanted = 3
	along := float64(i-before) / float64(after-before)
	line := func(shift int) float64 {
		from, to := h.at(before+shift), h.at(after+shift)
		if before < 0 {
			return to
		} else if after == len(h.values) {
			return from
		}
		return from + along*(to-from)
	}
	preferred := []int{c.week, c.day}
	if after-before <= c.day/4 {
		slices.Reverse(preferred)
	}
	var found []float64
	for _, cycle := range preferred {
		for distance := cycle; cycle > 1 && len(found) < wanted && distance < len(h.values); distance += cycle {
			for _, shift := range [...]int{-distance, distance} {
				value := h.at(i + shift)
				if after-before <= cycle {
					value += line(0) - line(shift)
				}
				if isKnown(value) {
					found = append(found, value)
				}
			}
		}
		if len(found) > 0 {
			return median(found)
		}
	}
	return line(0)
}

// at is NaN outside the history.
func (h history) at(i int) float64 {
	if i < 0 || i >= len(h.values) {
		return math.NaN()
	}
	return h.values[i]
}
