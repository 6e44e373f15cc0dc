package detect

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// slotPoint is a point among those of its slot.
type slotPoint struct {
	value   float64
	index   int32
	weekday uint8
}

// sortedSlots has the points of each slot in order of value.
func (c *calendar) sortedSlots(values []float64) [][]slotPoint {
	sizes := make([]int, c.slots)
	for _, slot := range c.slot {
		sizes[slot]++
	}
	slots, scratch := make([][]slotPoint, c.slots), make([]slotPoint, len(values))
	for slot, size := range sizes {
		slots[slot], scratch = scratch[:0:size], scratch[size:]
	}
	for i, v := range values {
		slots[c.slot[i]] = append(slots[c.slot[i]], slotPoint{v, int32(i), uint8(c.weekday[c.day[i]] - time.Sunday)})
	}
	for _, points := range slots {
		sortSlot(points)
	}
	return slots
}

// sortSlot sorts a month of days by insertion, which takes a third of the time of the general sort.
func sortSlot(points []slotPoint) {
	const maxByInsertion = 64
	if len(points) > maxByInsertion {
		slices.SortStableFunc(points, func(a, b slotPoint) int { return cmp.Compare(a.value, b.value) })
		return
	}
	for i := 1; i < len(points); i++ {
		moved, at := points[i], i
		for ; at > 0 && points[at-1].value > moved.value; at-- {
			points[at] = points[at-1]
		}
		points[at] = moved
	}
}

func isWeekend(classes week, class uint8) bool { return class == 1 && classes[time.Monday] == 0 }

// nearest is for a series that has seen just one weekend. A point is normal there if it is like the
// other day, or like the working days.
func nearest(value, daily float64, sorted *[3]float64, size, rank int) float64 {
	for i, other := range sorted[:size] {
		if i != rank && size > 1 && math.Abs(other-value) < math.Abs(daily-value) {
			daily = other
		}
	}
	return daily
}

// predictFromSlot leaves each point out of its own median. One with too few others keeps its prediction.
func predictFromSlot(predicted []float64, sorted []slotPoint, classes week) {
	var sizes, seen [7]int
	for _, p := range sorted {
		sizes[classes[p.weekday]]++
	}
	// middles has the values around the middle of each class.
	var middles [7][3]float64
	for _, p := range sorted {
		class := classes[p.weekday]
		if at := seen[class] - (sizes[class]/2 - 1); uint(at) < 3 {
			middles[class][at] = p.value
		}
		seen[class]++
	}
	clear(seen[:])
	for _, p := range sorted {
		class := classes[p.weekday]
		size, rank, m := sizes[class], seen[class], &middles[class]
		switch seen[class]++; {
		case size <= minAlike && isWeekend(classes, class):
			predicted[p.index] = nearest(p.value, predicted[p.index], m, size, rank)
		case size <= minAlike:
		case size%2 == 0 && rank < size/2:
			predicted[p.index] = m[1]
		case size%2 == 0:
			predicted[p.index] = m[0]
		case rank < size/2:
			predicted[p.index] = (m[1] + m[2]) / 2
		case rank > size/2:
			predicted[p.index] = (m[0] + m[1]) / 2
		default:
			predicted[p.index] = (m[0] + m[2]) / 2
		}
	}
}
