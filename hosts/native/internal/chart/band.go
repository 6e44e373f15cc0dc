package chart

import "kwdb-mcp-server/core/plot"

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
