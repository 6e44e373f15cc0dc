package anomaly

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltype"
)

const (
	// The rows of a query come in any order, so all are held.
	maxQueryRows, maxQueryValues, maxQueryDevices = 1_000_000, 5_000_000, 10_000
	useTable                                      = "; give table in place of sql, which takes any number, or aggregate with GROUP BY"
)

// Query is a sink for the rows of a caller's query. The first time column is the time, numeric columns
// are judged, and a lone text column names the device.
type Query struct {
	request Request
	columns []result.Column
	names   []string
	// The indexes of the columns, by their part.
	time           int
	device, values []int

	byKey         map[string]*device
	devices       []*device
	rows, untimed int
	cells         result.CellReader
	key           []byte
	err           error
}

// NewQuery checks a request.
func NewQuery(r Request) (*Query, error) {
	if strings.TrimSpace(r.Since+r.Until+r.Where+r.Resume) != "" {
		return nil, errors.New("since, until, where and resume go with table; with sql, all its rows are judged, so put them into its WHERE")
	}
	return &Query{request: r}, r.check()
}

// Begin starts a result, in place of any earlier one.
func (q *Query) Begin(columns []result.Column) {
	*q = Query{request: q.request, columns: columns, names: result.UniqueNames(columns), byKey: map[string]*device{}}
	q.err = q.chooseColumns()
}

func (q *Query) chooseColumns() error {
	times, err := q.find("time_column", scope.OneName(q.request.TimeColumn), sqltype.Family.IsTime)
	if err != nil {
		return err
	}
	if len(times) == 0 {
		return fmt.Errorf("the query has no timestamp or date among %s; select one", result.ListColumns(q.columns))
	}
	q.time = times[0]
	if err := q.chooseDevice(); err != nil {
		return err
	}
	if q.values, err = q.find("columns", q.request.Columns, sqltype.Family.IsNumber); err != nil {
		return err
	}
	switch q.values = slices.DeleteFunc(q.values, func(i int) bool { return slices.Contains(q.device, i) }); {
	case len(q.values) == 0:
		return fmt.Errorf("there is no numeric column to judge among %s; select one, or cast with ::FLOAT8", result.ListColumns(q.columns))
	case len(q.values) > maxColumns:
		return errTooManyColumns
	}
	return nil
}

func (q *Query) chooseDevice() (err error) {
	if len(q.request.DeviceColumns) > 0 {
		q.device, err = q.find("device_columns", q.request.DeviceColumns, func(f sqltype.Family) bool { return f != sqltype.Timestamp })
		return err
	}
	texts := scope.SuitableColumns(q.columns, scope.IsLabel)
	if len(texts) > 1 && q.request.DeviceColumns == nil {
		return fmt.Errorf("several of %s could name the device; give device_columns", result.ListColumns(q.columns))
	}
	if len(texts) == 1 {
		q.device = texts
	}
	return nil
}

// find gives the columns that an argument names, or with no names all those of the kinds.
func (q *Query) find(argument string, typed []string, suits func(sqltype.Family) bool) ([]int, error) {
	if len(typed) == 0 {
		return scope.SuitableColumns(q.columns, suits), nil
	}
	return scope.NamedColumns(q.columns, argument, typed, suits)
}

func (q *Query) namesOf(indexes []int) []string {
	return lists.Map(indexes, func(i int) string { return result.Cut(q.names[i], maxNameBytes) })
}

// Add takes a row, and asks for no more once there can be no report.
func (q *Query) Add(row [][]byte) bool {
	if q.rows++; q.err == nil && (q.rows > maxQueryRows || q.rows*len(q.values) > maxQueryValues) {
		q.err = errors.New("the query gives over 1,000,000 rows or 5,000,000 values" + useTable)
	}
	if q.err != nil {
		return false
	}
	at, ok := q.cells.Time(q.columns[q.time], row[q.time])
	if !ok {
		q.untimed++
		return true
	}
	d := q.deviceOf(row)
	d.addTime(at)
	for n, i := range q.values {
		d.columns[n].Values = append(d.columns[n].Values, q.cells.Number(q.columns[i], row[i]))
	}
	return q.err == nil
}

func (q *Query) deviceOf(row [][]byte) *device {
	q.key = q.key[:0]
	for _, i := range q.device {
		q.key = appendKey(q.key, row[i])
	}
	d := q.byKey[string(q.key)]
	if d == nil {
		d = &device{name: scope.Device(q.namesOf(q.device), pick(q.columns, q.device), pick(row, q.device)), columns: make([]readings.Column, len(q.values))}
		q.byKey[string(q.key)], q.devices = d, append(q.devices, d)
		if len(q.devices) > maxQueryDevices || len(q.key) > maxKeyBytes {
			q.err = errors.New("the query has over 10,000 devices, or a device's name is over 4,000 bytes" + useTable)
		}
	}
	return d
}

const maxKeyBytes = 4000

// appendKey ends a value with a byte that no text holds, and marks NULL with another.
func appendKey(key, value []byte) []byte {
	if value == nil {
		return append(key, 0xff, 0)
	}
	return append(append(key, value...), 0)
}

// Report judges the rows. zone is the connection's.
func (q *Query) Report(zone *time.Location) (*Report, error) {
	if q.err != nil {
		return nil, q.err
	}
	zoned := q.columns[q.time].Type().Zoned
	if !zoned { // such times are held as UTC
		zone = time.UTC
	}
	s := newSearch(q.request, q.namesOf(q.values), zone, zoned, len(q.devices))
	s.report.TimeColumn, s.report.DeviceColumns = q.namesOf([]int{q.time})[0], q.namesOf(q.device)
	byName := map[string]*device{}
	for _, d := range q.devices {
		d.sortByTime()
		if err := s.add(d); err != nil {
			return nil, fmt.Errorf("there are over %d anomalies; narrow the query", maxFindings)
		}
		byName[string(d.name)] = d
	}
	if q.untimed > 0 {
		s.report.Note(fmt.Sprintf("%d rows have no time, and were left out.", q.untimed))
	}
	if len(q.devices) == 0 {
		s.report.Note("Nothing was judged: the query gave no rows.")
	}
	listed := s.worst()
	err := s.draw(listed, func(f finding) (*device, error) { return byName[string(f.device)], nil })
	return s.finish(listed), err
}
