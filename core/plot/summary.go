package plot

import (
	"encoding/json"
	"math"
	"strconv"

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
// of read-query; they and the mean are null if it has no value.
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
	sum            float64
	low, high      extreme
}

// extreme keeps its row's own text, which a float may round.
type extreme struct {
	Point
	xWire, yWire []byte
}

func (e *extreme) set(p Point, xWire, yWire []byte) {
	e.Point, e.xWire, e.yWire = p, append(e.xWire[:0], xWire...), append(e.yWire[:0], yWire...)
}

func (t *trace) observe(p Point, xWire, yWire []byte) {
	if !drawable(p.Y) {
		t.missing++
		t.add(Point{p.X, math.NaN()})
		return
	}
	if t.count == 0 || p.Y < t.low.Y || p.Y == t.low.Y && p.X < t.low.X {
		t.low.set(p, xWire, yWire)
	}
	if t.count == 0 || p.Y > t.high.Y || p.Y == t.high.Y && p.X < t.high.X {
		t.high.set(p, xWire, yWire)
	}
	t.count++
	t.sum += p.Y
	t.add(p)
}

func (t *trace) magnitude() float64 { return max(math.Abs(t.low.Y), math.Abs(t.high.Y)) }

// exact cuts only a decimal of hundreds of digits, and marks the cut.
func exact(column result.Column, wire []byte) json.RawMessage {
	if text := result.AppendText(nil, column, wire); len(text) > maxLabelBytes {
		return result.AppendString(nil, result.Cut(string(text), maxLabelBytes))
	}
	return result.AppendValue(nil, column, wire)
}

func (b *Builder) summarize(t *trace, name string, column int) SeriesSummary {
	s := SeriesSummary{Name: name, Column: b.roles.names[column], Count: t.count, Missing: t.missing}
	if t.count == 0 {
		return s
	}
	encode := func(e extreme) (y, x json.RawMessage) {
		switch y = exact(b.columns[column], e.yWire); {
		case b.roles.x == none:
			return y, strconv.AppendInt(nil, int64(e.X), 10)
		case b.scale == Labels:
			return y, result.AppendString(nil, b.labels.names[int(e.X)])
		}
		return y, exact(b.columns[b.roles.x], e.xWire)
	}
	s.Min, s.MinAt = encode(t.low)
	s.Max, s.MaxAt = encode(t.high)
	// A sum of a million floats is good to about ten digits.
	mean, _ := strconv.ParseFloat(strconv.FormatFloat(t.sum/float64(t.count), 'g', 10, 64), 64)
	s.Mean = new(min(max(mean, t.low.Y), t.high.Y))
	return s
}
