package readings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltype"
)

const (
	maxQueryDevices, maxQueryNameBytes, maxColumnNameBytes = 10_000, 8 << 20, 200

	useTable = "; give table in place of sql, which takes any number, or aggregate with GROUP BY"
)

// Choice is the arguments that name a query's columns, as typed. DeviceColumns and By are nil if they were left out.
type Choice struct {
	TimeColumn                 string
	Columns, DeviceColumns, By []string
}

// Query is a sink that gathers the rows of a caller's query by device. Unless they are named, the first time
// column is the time, the text columns name the device, and the other numbers are the values.
type Query struct {
	Choice
	Use scope.Use
	// MaxRows bounds a result with so many columns of values. The rows come in any order, so all are held.
	MaxRows func(columns int) int
	// A row with no time in these years is left out.
	FirstYear, LastYear int

	Gathered
}

// Gathered is what a Query holds of one result.
type Gathered struct {
	// Series are in the order of their first rows, and are yet to be arranged. Their Tags are the columns of By.
	Series                     []*Series
	Time, Device, Tags, Values Part
	// Err says why there can be no report.
	Err error

	byKey                     map[string]*Series
	rows, timeless, nameBytes int
	cells                     result.CellReader
	key                       []byte
}

// Part is the columns of a result that serve one purpose.
type Part struct {
	Columns   []result.Column
	Names     []string
	positions []int
}

// Begin starts a result, in place of any earlier one.
func (q *Query) Begin(columns []result.Column) {
	q.Gathered = Gathered{byKey: map[string]*Series{}}
	names := result.UniqueNames(columns)
	// choose gives the columns that an argument names, each of a type that suits.
	choose := func(argument string, typed []string, suits func(sqltype.Family) bool) (found []int) {
		for _, name := range typed {
			if at := result.FindColumn(names, name); at >= 0 && suits(columns[at].Type().Family) {
				found = lists.AppendNew(found, at)
			} else if q.Err == nil {
				q.Err = fmt.Errorf("%s: the query has no column %.80q of a fitting type; it has %s", argument, name, result.ListColumns(columns))
			}
		}
		return found
	}
	isNoTimestamp := func(f sqltype.Family) bool { return f != sqltype.Timestamp }
	times, values := choose("time_column", scope.OneName(q.TimeColumn), sqltype.Family.IsTime), choose(q.Use.Argument, q.Columns, sqltype.Family.IsNumber)
	device, by := choose("device_columns", q.DeviceColumns, isNoTimestamp), choose("by", q.By, isNoTimestamp)
	for i, column := range columns {
		switch family := column.Type().Family; {
		case family.IsTime():
			times = append(times, i)
		case family.IsNumber() && len(q.Columns) == 0 && !slices.Contains(device, i) && !slices.Contains(by, i):
			values = append(values, i)
		case !family.IsNumber() && family != sqltype.Boolean && q.DeviceColumns == nil:
			device = append(device, i)
		}
	}
	if len(times) == 0 {
		q.Err = cmp.Or(q.Err, fmt.Errorf("the query has no timestamp or date among %s; select one", result.ListColumns(columns)))
	} else if len(values) == 0 {
		q.Err = cmp.Or(q.Err, fmt.Errorf("there is no numeric column to %s among %s; select one, or cast with ::FLOAT8", q.Use.Verb, result.ListColumns(columns)))
	}
	q.Err = cmp.Or(q.Err, q.Use.CheckCount(len(values)))
	part := func(at []int) Part {
		return Part{lists.Pick(columns, at), lists.Map(at, func(i int) string { return result.Cut(names[i], maxColumnNameBytes) }), at}
	}
	q.Time, q.Device, q.Tags, q.Values = part(lists.First(times, 1)), part(lists.AppendNew(device, by...)), part(by), part(values)
}

// Add takes a row, and asks for no more once there can be no report.
func (q *Query) Add(row [][]byte) bool {
	if q.rows++; q.Err == nil && q.rows > q.MaxRows(len(q.Values.Columns)) {
		q.Err = fmt.Errorf("the query gives over %d rows, the most for its columns%s", q.rows-1, useTable)
	}
	if q.Err != nil {
		return false
	}
	at, ok := q.cells.Time(q.Time.Columns[0], row[q.Time.positions[0]])
	if year := at.Year(); !ok || year < q.FirstYear || year > q.LastYear {
		q.timeless++
		return true
	}
	s := q.seriesOf(row)
	s.Times = append(s.Times, at.UnixNano())
	for n, i := range q.Values.positions {
		s.Columns[n].Values = append(s.Columns[n].Values, q.cells.Number(q.Values.Columns[n], row[i]))
	}
	return q.Err == nil
}

func (q *Query) seriesOf(row [][]byte) *Series {
	q.key = q.key[:0]
	for _, i := range q.Device.positions {
		q.key = result.AppendKey(q.key, row[i:i+1])
	}
	s := q.byKey[string(q.key)]
	if s == nil {
		d := &Device{Name: scope.Device(q.Device.Names, q.Device.Columns, lists.Pick(row, q.Device.positions)), Tags: lists.Map(lists.Pick(row, q.Tags.positions), bytes.Clone)}
		s = &Series{Device: d, Columns: make([]Column, len(q.Values.Columns))}
		q.byKey[string(q.key)], q.Series = s, append(q.Series, s)
		if q.nameBytes += max(len(q.key), len(d.Name)); len(q.Series) > maxQueryDevices || q.nameBytes > maxQueryNameBytes {
			q.Err = errors.New("the query has over 10,000 devices, or over 8 MiB of their names" + useTable)
		}
	}
	return s
}

// Zoned reports that the times came with an offset.
func (q *Query) Zoned() bool { return q.Time.Columns[0].Type().Zoned }

// Notice tells of the rows that were left out, or is "".
func (q *Query) Notice() string {
	if q.timeless == 0 {
		return ""
	}
	return fmt.Sprintf("%d rows have no time between %d and %d, and were left out.", q.timeless, q.FirstYear, q.LastYear)
}
