package chart

import "image/color"

// legend is a panel's name and its series' colours, wrapped to a width.
type legend struct {
	name    line
	entries []legendEntry
	height  float64
}

type legendEntry struct {
	line
	at     position
	colour color.RGBA
}

// newLegend goes on through the palette from one panel to the next, unless the panels repeat one set of series.
func (d *drawing) newLegend(index int, room float64) legend {
	panel, first := d.chart.Panels[index], 0
	for _, before := range d.chart.Panels[:index] {
		if before.Series[0].Name != panel.Series[0].Name {
			first += len(before.Series)
		}
	}
	l := legend{name: d.heading.fit(panel.Name, min(room, maxLabelWidth))}
	at := position{0, legendRowHeight / 2}
	if l.name.width > 0 {
		at.x = l.name.width + 2*swatchSize
	}
	for i, series := range panel.Series {
		name := series.Name
		if len(series.Runs) == 0 {
			name += " (no data)"
		}
		text := d.label.fit(name, min(room-2*swatchSize, maxLabelWidth))
		if at.x > 0 && at.x+1.5*swatchSize+text.width > room {
			at = position{0, at.y + legendRowHeight}
		}
		l.entries = append(l.entries, legendEntry{text, at, palette[(first+i)%len(palette)]})
		at.x += text.width + 3.25*swatchSize
	}
	l.height = at.y + legendRowHeight
	return l
}

func (d *drawing) drawLegend(l legend, left, top float64) {
	d.write(l.name, left, top+legendRowHeight/2, fromLeft)
	for _, entry := range l.entries {
		x, y := left+entry.at.x, top+entry.at.y
		d.fill(box{x, y - swatchSize/2, x + swatchSize, y + swatchSize/2}, entry.colour)
		d.write(entry.line, x+1.5*swatchSize, y, fromLeft)
	}
}
