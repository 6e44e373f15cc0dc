package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltext"
)

// A column of states with more or longer values than this holds something else.
const maxStates, maxStateBytes = 1000, 200

// rowsSQL gives the device, the time and the values, in no order: KWDB sorts slowly, and runs out of memory.
// Aggregated, a value comes as the least, the greatest and the mean, and the time is that of the first reading.
func (f *Fleet) rowsSQL(first scope.Instant, filter string) string {
	keys, source := quoted(f.Devices), f.from(f.between(first, f.last), filter)
	if f.Bucket == 0 {
		return "SELECT " + commas(keys, []string{f.TimeSQL()}, quoted(f.request.Columns)) + source
	}
	outputs := []string{"min(" + f.TimeSQL() + ")"}
	for _, name := range quoted(f.request.Columns) {
		outputs = append(outputs, fmt.Sprintf("min(%[1]s), max(%[1]s), avg(%[1]s)", name))
	}
	bucket := fmt.Sprintf("floor(date_part('epoch', %s) / %.0f)", f.TimeSQL(), f.Bucket.Seconds())
	if f.Table.Dialect == sqltext.KWDB {
		bucket = fmt.Sprintf("time_bucket(%s, '%.0fs')", f.TimeSQL(), f.Bucket.Seconds())
	}
	return "SELECT " + commas(keys, outputs) + source + groupBy(append(keys, bucket))
}

// collector is a sink that hands each row of rowsSQL to its device.
type collector struct {
	fleet   *Fleet
	devices []*readings.Device
	// mostRows bounds the room that is made for a device.
	mostRows int
	// states has an entry for each column. The queries of a batch share it.
	states []states

	columns []result.Column
	series  []*readings.Series
	byKey   map[string]*readings.Series
	cells   result.CellReader
	key     []byte
	hasRows bool
	err     error
}

// states numbers the values of a column that is read as labels.
type states struct {
	labels  []string
	numbers map[string]float64
}

func (c *collector) Begin(columns []result.Column) {
	if c.columns = columns; c.series != nil && !c.hasRows {
		return
	}
	c.hasRows, c.series, c.byKey = false, nil, make(map[string]*readings.Series, len(c.devices))
	for _, d := range c.devices {
		rows := min(c.fleet.rowsOf(d), c.mostRows)
		s := &readings.Series{Device: d, Times: make([]int64, 0, rows), Columns: make([]readings.Column, len(c.states))}
		for i := range s.Columns {
			s.Columns[i].Values = make([]float64, 0, rows)
		}
		c.series, c.byKey[string(result.AppendKey(nil, d.Key))] = append(c.series, s), s
	}
}

func (c *collector) Add(row [][]byte) bool {
	next := len(c.fleet.Devices)
	s := c.seriesOf(row[:next])
	at, ok := c.cells.Time(c.columns[next], row[next])
	if s == nil || !ok { // a device can appear after the list is made
		return true
	}
	s.Times, c.hasRows = append(s.Times, at.UnixNano()), true
	number := func() float64 { next++; return c.cells.Number(c.columns[next], row[next]) }
	for i := range s.Columns {
		column := &s.Columns[i]
		switch {
		case c.fleet.request.AsStates:
			column.Values = append(column.Values, c.state(i, c.columns[next+1+i], row[next+1+i]))
		case c.fleet.Bucket > 0:
			column.Lows = append(column.Lows, number())
			column.Highs = append(column.Highs, number())
			fallthrough
		default:
			column.Values = append(column.Values, number())
		}
	}
	return c.err == nil
}

func (c *collector) seriesOf(key [][]byte) *readings.Series {
	for i, value := range key {
		if c.columns[i].Binary && value != nil {
			key = slices.Clone(key)
			key[i] = result.AppendText(nil, c.columns[i], value)
		}
	}
	c.key = result.AppendKey(c.key[:0], key)
	return c.byKey[string(c.key)]
}

func (c *collector) state(position int, column result.Column, wire []byte) float64 {
	if wire == nil {
		return math.NaN()
	}
	s := &c.states[position]
	number, isKnown := s.numbers[string(wire)]
	if !isKnown {
		if len(s.labels) == maxStates || len(wire) > maxStateBytes {
			c.err = fmt.Errorf("%s holds no states: it has over %d values, or one of over %d bytes", sqltext.QuoteName(column.Name), maxStates, maxStateBytes)
		}
		if s.numbers == nil {
			s.numbers = map[string]float64{}
		}
		number = float64(len(s.labels))
		s.numbers[string(wire)], s.labels = number, append(s.labels, string(wire))
	}
	return number
}

func (f *Fleet) newCollector(devices []*readings.Device, mostRows int) *collector {
	c := &collector{fleet: f, devices: devices, mostRows: mostRows, states: make([]states, len(f.request.Columns))}
	c.Begin(nil)
	return c
}

// run sends SQL that gives rows as rowsSQL does. Their times stay as the clocks showed them.
func (c *collector) run(ctx context.Context, sql string) error {
	err := c.fleet.Query(ctx, sql, c)
	return cmp.Or(c.err, err)
}

// finish gives the series, with their labels.
func (c *collector) finish() []*readings.Series {
	for _, s := range c.series {
		for i := range s.Columns {
			s.Columns[i].Labels = c.states[i].labels
		}
	}
	return c.series
}
