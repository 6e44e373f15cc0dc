package plot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// A view travels inside a tool's answer, so its series share maxViewPoints. A zoom brings the others.
	maxViewPoints       = 6000
	maxViewSeriesPoints = 2400
	viewTicks           = 10
)

// View is a Chart as the browser's viewer takes it. The viewer only places what is here.
type View struct {
	Title  string      `json:"title"`
	Kind   Kind        `json:"kind"`
	X      viewAxis    `json:"x"`
	Panels []viewPanel `json:"panels"`
	Notice string      `json:"notice,omitempty"`
}

type viewAxis struct {
	// Name is the zone, for times that have one.
	Name   string  `json:"name"`
	Period string  `json:"period,omitempty"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	// Step is the least distance between two points of a series, which the bars at one x share.
	Step     float64 `json:"step"`
	Zoomable bool    `json:"zoomable"`
	// Ticks always have their detail, since a narrow viewer leaves some of them out.
	Ticks []Tick `json:"ticks"`
}

type viewPanel struct {
	Name   string       `json:"name"`
	Series []viewSeries `json:"series"`
	// Band is x, low and high; Marked is from and to.
	Band   [][3]float64 `json:"band,omitempty"`
	Marked []float64    `json:"marked,omitempty"`
}

type viewSeries struct {
	Name  string        `json:"name"`
	Runs  [][]viewPoint `json:"runs"`
	Steps bool          `json:"steps,omitempty"`
}

// viewPoint is drawn at X and Y. At and Value are what a hover says, which no float has rounded.
type viewPoint struct {
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	At    string  `json:"at"`
	Value string  `json:"value"`
}

// View gives the chart to the browser's viewer.
func (c Chart) View() View {
	view := View{Title: c.Title, Kind: c.Kind, X: c.viewAxis()}
	seriesCount := 0
	for _, panel := range c.Panels {
		seriesCount += len(panel.Series)
	}
	most, thinned := min(maxViewPoints/max(seriesCount, 1), maxViewSeriesPoints), false
	for _, panel := range c.Panels {
		shown := viewPanel{Name: panel.Name}
		for _, series := range panel.Series {
			runs := c.X.viewPoints(series.Runs, series.texts)
			if countPoints(runs) > most && c.X.Scale != Labels {
				runs, thinned = thin(runs, most), true
			}
			shown.Series = append(shown.Series, viewSeries{series.Name, runs, series.Steps})
		}
		for _, point := range panel.Band {
			shown.Band = append(shown.Band, [3]float64{point.X, point.Low, point.High})
		}
		if panel.Marked != nil {
			shown.Marked = []float64{panel.Marked.Low, panel.Marked.High}
		}
		view.Panels = append(view.Panels, shown)
	}
	if thinned {
		view.Notice = "Rows outnumber pixels: the lowest and highest at each place are drawn. Zoom in for the others."
	}
	return view
}

func (c Chart) viewAxis() viewAxis {
	step, shown := c.SmallestStep(), c.Shown()
	axis := viewAxis{Name: c.X.Name, Period: c.X.Period(), Low: shown.Low, High: shown.High, Step: step,
		Zoomable: c.X.Scale != Labels, Ticks: []Tick{}}
	if c.X.Zone != nil {
		axis.Name = c.X.Zone.String()
	}
	count := c.TickCount(viewTicks)
	if c.X.Scale == Labels {
		count = maxBarLabels
	}
	detail := ""
	for _, tick := range c.X.Ticks(shown, count) {
		detail = cmp.Or(tick.Detail, detail)
		axis.Ticks = append(axis.Ticks, Tick{tick.At, tick.Label, detail})
	}
	return axis
}

// viewPoints gives each point its words: those of its row if texts has them, and else those of its floats.
func (a Axis) viewPoints(runs [][]Point, texts []pointText) [][]viewPoint {
	described := make([][]viewPoint, len(runs))
	for i, run := range runs {
		for _, point := range run {
			var text pointText
			if len(texts) > 0 {
				text, texts = texts[0], texts[1:]
			}
			described[i] = append(described[i], viewPoint{point.X, point.Y, cmp.Or(text.x, a.textAt(point.X)), cmp.Or(text.y, floatText(point.Y))})
		}
	}
	return described
}

func (a Axis) textAt(x float64) string {
	switch {
	case a.Scale == Labels:
		return a.Labels[int(x)]
	case a.Scale == Numbers:
		return floatText(x)
	case a.Scale == Dates:
		return a.time(x).Format(time.DateOnly)
	case a.Zone == nil:
		return strings.TrimSuffix(a.time(x).Format(time.RFC3339Nano), "Z")
	}
	return a.time(x).Format(time.RFC3339Nano)
}

func floatText(v float64) string {
	const longest = 24
	if plain := strconv.FormatFloat(v, 'f', -1, 64); len(plain) <= longest {
		return plain
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

func countPoints(runs [][]viewPoint) (count int) {
	for _, run := range runs {
		count += len(run)
	}
	return count
}

// thin keeps the first, lowest, highest and last point of each column, and never joins two runs.
func thin(runs [][]viewPoint, most int) (thinned [][]viewPoint) {
	const keptOfColumn = 4
	points := slices.Concat(runs...)
	span, columns := Range{points[0].X, points[len(points)-1].X}, most/keptOfColumn
	columnOf := func(i int) int {
		if span.Low == span.High {
			return 0
		}
		return min(int(span.Share(points[i].X)*float64(columns)), columns-1)
	}
	kept := make([]bool, len(points))
	for first, next := 0, 0; first < len(points); first = next {
		low, high := first, first
		for ; next < len(points) && columnOf(next) == columnOf(first); next++ {
			if points[next].Y < points[low].Y {
				low = next
			}
			if points[next].Y > points[high].Y {
				high = next
			}
		}
		kept[first], kept[low], kept[high], kept[next-1] = true, true, true, true
	}
	for _, run := range runs {
		var left []viewPoint
		for i, point := range run {
			if kept[i] {
				left = append(left, point)
			}
		}
		if kept = kept[len(run):]; left != nil {
			thinned = append(thinned, left)
		}
	}
	return thinned
}
