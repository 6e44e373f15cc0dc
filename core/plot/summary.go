package plot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"strconv"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/result"
)

// Summary is a chart in numbers.
type Summary struct {
	Title    string `json:"title"`
	Kind     Kind   `json:"kind"`
	X        string `json:"x"`
	TimeZone string `json:"time_zone,omitempty"`
	SeriesBy string `json:"series_by,omitempty"`
	RowCount int    `json:"row_count"`
	// Series is in the order of the legends.
	Series []SeriesSummary `json:"series"`
	Notice string          `json:"notice,omitempty"`
}

// SeriesSummary is of all the rows of a series, drawn or not. Its extremes are exact, in the notation
// of read-query; they and the mean are null if it has no value, and the mean also if one is too large for a float.
type SeriesSummary struct {
	Name   string `json:"name"`
	Column string `json:"column"`
	Count  int    `json:"count"`
	// Missing counts NULL, NaN and infinities.
	Missing int             `json:"missing,omitempty"`
	Min     json.RawMessage `json:"min"`
	MinAt   json.RawMessage `json:"min_at,omitempty"`
	Max     json.RawMessage `json:"max"`
	MaxAt   json.RawMessage `json:"max_at,omitempty"`
	Mean    *float64        `json:"mean"`
}

// trace is a series while its rows arrive.
type trace struct {
	downsampler
	count, missing int
	// scaledSum is sum divided by maxRows, which stays finite where sum does not.
	sum, scaledSum float64
	low, high      reading
	// zoomed has the points near the request's window, if it has one.
	zoomed downsampler
	// pointTexts has the text of the rows whose points are still kept.
	pointTexts map[Point]pointText
}

// reading is a point with its row's own text, which a float may round.
type reading struct {
	Point
	xWire, yWire []byte
}

func (r *reading) set(to reading) {
	r.Point, r.xWire, r.yWire = to.Point, append(r.xWire[:0], to.xWire...), append(r.yWire[:0], to.yWire...)
}

// isMoreExtreme reports whether r lies further than other in a direction, -1 or 1, or as far and earlier.
func (r *reading) isMoreExtreme(other *reading, direction int) bool {
	order := cmp.Compare(r.Y, other.Y)
	if order == 0 && !bytes.Equal(r.yWire, other.yWire) { // a float64 cannot tell them apart
		order = decimal.Compare(r.yWire, other.yWire)
	}
	return order == direction || order == 0 && r.X < other.X
}

func (t *trace) observe(r reading, window *Range) {
	point := r.Point
	if math.IsInf(point.Y, 0) {
		point.Y = math.NaN()
	}
	t.add(point)
	if window != nil && window.isNear(point.X) {
		t.zoomed.add(point)
	}
	if math.IsNaN(r.Y) {
		t.missing++
		return
	}
	if t.count == 0 || r.isMoreExtreme(&t.low, -1) {
		t.low.set(r)
	}
	if t.count == 0 || r.isMoreExtreme(&t.high, 1) {
		t.high.set(r)
	}
	t.count++
	t.sum, t.scaledSum = t.sum+r.Y, t.scaledSum+r.Y/maxRows
}

func (t *trace) magnitude() float64 { return max(math.Abs(t.low.Y), math.Abs(t.high.Y)) }

// exceedsFloats reports whether a decimal of the series is too large to draw or to average.
func (t *trace) exceedsFloats() bool { return math.IsInf(t.magnitude(), 0) }

func (t *trace) mean() *float64 {
	if t.exceedsFloats() {
		return nil
	}
	mean := t.sum / float64(t.count)
	if math.IsInf(mean, 0) {
		mean = t.scaledSum / float64(t.count) * maxRows
	}
	const reliableDigits = 10 // of a sum of a million floats
	return new(min(max(result.RoundToDigits(mean, reliableDigits), t.low.Y), t.high.Y))
}

// exactJSON cuts only a decimal of hundreds of digits, and marks the cut.
func exactJSON(column result.Column, wire []byte) json.RawMessage {
	return result.AppendCutValue(nil, column, wire, maxLabelBytes)
}

func (b *Builder) summarize(t *trace, name string, column int) SeriesSummary {
	s := SeriesSummary{Name: name, Column: b.roles.names[column], Count: t.count, Missing: t.missing}
	if t.count == 0 {
		return s
	}
	encode := func(e reading) (y, x json.RawMessage) {
		switch y = exactJSON(b.valueColumn(column), e.yWire); {
		case b.roles.x == none:
			return y, strconv.AppendInt(nil, int64(e.X), 10)
		case b.scale == Labels:
			return y, result.AppendString(nil, b.labels.names[int(e.X)])
		}
		return y, exactJSON(b.columns[b.roles.x], e.xWire)
	}
	s.Min, s.MinAt = encode(t.low)
	s.Max, s.MaxAt = encode(t.high)
	s.Mean = t.mean()
	return s
}
