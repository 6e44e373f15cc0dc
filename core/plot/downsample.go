package plot

import (
	"cmp"
	"math"
	"slices"
)

// bucketCount is a power of two. At least half of the buckets span the data, which is over one a pixel.
const bucketCount = 4096

// bucket keeps the four points that decide how a line crosses one column of pixels.
type bucket struct {
	first, last, low, high Point
	used                   bool
	// values is 0 in a used bucket whose rows were all NULL. Only first.X is set then.
	values int32
}

// downsampler puts points into buckets of one width, and doubles the width when the points outgrow
// them. Buckets start at multiples of the width, so they merge exactly whatever the order of the rows.
type downsampler struct {
	buckets *[bucketCount]bucket
	width   float64
	span    Range
	// repeats says that two values were seen at one x.
	repeats bool
	// steps says that a value is a state, which holds until the next.
	steps bool
}

// add takes a point; a Y of NaN is a row without a value.
func (d *downsampler) add(p Point) {
	if d.buckets == nil {
		d.buckets, d.span, d.width = new([bucketCount]bucket), Range{p.X, p.X}, finestWidthAt(p.X)
	}
	if p.X < d.span.Low || p.X > d.span.High {
		d.span = d.span.With(p.X)
		d.widen()
	}
	b := d.at(p.X)
	if math.IsNaN(p.Y) {
		b.merge(&bucket{first: p, used: true})
		return
	}
	d.repeats = d.repeats || b.values > 0 && (p.X == b.first.X || p.X == b.last.X)
	b.merge(&bucket{p, p, p, p, true, 1})
}

// finestWidthAt is the distance between neighbouring floats at x, but well above zero.
func finestWidthAt(x float64) float64 {
	const mantissaBits, leastExponent = 53, -1000
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, max(exponent-mantissaBits, leastExponent))
}

func (d *downsampler) key(x float64) float64 { return math.Floor(x / d.width) }

func (d *downsampler) at(x float64) *bucket { return &d.buckets[int64(d.key(x))&(bucketCount-1)] }

func (d *downsampler) widen() {
	before := d.width
	for d.key(d.span.High)-d.key(d.span.Low) >= bucketCount {
		d.width *= 2
	}
	if d.width == before {
		return
	}
	narrow := d.buckets
	d.buckets = new([bucketCount]bucket)
	for i := range narrow {
		if b := &narrow[i]; b.used {
			d.at(b.first.X).merge(b)
		}
	}
}

func (b *bucket) merge(other *bucket) {
	if b.values == 0 {
		*b = *other
		return
	}
	if other.values == 0 {
		return
	}
	b.values += other.values
	if other.first.X < b.first.X {
		b.first = other.first
	}
	if other.last.X >= b.last.X {
		b.last = other.last
	}
	if other.low.Y < b.low.Y || other.low.Y == b.low.Y && other.low.X < b.low.X {
		b.low = other.low
	}
	if other.high.Y > b.high.Y || other.high.Y == b.high.Y && other.high.X < b.high.X {
		b.high = other.high
	}
}

// runs gives the points in order, broken at rows without a value and, if timed, where rows are missing.
func (d *downsampler) runs(timed bool) [][]Point {
	var filled []bucket
	var afterNull []bool
	null := false
	for i := 0; d.buckets != nil && i < bucketCount; i++ {
		switch b := d.buckets[(int64(d.key(d.span.Low))+int64(i))&(bucketCount-1)]; {
		case b.values > 0:
			filled, afterNull, null = append(filled, b), append(afterNull, null), false
		case b.used:
			null = true
		}
	}
	gaps := gapsBefore(filled, d.width, d.steps)
	var runs [][]Point
	for i, b := range filled {
		if i == 0 || afterNull[i] || timed && gaps[i] {
			runs = append(runs, nil)
		}
		points := []Point{b.first, b.low, b.high, b.last}
		slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
		runs[len(runs)-1] = append(runs[len(runs)-1], slices.Compact(points)...)
	}
	return runs
}
