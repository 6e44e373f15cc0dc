package chart

import (
	"math"
	"slices"

	"kwdb-mcp-server/core/plot"
)

const (
	panelSpacing   = 22
	xAxisHeight    = 46
	maxXTicks      = 12
	minTicks       = 3
	pixelsPerYTick = 45
	minLabelGap    = 6
	// Series of up to this many points show each one.
	maxDotted = 40
)

// drawPanels stacks the panels over one x axis.
func (d *drawing) drawPanels(top float64) {
	panels := d.chart.Panels
	height := panelHeight(len(panels))
	var legends []legend
	var areas []box
	left := 0.0
	for i, panel := range panels {
		ticks, _ := valueAxis(panel, d.chart.Kind, tickCount(height))
		for _, tick := range ticks {
			left = max(left, margin+d.small.fit(tick.Label, width).width+10)
		}
		legends = append(legends, d.newLegend(i, width-2*margin))
		top += legends[i].height
		areas = append(areas, box{top: top, right: width - margin, bottom: top + height})
		top += height + panelSpacing
	}
	d.canvas = newCanvas(top - panelSpacing + xAxisHeight + noteHeight + 4)

	step, shown := d.chart.SmallestStep(), d.chart.Shown()
	xTicks := d.chart.X.Ticks(shown, d.chart.TickCount(maxXTicks))
	for i, panel := range panels {
		areas[i].left = math.Round(left)
		area := areas[i]
		d.drawLegend(legends[i], margin, area.top-legends[i].height)
		ticks, values := valueAxis(panel, d.chart.Kind, tickCount(height))
		frame := frame{area, shown, values}
		d.drawBand(frame, panel)
		for _, tick := range xTicks {
			x := area.x(shown.Share(tick.At))
			d.fill(box{x, area.top, x, area.bottom + 5}, gridLine)
		}
		for _, tick := range ticks {
			y := area.y(values.Share(tick.At))
			d.fill(box{area.left, y, area.right, y}, gridColour(tick))
			d.write(d.small.fit(tick.Label, width), area.left-10, y, fromRight)
		}
		if d.chart.Kind == plot.Bar {
			d.drawColumns(frame, panel, legends[i], step)
		} else {
			d.drawLines(frame, panel, legends[i])
		}
	}
	d.drawXAxis(areas[len(areas)-1], shown, xTicks)
}

// panelHeight falls more slowly than the count rises, so that more panels make a taller picture.
func panelHeight(count int) float64 {
	const alone, least, shrinking = 500, 110, 0.7
	return max(math.Round(alone/math.Pow(float64(count), shrinking)), least)
}

func tickCount(height float64) int { return max(int(height/pixelsPerYTick), minTicks) }

// frame places points in a panel.
type frame struct {
	area box
	x, y plot.Range
}

func (f frame) place(p plot.Point) position {
	return position{f.area.x(f.x.Share(p.X)), f.area.y(f.y.Share(p.Y))}
}

func (d *drawing) drawLines(f frame, panel plot.Panel, l legend) {
	most, thickness := 0, 2.0
	for _, series := range panel.Series {
		most = max(most, len(series.Points()))
	}
	if isDense := most > width/2; isDense {
		thickness = 1.5
	}
	for i, series := range panel.Series {
		runs := make([][]position, len(series.Runs))
		for r, run := range series.Runs {
			for _, point := range run {
				runs[r] = append(runs[r], f.place(point))
			}
			if runs[r] = thinned(runs[r]); series.Steps {
				runs[r] = withCorners(runs[r])
			}
		}
		d.stroke(f.area, runs, thickness, most <= maxDotted && !series.Steps, l.entries[i].colour)
	}
}

// withCorners holds each height as far as the next position.
func withCorners(run []position) (stepped []position) {
	for i, p := range run {
		stepped = append(stepped, position{p.x, run[max(i-1, 0)].y}, p)
	}
	return slices.Compact(stepped)
}

// thinned keeps, of each column of pixels, the positions at which the line enters, turns furthest and leaves.
func thinned(run []position) (kept []position) {
	for start, end := 0, 0; start < len(run); start = end {
		top, bottom := start, start
		for ; end < len(run) && int(run[end].x) == int(run[start].x); end++ {
			if run[end].y < run[top].y {
				top = end
			} else if run[end].y > run[bottom].y {
				bottom = end
			}
		}
		kept = append(kept, run[start], run[min(top, bottom)], run[max(top, bottom)], run[end-1])
	}
	return slices.Compact(kept)
}

// drawColumns draws upright bars, side by side for the series of one x.
func (d *drawing) drawColumns(f frame, panel plot.Panel, l legend, step float64) {
	const shareOfStep, maxShareOfAxis = 0.8, 0.2
	barWidth := shareOfStep * min(step/(f.x.High-f.x.Low), maxShareOfAxis) * (f.area.right - f.area.left) / float64(len(panel.Series))
	for i, series := range panel.Series {
		for _, point := range series.Points() {
			end, base := f.place(point), f.place(plot.Point{X: point.X})
			left := end.x + (float64(i)-float64(len(panel.Series))/2)*barWidth
			d.fill(box{left, end.y, left + barWidth, base.y}, l.entries[i].colour)
		}
	}
}

func (d *drawing) drawXAxis(area box, shown plot.Range, ticks []plot.Tick) {
	room := float64(maxLabelWidth)
	if d.chart.X.Scale == plot.Labels && len(ticks) > 1 {
		room = area.x(shown.Share(ticks[1].At)) - area.x(shown.Share(ticks[0].At)) - 8
	}
	freeFrom := math.Inf(-1)
	for _, tick := range ticks {
		x, label := area.x(shown.Share(tick.At)), d.small.fit(tick.Label, room)
		if x-label.width/2 < freeFrom { // long numbers are written at every other mark
			continue
		}
		freeFrom = x + label.width/2 + minLabelGap
		d.write(label, x, area.bottom+18, centred)
		d.write(d.small.fit(tick.Detail, room), x, area.bottom+37, centred)
	}
	if d.chart.X.Period() == "" {
		d.write(d.label.fit(d.chart.X.Name, width/2), area.x(0.5), area.bottom+41, centred)
	}
}

var bandColour, markColour = rgb(0xd9dee4), rgb(0xfde3e1)

// drawBand shades the marked stretch and the expected range, behind everything else.
func (d *drawing) drawBand(f frame, panel plot.Panel) {
	if marked := panel.Marked; marked != nil {
		const overhang = 4 // so that a single moment shows
		left, right := f.place(plot.Point{X: max(marked.Low, f.x.Low)}).x, f.place(plot.Point{X: marked.High}).x
		d.fill(box{left - overhang, f.area.top, right + overhang, f.area.bottom}, markColour)
	}
	for i, point := range panel.Band {
		// Each point holds halfway to its neighbours.
		from, to := (panel.Band[max(i-1, 0)].X+point.X)/2, (panel.Band[min(i+1, len(panel.Band)-1)].X+point.X)/2
		top, bottom := f.place(plot.Point{X: from, Y: point.High}), f.place(plot.Point{X: to, Y: point.Low})
		d.fill(box{top.x, top.y, bottom.x, bottom.y}, bandColour)
	}
}
