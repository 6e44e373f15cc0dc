package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/plot"
)

const (
	maxPanelsPerRow = 3
	// Bars of a panel get thinner to stay within this height, and lose their values below minLabelledBar.
	barsHeight       = 900
	minLabelledBar   = 14
	barAxisHeight    = 40
	barLabelGap      = 12
	minBarRowHeight  = 18
	pixelsPerBarTick = 80
)

// drawLabelledBars lays bars on their side, where long labels have room. Panels stand side by side.
func (d *drawing) drawLabelledBars(top float64) {
	var labels []line
	left, mostSeries := 0.0, 0
	for i, text := range d.chart.X.Labels {
		labels = append(labels, d.label.fit(text, maxLabelWidth))
		left = max(left, math.Round(margin+labels[i].width+barLabelGap))
	}
	for _, panel := range d.chart.Panels {
		mostSeries = max(mostSeries, len(panel.Series))
	}
	count, perRow := len(d.chart.Panels), min(len(d.chart.Panels), maxPanelsPerRow)
	panelRows := (count + perRow - 1) / perRow
	thickness := barThickness(panelRows*len(labels), mostSeries)
	gapBetweenLabels := min(thickness/2+2, 16)
	rowHeight := max(math.Round(thickness*float64(mostSeries)+gapBetweenLabels), minBarRowHeight)
	room := (width - left) / float64(perRow)

	var legends []legend
	var areas []box
	for first := 0; first < count; first += perRow {
		legendHeight := 0.0
		for i := first; i < min(first+perRow, count); i++ {
			legends = append(legends, d.newLegend(i, room-margin))
			legendHeight = max(legendHeight, legends[i].height)
		}
		top += legendHeight
		bottom := top + rowHeight*float64(len(labels))
		for i := range len(legends) - first {
			areas = append(areas, box{left + float64(i)*room, top, left + float64(i+1)*room - margin, bottom})
		}
		top = bottom + barAxisHeight
	}
	d.canvas = newCanvas(top + noteHeight)
	for i, area := range areas {
		d.drawLegend(legends[i], area.left, area.top-legends[i].height)
		for row := 0; i%perRow == 0 && row < len(labels); row++ {
			d.write(labels[row], left-barLabelGap, area.top+(float64(row)+0.5)*rowHeight, fromRight)
		}
		d.drawBars(area, d.chart.Panels[i], legends[i], thickness)
	}
}

// barThickness shares barsHeight among the bars, less the gaps. A bar that is alone at its label may be thicker.
func barThickness(labels, barsPerLabel int) float64 {
	const shareOfBars, thinnest, thickest, thickestAlone = 0.75, 2, 18, 32
	fitting := math.Floor(shareOfBars * barsHeight / float64(labels*barsPerLabel))
	return min(max(fitting, thinnest), max(thickestAlone/float64(barsPerLabel), thickest))
}

func (d *drawing) drawBars(area box, panel plot.Panel, l legend, thickness float64) {
	// Values stand beyond the bars' ends, so the scale stops short of the area's edges.
	showsValues, widestValue := thickness >= minLabelledBar, 0.0
	for _, series := range panel.Series {
		for _, point := range series.Points() {
			if showsValues {
				widestValue = max(widestValue, d.small.fit(valueLabel(point.Y), width).width+8)
			}
		}
	}
	if panel.Values().Low < 0 {
		area.left += widestValue
	}
	area.right -= widestValue
	ticks, values := valueAxis(panel, plot.Bar, max(int((area.right-area.left)/pixelsPerBarTick), minTicks))
	// The scale ends at the longest bar, not at the next tick, unless the bars have next to no length.
	if reach := panel.Values().With(0); reach.High-reach.Low > (values.High-values.Low)/10 {
		values = reach
		ticks = slices.DeleteFunc(ticks, func(tick plot.Tick) bool { return reach.With(tick.At) != reach })
	}
	freeFrom := math.Inf(-1)
	for _, tick := range ticks {
		x, label := area.x(values.Share(tick.At)), d.small.fit(tick.Label, width)
		d.fill(box{x, area.top, x, area.bottom}, gridColour(tick))
		if x-label.width/2 >= freeFrom {
			d.write(label, x, area.bottom+16, centred)
			freeFrom = x + label.width/2 + minLabelGap
		}
	}
	rowHeight := (area.bottom - area.top) / float64(len(d.chart.X.Labels))
	for i, series := range panel.Series {
		for _, point := range series.Points() {
			top := area.top + (point.X+0.5)*rowHeight + (float64(i)-float64(len(panel.Series))/2)*thickness
			end := area.x(values.Share(point.Y))
			d.fill(box{area.x(values.Share(0)), top, end, top + thickness - 1}, l.entries[i].colour)
			if text := d.small.fit(valueLabel(point.Y), width); showsValues && point.Y < 0 {
				d.write(text, end-6, top+thickness/2, fromRight)
			} else if showsValues {
				d.write(text, end+6, top+thickness/2, fromLeft)
			}
		}
	}
}

// valueLabel is a value to four significant digits, or to its last whole one.
func valueLabel(v float64) string {
	if size := math.Abs(v); size >= 1e15 || size < 1e-6 {
		return strconv.FormatFloat(v, 'g', 4, 64)
	}
	text := plot.FormatNumber(v, 3-int(math.Floor(math.Log10(math.Abs(v)))))
	if strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
