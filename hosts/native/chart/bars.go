package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/plot"
)

const (
	panelsAbreast = 3
	// Bars of a panel get thinner to stay within this height, and lose their figures below minFigureHeight.
	barsHeight      = 900
	minFigureHeight = 14
	barAxisHeight   = 40
)

// drawLabelledBars lays bars on their side, where long labels have room. Panels stand abreast.
func (d *drawing) drawLabelledBars(top float64) {
	var labels []line
	left, mostSeries := 0.0, 0
	for i, text := range d.chart.X.Labels {
		labels = append(labels, d.label.fit(text, legendRoom))
		left = max(left, math.Round(margin+labels[i].width+12))
	}
	for _, panel := range d.chart.Panels {
		mostSeries = max(mostSeries, len(panel.Series))
	}
	count, abreast := len(d.chart.Panels), min(len(d.chart.Panels), panelsAbreast)
	shelves := (count + abreast - 1) / abreast
	thickness := min(max(math.Floor(0.75*barsHeight/float64(shelves*len(labels)*mostSeries)), 2), math.Max(32/float64(mostSeries), 18))
	rowHeight := max(math.Round(thickness*float64(mostSeries)+min(thickness/2+2, 16)), 18)
	room := (width - left) / float64(abreast)

	var legends []legend
	var areas []box
	for first := 0; first < count; first += abreast {
		legendHeight := 0.0
		for i := first; i < min(first+abreast, count); i++ {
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
		for row := 0; i%abreast == 0 && row < len(labels); row++ {
			d.write(labels[row], left-12, area.top+(float64(row)+0.5)*rowHeight, fromRight)
		}
		d.drawBars(area, d.chart.Panels[i], legends[i], thickness)
	}
}

func (d *drawing) drawBars(area box, panel plot.Panel, l legend, thickness float64) {
	// Figures stand beyond the bars' ends, so the scale stops short of the area's edges.
	figures, widestFigure := thickness >= minFigureHeight, 0.0
	for _, series := range panel.Series {
		for _, point := range slices.Concat(series.Runs...) {
			if figures {
				widestFigure = max(widestFigure, d.small.fit(figure(point.Y), width).width+8)
			}
		}
	}
	if panel.Values().Low < 0 {
		area.left += widestFigure
	}
	area.right -= widestFigure
	ticks, values := valueAxis(panel, plot.Bar, max(int((area.right-area.left)/80), 3))
	if reach := panel.Values().With(0); reach.High-reach.Low > (values.High-values.Low)/10 {
		values = reach
		ticks = slices.DeleteFunc(ticks, func(tick plot.Tick) bool { return reach.With(tick.At) != reach })
	}
	free := math.Inf(-1)
	for _, tick := range ticks {
		x, label := area.x(values.Share(tick.At)), d.small.fit(tick.Label, width)
		d.fill(box{x, area.top, x, area.bottom}, gridColour(tick))
		if x-label.width/2 >= free {
			d.write(label, x, area.bottom+16, centred)
			free = x + label.width/2 + 6
		}
	}
	rowHeight := (area.bottom - area.top) / float64(len(d.chart.X.Labels))
	for i, series := range panel.Series {
		for _, point := range slices.Concat(series.Runs...) {
			top := area.top + (point.X+0.5)*rowHeight + (float64(i)-float64(len(panel.Series))/2)*thickness
			end := area.x(values.Share(point.Y))
			d.fill(box{area.x(values.Share(0)), top, end, top + thickness - 1}, l.entries[i].colour)
			if text := d.small.fit(figure(point.Y), width); figures && point.Y < 0 {
				d.write(text, end-6, top+thickness/2, fromRight)
			} else if figures {
				d.write(text, end+6, top+thickness/2, fromLeft)
			}
		}
	}
}

// figure is a value to four significant digits, or to its last whole one.
func figure(v float64) string {
	if size := math.Abs(v); size >= 1e15 || size < 1e-6 {
		return strconv.FormatFloat(v, 'g', 4, 64)
	}
	text := plot.FormatNumber(v, 3-int(math.Floor(math.Log10(math.Abs(v)))))
	if strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
