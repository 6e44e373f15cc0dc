package plot

import (
	"errors"
	"fmt"
	"math"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
)

var errTooManyRows = errors.New("the query gives over 1,000,000 rows, the most that a chart takes; " +
	"narrow the time range, or aggregate with time_bucket() (date_trunc() on PostgreSQL) and GROUP BY")

// Request is what the caller chose. All of it is optional.
type Request struct {
	SeriesBy, Title string
	Kind            Kind
	// X names the column of the x axis.
	X string
	// Window keeps the series to the rows in and near it. The summary and the panels are still those of all rows.
	Window *Range
	// ForView keeps the rows' own text, for the chart's View.
	ForView bool
}

// Builder is a sink of rows that ends in a Chart.
type Builder struct {
	request Request
	columns []result.Column
	roles   roles
	scale   Scale
	kind    Kind

	labels, groups dictionary
	// traces has, for each group, a trace for each value column.
	traces [][]trace
	span   Range
	// held has the rows so far, while the roles have an otherX.
	held [][][]byte
	// rowsWithoutX counts the rows that have no x.
	rows, rowsWithoutX int
	cells              result.CellReader
	err                error
}

// NewBuilder starts a chart.
func NewBuilder(request Request) *Builder { return &Builder{request: request} }

// Begin starts a result, in place of any earlier one.
func (b *Builder) Begin(columns []result.Column) {
	*b = Builder{request: b.request, columns: withCutNames(columns), kind: b.request.Kind, span: emptyRange}
	b.roles, b.err = chooseRoles(columns, b.request)
	if b.roles.x != none {
		b.scale = scaleOf(columns[b.roles.x])
	}
	if b.kind == "" {
		b.kind = Line
		if b.scale == Labels {
			b.kind = Bar
		}
	}
}

// Add takes a row, and asks for no more once there can be no chart.
func (b *Builder) Add(row [][]byte) bool {
	if b.err == nil {
		b.err = b.add(row)
	}
	if b.err == nil && b.roles.otherX != none {
		b.err = b.reconsiderX(row)
	}
	return b.err == nil
}

func (b *Builder) add(row [][]byte) error {
	if b.rows++; b.rows > maxRows {
		return errTooManyRows
	}
	x, xWire, err := b.xOf(row)
	if err != nil {
		return err
	}
	if !isDrawable(x) {
		b.rowsWithoutX++
		return nil
	}
	traces, err := b.tracesOf(row)
	if err != nil {
		return err
	}
	b.span = b.span.With(x)
	for i, column := range b.roles.values {
		described, wire := b.columns[column], row[column]
		if traces[i].steps {
			described, wire = stateColumn, stateWire(described, wire)
		}
		r := reading{Point{x, b.cells.Number(described, wire)}, xWire, wire}
		traces[i].observe(r, b.request.Window)
		if b.request.ForView {
			b.rememberText(&traces[i], r, column)
		}
	}
	return nil
}

// xOf gives a row's x, or NaN.
func (b *Builder) xOf(row [][]byte) (x float64, wire []byte, err error) {
	if b.roles.x == none {
		return float64(b.rows), nil, nil
	}
	column, wire := b.columns[b.roles.x], row[b.roles.x]
	switch b.scale {
	case Numbers:
		return b.cells.Number(column, wire), wire, nil
	case Times, Dates:
		return b.seconds(column, wire), wire, nil
	case Labels:
	}
	index, err := b.labels.index(column, wire)
	if b.kind == Bar && index >= maxBarLabels || index >= maxLineLabels {
		err = fmt.Errorf("too many labels: a text column such as %q may have %d values as bars, and %d with kind line; "+
			"keep the largest with ORDER BY and LIMIT, or select a time column", column.Name, maxBarLabels, maxLineLabels)
	}
	return float64(index), wire, err
}

func (b *Builder) tracesOf(row [][]byte) (traces []trace, err error) {
	index := 0
	if group := b.roles.group; group != none {
		if index, err = b.groups.index(b.columns[group], row[group]); err != nil {
			return nil, err
		}
	}
	if index == len(b.traces) {
		if most := min(MaxSeries, maxTotalSeries/len(b.roles.values)); index >= most {
			return nil, fmt.Errorf("too many series: %q has over %d values; pick some with WHERE, "+
				"aggregate over it, or choose a coarser series_by", b.roles.names[b.roles.group], most)
		}
		b.traces = append(b.traces, lists.Map(b.roles.values, func(column int) trace {
			line := downsampler{steps: isBool(b.columns[column])}
			return trace{downsampler: line, zoomed: line}
		}))
	}
	return b.traces[index], nil
}

// seconds is NaN for a value that is no time.
func (b *Builder) seconds(column result.Column, wire []byte) float64 {
	t, ok := b.cells.Time(column, wire)
	if !ok {
		return math.NaN()
	}
	return float64(t.Unix()) + float64(t.Nanosecond())/1e9
}

// dictionary numbers a column's values in order of appearance.
type dictionary struct {
	// indexes has a value under its wire form, and NULL under a byte that no text holds.
	indexes map[string]int
	names   []string
}

var nullKey = []byte{0xff}

func (d *dictionary) index(column result.Column, wire []byte) (int, error) {
	key := wire
	if wire == nil {
		key = nullKey
	}
	if index, ok := d.indexes[string(key)]; ok {
		return index, nil
	}
	if len(wire) > maxLabelBytes {
		return 0, fmt.Errorf("a value of %q is over %d bytes, too long for a label; shorten it with substring(), or leave the column out",
			column.Name, maxLabelBytes)
	}
	name, _ := result.CutText(column, wire, maxLabelBytes)
	if wire == nil {
		name = "(null)"
	} else if name == "" {
		name = "(empty)"
	}
	if d.indexes == nil {
		d.indexes = map[string]int{}
	}
	d.indexes[string(key)], d.names = len(d.names), append(d.names, name)
	return len(d.names) - 1, nil
}
