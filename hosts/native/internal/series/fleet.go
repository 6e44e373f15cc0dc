package series

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltext"
)

// The list of devices is held whole, so these bound its memory.
const maxDevices, maxListBytes = 200_000, 16 << 20

// Request says what to read of each device.
type Request struct {
	// Columns are the stored names of the values.
	Columns []string
	// AsStates reads the values as labels, and not as numbers.
	AsStates bool
	// Tags are columns, as typed in the argument by, that have one value for each device.
	Tags []string
	// Before and After widen the time that is read, which includes both of its ends.
	Before, After time.Duration
	// Neighbours adds the nearest value beyond each end, however far, for a device that has none between
	// that end and the window. It is for one column, without MaxPoints.
	Neighbours bool
	// MaxPoints has the database aggregate the fleet into buckets if any device has more rows. With 0 every
	// row is read, and a device too large for one batch comes in several parts.
	MaxPoints int
}

// Fleet is the devices of a source, ready to be read.
type Fleet struct {
	*Source
	// Members are in the order of their keys, without those that earlier calls read.
	Members []*readings.Device
	// TagColumns describes each device's Tags.
	TagColumns []result.Column
	// Bucket is the time over which the database aggregates, or 0.
	Bucket time.Duration

	request     Request
	tags        []string
	keyColumns  []result.Column
	first, last scope.Instant
	// listed is every device, and ends with Members.
	listed []*readings.Device
	// hasEarlier holds the devices with rows before the time that is read.
	hasEarlier map[*readings.Device]bool
	// batchCells bounds the times and values in one batch.
	batchCells int
}

// List finds the devices that have a row up to the end of the time that is read.
func (s *Source) List(ctx context.Context, r Request) (*Fleet, error) {
	f := &Fleet{Source: s, request: r, first: s.From.Moved(-r.Before), last: s.To.Moved(r.After), batchCells: batchCells, hasEarlier: map[*readings.Device]bool{}}
	if err := f.chooseTags(); err != nil {
		return nil, err
	}
	list := deviceList{fleet: f, byKey: map[string]*readings.Device{}}
	if err := list.read(ctx, s.between(f.first, f.last), true); err != nil {
		return nil, err
	}
	if err := list.read(ctx, f.earlier(), false); err != nil {
		return nil, err
	}
	for _, d := range list.byKey {
		f.listed = append(f.listed, d)
	}
	slices.SortFunc(f.listed, func(a, b *readings.Device) int { return result.CompareRows(f.keyColumns, a.Key, b.Key) })
	f.Members = f.listed
	if s.resumeKey != nil {
		at, _ := slices.BinarySearchFunc(f.listed, s.resumeKey, func(d *readings.Device, key [][]byte) int { return result.CompareRows(f.keyColumns, d.Key, key) })
		f.Members = f.listed[at:]
	}
	if r.MaxPoints > 0 && list.mostRows > r.MaxPoints {
		f.Bucket = bucketFor(list.latest.Sub(list.earliest), r.MaxPoints)
	}
	return f, nil
}

// earlier is the time before that which is read, without placeholders such as -infinity.
func (f *Fleet) earlier() string {
	bound := f.TimeSQL() + " < " + f.first.Literal()
	if f.Table.Type != schema.TimeSeries {
		bound += fmt.Sprintf(" AND %s >= '%d-01-01'", f.TimeSQL(), scope.FirstYear)
	}
	return bound
}

// All is Members, and before them the devices that earlier calls read.
func (f *Fleet) All() []*readings.Device { return f.listed }

// TellsDevicesApart reports that the tags include every device column.
func (f *Fleet) TellsDevicesApart() bool {
	return !slices.ContainsFunc(f.Devices, func(name string) bool { return !slices.Contains(f.tags, name) })
}

func (f *Fleet) chooseTags() error {
	for _, typed := range f.request.Tags {
		column, err := scope.FindColumn(f.Table, "by", typed)
		if err != nil {
			return err
		}
		if column.Name == f.Time.Name || f.Table.Type == schema.TimeSeries && !column.Tag {
			return fmt.Errorf("by takes tags, which describe a device, and %s is not one", sqltext.QuoteName(column.Name))
		}
		if !slices.Contains(f.tags, column.Name) {
			f.tags = append(f.tags, column.Name)
		}
	}
	return nil
}

