package plot

import (
	"errors"
	"math"
	"slices"
)

// lastTime is the end of the year 9999, in Unix seconds.
const lastTime = 253402300800

// NewWindow checks the stretch of x that a zoom asks for.
func NewWindow(from, to float64) (*Range, error) {
	if !isDrawable(from) || !isDrawable(to) || from >= to {
		return nil, errors.New("from must be less than to, and both must be finite")
	}
	return &Range{from, to}, nil
}

// isNear holds a little past the window too, so that a line runs on to the edge.
func (r Range) isNear(x float64) bool {
	margin := (r.High - r.Low) / 10
	return x >= r.Low-margin && x <= r.High+margin
}

// Within narrows the chart to a window. A BandedPanel is downsampled anew; a Builder takes the window in its Request.
func (c Chart) Within(window Range) (Chart, error) {
	isTime := c.X.Scale.isTime()
	if c.X.Scale == Labels || isTime && max(math.Abs(window.Low), math.Abs(window.High)) > lastTime {
		return Chart{}, errors.New("from and to must lie on an x axis of numbers, or of times in Unix seconds")
	}
	c.X.Range, c.Panels, c.zoomed = window, slices.Clone(c.Panels), true
	for i, panel := range c.Panels {
		if panel.allPoints == nil {
			continue
		}
		var line downsampler
		for _, point := range panel.allPoints {
			if window.isNear(point.X) {
				line.add(point)
			}
		}
		whole := panel.Series[0]
		c.Panels[i].Series = []Series{{Name: whole.Name, Runs: withBreaksOf(whole.Runs, line.runs(true))}}
	}
	return c, nil
}

// withBreaksOf breaks zoomed runs where the whole series breaks: a window may have too few rows to tell a gap by.
func withBreaksOf(whole, zoomed [][]Point) (runs [][]Point) {
	next := 0 // the first run of the whole that starts after the point
	for _, run := range zoomed {
		for i, point := range run {
			before := next
			for next < len(whole) && whole[next][0].X <= point.X {
				next++
			}
			if i == 0 || next != before {
				runs = append(runs, nil)
			}
			runs[len(runs)-1] = append(runs[len(runs)-1], point)
		}
	}
	return runs
}
