package forecast

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltype"
)

// The rows of a query come in any order, so all are held.
const maxQueryCells, maxQueryDevices, maxQueryNameBytes = 3_000_000, 10_000, 8 << 20

// Query is a sink for the rows of a caller's query. Unless they are named, the first time column is
// the time, the text columns name the device, and the other numbers are forecast.
type Query struct {
	// These are as typed. DeviceColumns and By are nil if they were left out.
	TimeColumn, Column string
	DeviceColumns, By  []string

	queryRows
}

// queryRows is what a Query holds of one result.
type queryRows struct {
	columns []result.Column
	names   []string
	// The indexes of the columns, by their part.
	time               int
	device, by, values []int

	byName                     map[string]*queriedDevice
	cells, nameBytes, timeless int
	reader                     result.CellReader
	err                        error
}

type queriedDevice struct {
	name, group json.RawMessage
	times       []int64 // Unix nanoseconds, as the column shows them
	values      [][]float64
}

// Begin starts a result, in place of any earlier one.
func (q *Query) Begin(columns []result.Column) {
	q.queryRows = queryRows{columns: columns, names: result.UniqueNames(columns), byName: map[string]*queriedDevice{}}
	q.err = q.chooseColumns()
}

func (q *Query) chooseColumns() error {
	isNoTime := func(f sqltype.Family) bool { return !f.IsTime() }
	times, timeErr := scope.NamedColumns(q.columns, "time_column", scope.OneName(q.TimeColumn), sqltype.Family.IsTime)
	values, valueErr := scope.NamedColumns(q.columns, "column", scope.OneName(q.Column), sqltype.Family.IsNumber)
	device, deviceErr := scope.NamedColumns(q.columns, "device_columns", q.DeviceColumns, isNoTime)
	by, byErr := scope.NamedColumns(q.columns, "by", q.By, isNoTime)
	if err := cmp.Or(timeErr, valueErr, deviceErr, byErr); err != nil {
		return err
	}
	if q.DeviceColumns == nil {
		device = scope.SuitableColumns(q.columns, scope.IsLabel)
	}
	q.by, q.device = by, lists.AppendNew(device, by...)
	if q.values = values; values == nil {
		q.values = slices.DeleteFunc(scope.SuitableColumns(q.columns, sqltype.Family.IsNumber), func(i int) bool { return slices.Contains(q.device, i) })
	}
	switch times = append(times, scope.SuitableColumns(q.columns, sqltype.Family.IsTime)...); {
	case len(times) == 0:
		return fmt.Errorf("the query has no timestamp or date among %s; select one", result.ListColumns(q.columns))
	case len(q.values) == 0:
		return fmt.Errorf("there is no numeric column to forecast among %s; select one, or cast with ::FLOAT8", result.ListColumns(q.columns))
	case len(q.values) > maxColumns:
		return errTooManyColumns
	}
	q.time = times[0]
	return nil
}

func pick[T any](list []T, indexes []int) []T {
	return lists.Map(indexes, func(i int) T { return list[i] })
}

// Add takes a row, and asks for no more once there can be no report.
func (q *Query) Add(row [][]byte) bool {
	if q.err != nil {
		return false
	}
	at, ok := q.reader.Time(q.columns[q.time], row[q.time])
	if !ok || at.Year() < 1900 || at.Year() > 2180 { // further apart, two times would overflow their difference
		q.timeless++
		return true
	}
	nameOf := func(indexes []int) json.RawMessage {
		return scope.Device(pick(q.names, indexes), pick(q.columns, indexes), pick(row, indexes))
	}
	name := nameOf(q.device)
	d := q.byName[string(name)]
	if d == nil {
		d = &queriedDevice{name: name, values: make([][]float64, len(q.values))}
		if len(q.by) > 0 {
			d.group = nameOf(q.by)
		}
		q.byName[string(name)], q.nameBytes = d, q.nameBytes+len(name)
	}
	d.times = append(d.times, at.UnixNano())
	for n, i := range q.values {
		d.values[n] = append(d.values[n], q.reader.Number(q.columns[i], row[i]))
	}
	if q.cells += 1 + len(q.values); q.cells > maxQueryCells || len(q.byName) > maxQueryDevices || q.nameBytes > maxQueryNameBytes {
		q.err = errors.New("the query gives over 3,000,000 times and values, or over 10,000 devices; give table in place of sql, or aggregate with GROUP BY")
	}
	return q.err == nil
}

// series puts a device's rows in the order of their true times.
func (d *queriedDevice) series(zone *time.Location, zoned bool) *readings.Series {
	order, times := make([]int, len(d.times)), make([]int64, len(d.times))
	for i, shown := range d.times {
		order[i], times[i] = i, scope.Instant{Time: time.Unix(0, shown).UTC(), Zoned: zoned}.Moment(zone).UnixNano()
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	s := &readings.Series{Device: &readings.Device{Name: d.name}, Times: pick(times, order)}
	for _, values := range d.values {
		s.Columns = append(s.Columns, readings.Column{Values: pick(values, order)})
	}
	d.times, d.values = nil, nil
	return s
}

// Report forecasts what follows the last row. zone is the connection's. If goOn fails, as when time is up, so does the report.
func (q *Query) Report(plan Plan, zone *time.Location, goOn func() error) (*Report, error) {
	if q.err != nil {
		return nil, q.err
	}
	input := Input{TimeColumn: q.names[q.time], Columns: pick(q.names, q.values), Zoned: q.columns[q.time].Type().Zoned}
	var all []*readings.Series
	for _, d := range q.byName {
		s := d.series(zone, input.Zoned)
		first, end := time.Unix(0, s.Times[0]), time.Unix(0, s.Times[len(s.Times)-1]+1).In(zone)
		if len(all) == 0 || first.Before(input.Begin) {
			input.Begin = first
		}
		if len(all) == 0 || end.After(input.End) {
			input.End = end
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b *readings.Series) int {
		return cmp.Or(len(a.Name)-len(b.Name), slices.Compare(a.Name, b.Name)) // 9 comes before 10
	})
	if q.By != nil && len(q.by) < len(q.device) {
		input.Members = lists.Map(all, func(s *readings.Series) *readings.Device { return s.Device })
		input.GroupOf = func(d *readings.Device) json.RawMessage { return q.byName[string(d.Name)].group }
	}
	run := plan.Start(input)
	if q.timeless > 0 {
		run.report.Note(fmt.Sprintf("%d rows have no time between 1900 and 2180, and were left out.", q.timeless))
	}
	for i, s := range all {
		if err := cmp.Or(goOn(), run.Add(s)); errors.Is(err, readings.ErrFull) {
			run.report.Note(fmt.Sprintf("Only %d of %d devices fit into the answer; select the others, or give table in place of sql.", i, len(all)))
			break
		} else if err != nil {
			return nil, err
		}
	}
	return run.Report()
}
