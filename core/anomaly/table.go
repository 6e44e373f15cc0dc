package anomaly

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
)

const (
	defaultSpan = 30 * 24 * time.Hour
	// history is how far before the window readings teach what is normal.
	history = 28 * 24 * time.Hour
)

// Reader runs a query with parameters, and streams its result into a sink.
type Reader func(sql string, params [][]byte, sink result.Sink) error

// tableScan is a search of a table.
type tableScan struct {
	*scope.Scope
	scope.Window
	values []string
	read   Reader
	// bucket is the time over which the database aggregates, or 0.
	bucket time.Duration
}

// InTable judges every device of a table, holding one at a time. zone is the connection's.
func InTable(table *schema.Table, r Request, zone *time.Location, read Reader) (*Report, error) {
	s, err := scope.New(table, scope.Request{Since: r.Since, Until: r.Until, Where: r.Where, TimeColumn: r.TimeColumn, DeviceColumns: r.DeviceColumns})
	if err = cmp.Or(err, r.check()); err != nil {
		return nil, err
	}
	t := &tableScan{Scope: s, read: read}
	if t.values, err = valueColumns(s, r.Columns); err != nil {
		return nil, err
	}
	devices, err := t.survey()
	if err != nil {
		return nil, err
	}
	start := func() *search {
		s := newSearch(r, t.values, zone, t.From.Zoned, devices)
		s.from = t.From.UnixMilli()
		return s
	}
	stream := &deviceStream{scan: t, start: start}
	if err := cmp.Or(read(t.rowsSQL(""), nil, stream), stream.end()); err != nil {
		return nil, err
	}
	return t.report(stream.search)
}

// valueColumns leaves out, unless they are named, the numbers that are no measurements: tags, keys and serial numbers.
func valueColumns(s *scope.Scope, typed []string) (names []string, err error) {
	for _, name := range typed {
		column, err := scope.FindColumn(s.Table, "columns", name)
		if err != nil {
			return nil, err
		}
		if !column.Family().IsNumber() {
			return nil, fmt.Errorf("columns must be numeric, and %s is %s", sqltext.QuoteName(column.Name), column.Type)
		}
		names = lists.AppendNew(names, column.Name)
	}
	for _, c := range s.Table.Columns {
		identifiesRows := c.Tag || isSerial(c) || s.Table.InKey(c) || slices.Contains(s.Devices, c.Name)
		if len(typed) == 0 && c.Family().IsNumber() && !c.Hidden && !identifiesRows {
			names = append(names, c.Name)
		}
	}
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no numeric column to judge; to judge a count or a cast, give sql", s.Table.SQLName())
	case len(names) > maxColumns:
		return nil, errTooManyColumns
	}
	return names, nil
}

func isSerial(c schema.Column) bool {
	isDefault := func(prefix string) bool { return c.Default != nil && strings.HasPrefix(*c.Default, prefix) }
	return c.Generation == "IDENTITY" || isDefault("IDENTITY") || isDefault("nextval(") || isDefault("unique_rowid(")
}

// survey fixes the window, counts the devices, and has the database aggregate if the densest needs it.
func (t *tableScan) survey() (devices int, err error) {
	read := func(sql string, sink result.Sink) error { return t.read(sql, nil, sink) }
	if t.Window, err = t.OpenWindow(defaultSpan, read); err != nil {
		return 0, err
	}
	var counts result.Rows
	if err := read(t.countsSQL(), &counts); err != nil {
		return 0, err
	}
	if len(counts.First()) != 4 {
		return 0, errors.New("the database did not count the rows")
	}
	devices, _ = strconv.Atoi(counts.First()[0]) // NULL, for no rows, is 0
	if mostRows, _ := strconv.Atoi(counts.First()[1]); mostRows > maxPoints {
		first, last, err := scope.ParseEnds(counts.First()[2:])
		if err != nil {
			return 0, err
		}
		t.bucket = bucketFor(last.Sub(first.Time))
	}
	return devices, nil
}

func (t *tableScan) report(s *search) (*Report, error) {
	r := &s.report
	r.Table, r.TimeColumn, r.DeviceColumns, r.Since, r.Until = t.Table.SQLName(), t.Time.Name, t.Devices, t.From.Text, t.To.Text
	t.Explain(r.Note, defaultSpan)
	if r.DeviceCount == 0 {
		r.Note("Nothing was judged: no reading matches in the window. If the data is historical, set since and until to its time.")
	}
	if t.bucket > 0 {
		r.Note("The readings are dense, so they were judged by the mean, least and greatest of each " + timetext.FormatSpan(t.bucket) + ".")
	}
	listed := s.worst()
	for i := range listed {
		if err := t.findExactReading(&listed[i]); err != nil {
			return nil, err
		}
	}
	err := s.draw(listed, t.readDevice)
	return s.finish(listed), err
}

// findExactReading finds the very reading behind a spike or dip in aggregated rows.
func (t *tableScan) findExactReading(f *finding) error {
	isSpikeOrDip := f.kind == detect.Spike || f.kind == detect.Dip
	if t.bucket == 0 || f.isCounter || !isSpikeOrDip {
		return nil
	}
	var extreme result.Rows
	filter, params := t.deviceFilter(f.key)
	if err := t.read(t.extremeSQL(*f, filter), params, &extreme); err != nil || len(extreme.First()) != 2 {
		return err
	}
	at, err := scope.ParseInstant(extreme.First()[0])
	if err != nil {
		return err
	}
	if f.at = at.Time; f.at.After(f.end) {
		f.end = f.at
	}
	f.value, err = strconv.ParseFloat(extreme.First()[1], 64)
	return err
}

func (t *tableScan) readDevice(f finding) (*device, error) {
	filter, params := t.deviceFilter(f.key)
	stream := &deviceStream{scan: t}
	return &stream.current, t.read(t.rowsSQL(filter), params, stream)
}