// bucketFor is the shortest bucket of which no more than points cover the span. Each divides an hour or
// a day, so that it falls on the same times of day.
func bucketFor(span time.Duration, points int) time.Duration {
	for _, seconds := range []time.Duration{1, 2, 5, 10, 30, 60, 120, 300, 900, 3600, 6 * 3600} {
		if bucket := seconds * time.Second; int(span/bucket) <= points {
			return bucket
		}
	}
	return 24 * time.Hour
}

// deviceList gathers the devices from the answers of several queries.
type deviceList struct {
	fleet            *Fleet
	byKey            map[string]*readings.Device
	bytes, mostRows  int
	earliest, latest time.Time
}

// read adds the devices that have rows within bounds. Only the rows that will be read are counted.
func (l *deviceList) read(ctx context.Context, bounds string, counts bool) error {
	f := l.fleet
	keys := slices.Clone(f.Devices)
	for _, tag := range f.tags {
		if !slices.Contains(keys, tag) {
			keys = append(keys, tag)
		}
	}
	outputs := []string{"max(" + f.TimeSQL() + ")"}
	if counts {
		outputs = append(outputs, "min("+f.TimeSQL()+")", "count(*)")
	}
	rows := &result.EachRow{Start: func(columns []result.Column) {
		columns = slices.Clone(columns)
		for i := range columns {
			columns[i].Binary = false // EachRow gives text
		}
		f.keyColumns, f.TagColumns = columns[:len(f.Devices)], nil
		for _, tag := range f.tags {
			f.TagColumns = append(f.TagColumns, columns[slices.Index(keys, tag)])
		}
	}}
	var cells result.CellReader
	rows.Take = func(row [][]byte) error {
		timeAt := func(i int) (time.Time, bool) {
			at, ok := cells.Time(rows.Columns[i], row[i])
			return scope.Instant{Time: at, Zoned: f.From.Zoned}.Moment(f.Location), ok
		}
		last, hasRows := timeAt(len(keys))
		if !hasRows {
			return nil
		}
		d, err := l.device(keys, row, last, counts)
		if !counts {
			f.hasEarlier[d] = true
		} else if err == nil {
			first, _ := timeAt(len(keys) + 1)
			d.Rows, err = strconv.Atoi(string(row[len(keys)+2]))
			l.count(d, first)
		}
		return err
	}
	sql := "SELECT " + commas(quoted(keys), outputs) + f.from(bounds, f.Condition) + groupBy(quoted(keys))
	err := f.Query(ctx, sql, nil, rows)
	return cmp.Or(rows.Err, err)
}

// device finds or adds the device of a row. A tag that it had before the time that is read does not matter.
func (l *deviceList) device(keys []string, row [][]byte, last time.Time, isRead bool) (*readings.Device, error) {
	f := l.fleet
	key := row[:len(f.Devices)]
	id := string(result.AppendKey(nil, key))
	tags := make([][]byte, len(f.tags))
	for i, tag := range f.tags {
		tags[i] = bytes.Clone(row[slices.Index(keys, tag)])
		l.bytes += len(tags[i])
	}
	d := l.byKey[id]
	switch {
	case d == nil:
		d = &readings.Device{Name: scope.Device(f.Devices, f.keyColumns, key), Tags: tags, Last: last}
		for _, value := range key {
			d.Key = append(d.Key, bytes.Clone(value))
		}
		l.byKey[id], l.bytes = d, l.bytes+len(id)+len(d.Name)
	case isRead && !slices.EqualFunc(d.Tags, tags, isSame):
		return nil, fmt.Errorf("by takes columns that have one value for each device, and %s has several", d.Name)
	case last.After(d.Last):
		d.Tags, d.Last = tags, last
	}
	if len(l.byKey) > maxDevices || l.bytes > maxListBytes {
		return nil, fmt.Errorf("one call takes at most %d devices, with 16 MiB of names; give where to take a part of them", maxDevices)
	}
	return d, nil
}

func (l *deviceList) count(d *readings.Device, first time.Time) {
	if l.mostRows == 0 || first.Before(l.earliest) {
		l.earliest = first
	}
	if d.Last.After(l.latest) {
		l.latest = d.Last
	}
	l.mostRows = max(l.mostRows, d.Rows)
}

func isSame(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }
