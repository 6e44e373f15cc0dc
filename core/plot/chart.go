// Package plot reduces rows, in any order and in bounded memory, to what a chart shows.
package plot

import (
	"math"
	"slices"
	"time"
)

// Limits of one chart.
const (
	maxRows = 1_000_000
	// MaxSeries is how many series can be told apart in one panel, and how many panels there may be.
	MaxSeries = 12
	// maxTotalSeries is for all panels together.
	maxTotalSeries = 36
	// maxBarLabels and maxLineLabels bound the values of a text x column.
	maxBarLabels  = 50
	maxLineLabels = 1000

	maxLabelBytes = 500
	maxNameBytes  = 200
	// maxEchoBytes bounds an argument that an error repeats, and maxListBytes the names in a notice.
	maxEchoBytes, maxListBytes = 100, 300
	// maxMagnitude keeps spans finite. A panel of larger values is drawn in multiples of it.
	maxMagnitude = 1e300
)

// Kind is how series are drawn.
type Kind string

// The kinds.
const (
	Line Kind = "line"
	Bar  Kind = "bar"
)

// Scale says what an x is.
type Scale uint8

// The scales.
const (
	Numbers Scale = iota
	// Times are Unix seconds.
	Times
	// Dates are the Unix seconds of midnights in UTC.
	Dates
	// Labels are indexes of Axis.Labels.
	Labels
)

func (s Scale) isTime() bool { return s == Times || s == Dates }

// Chart is what to draw: panels that share an x axis.
type Chart struct {
	Title  string
	Kind   Kind
	X      Axis
	Panels []Panel
	zoomed bool
}

// Axis is the x axis.
type Axis struct {
	Name  string
	Scale Scale
	// Zone is nil for dates, and for times that have none.
	Zone   *time.Location
	Labels []string
	Range  Range
}

// Panel is series that share a y axis.
type Panel struct {
	// Name says what is measured, unless the series' own names do.
	Name   string
	Series []Series
	// Band, if it has points, is the range in which the values were expected. Marked is the x that the panel is about.
	Band   []BandPoint
	Marked *Range

	// allPoints is a BandedPanel's series before it was downsampled.
	allPoints []Point
}

// BandPoint is a range of y at one x.
type BandPoint struct{ X, Low, High float64 }

// Series is one line, or one colour of bars.
type Series struct {
	Name string
	// Runs are the stretches between gaps, in order of x.
	Runs [][]Point
	// Steps marks a BOOL, as 0 and 1. Each value holds until the next. Its panel has no other column.
	Steps bool
	// texts is what a hover says of each of the points.
	texts []pointText
}

// Points are those of all the runs.
func (s Series) Points() []Point { return slices.Concat(s.Runs...) }

// Point is a value that a row had.
type Point struct{ X, Y float64 }

// Range is a closed interval.
type Range struct{ Low, High float64 }

var emptyRange = Range{math.Inf(1), math.Inf(-1)}

// With is the range, widened to hold v.
func (r Range) With(v float64) Range { return Range{min(r.Low, v), max(r.High, v)} }

// Share is how far along the range v is, from 0 to 1.
func (r Range) Share(v float64) float64 { return (v - r.Low) / (r.High - r.Low) }

// Values is the range of the panel's y, or 0 to 1 if it has no points.
func (p Panel) Values() Range {
	values := emptyRange
	for _, series := range p.Series {
		for _, point := range series.Points() {
			values = values.With(point.Y)
		}
	}
	for _, point := range p.Band {
		values = values.With(point.Low).With(point.High)
	}
	if values == emptyRange {
		return Range{0, 1}
	}
	return values
}

func isDrawable(v float64) bool { return math.Abs(v) <= maxMagnitude }
