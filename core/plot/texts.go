package plot

import (
	"maps"

	"kwdb-mcp-server/core/result"
)

// pointText is a point in its row's own words. An empty part is left to the float.
type pointText struct{ x, y string }

// maxRemembered is twice what a downsampler can keep, so that forgetting is rare.
const maxRemembered = 8 * bucketCount

func (d *downsampler) keeps(p Point) bool {
	if d.buckets == nil {
		return false
	}
	b := d.at(p.X)
	return b.values > 0 && (p == b.first || p == b.last || p == b.low || p == b.high)
}

// rememberText keeps the text of a reading that the trace has just observed, if its point may be drawn.
func (b *Builder) rememberText(t *trace, r reading, column int) {
	drawn := &t.downsampler
	if b.request.Window != nil {
		drawn = &t.zoomed
	}
	if _, known := t.pointTexts[r.Point]; known || !drawn.keeps(r.Point) {
		return
	}
	var text pointText
	text.y, _ = result.CutText(b.valueColumn(column), r.yWire, maxLabelBytes)
	if b.roles.x != none && b.scale != Labels {
		text.x, _ = result.CutText(b.columns[b.roles.x], r.xWire, maxLabelBytes)
	}
	if t.pointTexts == nil {
		t.pointTexts = map[Point]pointText{}
	}
	t.pointTexts[r.Point] = text
	if len(t.pointTexts) > maxRemembered {
		maps.DeleteFunc(t.pointTexts, func(p Point, _ pointText) bool { return !drawn.keeps(p) })
	}
}
