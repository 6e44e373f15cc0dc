package plot

import (
	"math"
	"slices"
)

// SmallestStep is the least distance between two x, which is the room for the bars at one of them.
func (c Chart) SmallestStep() float64 {
	var xs []float64
	for _, panel := range c.Panels {
		for _, series := range panel.Series {
			for _, point := range series.Points() {
				xs = append(xs, point.X)
			}
		}
	}
	if !c.zoomed || xs == nil { // a zoom ends anywhere
		xs = append(xs, c.X.Range.Low, c.X.Range.High)
	}
	slices.Sort(xs)
	if xs = slices.Compact(xs); len(xs) == 1 {
		usual := map[Scale]float64{Times: hour, Dates: day, Numbers: math.Abs(xs[0]) / 10}
		return max(usual[c.X.Scale], 1)
	}
	step := math.Inf(1)
	for i := 1; i < len(xs); i++ {
		step = min(step, xs[i]-xs[i-1])
	}
	return step
}

// Shown is the range of x to draw: the axis's own, with room for the outer bars or around a lone point.
func (c Chart) Shown() Range {
	shown := c.X.Range
	if c.Kind == Bar && !c.zoomed || shown.Low == shown.High {
		const roomInSteps = 0.6
		room := roomInSteps * c.SmallestStep()
		return Range{shown.Low - room, shown.High + room}
	}
	return shown
}

// TickCount is how many ticks to ask the axis for, so that they are no finer than the data.
func (c Chart) TickCount(most int) int {
	if c.zoomed {
		return most
	}
	shown := c.Shown()
	return int(min(math.Ceil((shown.High-shown.Low)/c.SmallestStep()), float64(most)))
}
