package series

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/scope"
)

// The list of devices is held whole, so these bound its memory.
const maxDevices, maxListBytes = 200_000, 16 << 20

var errTooManyDevices = fmt.Errorf("one call takes at most %d devices, with 16 MiB of names; give where to take a part of them", maxDevices)

// deviceList gathers the devices from the answers of several queries. KWDB mostly has a count in its
// statistics, but any other aggregate beside it would have every row read.
type deviceList struct {
	fleet *Fleet
	byKey map[string]*readings.Device
	bytes int
}

// addReporting adds the devices with rows in the time that is read.
func (l *deviceList) addReporting(ctx context.Context) error {
	f := l.fleet
	return l.each(ctx, "count(*)", []string{f.between(f.first, f.last)}, func(d *readings.Device, _ result.Column, count []byte) (err error) {
		if d.Rows, err = strconv.Atoi(string(count)); err != nil || d.Rows == 0 {
			return err
		}
		if l.find(d) != nil {
			return fmt.Errorf("by takes columns that have one value for each device, and %s has several", d.Name)
		}
		return l.add(d)
	})
}

// addSilent adds the other devices that have rows before that time.
func (l *deviceList) addSilent(ctx context.Context) error {
	f := l.fleet
	if f.Table.Type != schema.TimeSeries {
		return l.addEarlier(ctx)
	}
	// KWDB reads a device's whole past to find its last time, so it is asked only about the devices that are missing.
	var missing []*readings.Device
	err := l.each(ctx, "count(*)", nil, func(d *readings.Device, _ result.Column, _ []byte) error {
		if l.find(d) == nil {
			missing = append(missing, d)
		}
		if len(missing) > maxDevices {
			return errTooManyDevices
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(missing, f.compare)
	for some := range slices.Chunk(missing, batchDevices) {
		filters := make([]string, len(f.Devices))
		for i := range filters {
			if filters[i], err = f.oneOf(i, some); err != nil {
				return err
			}
		}
		if err := l.addEarlier(ctx, filters...); err != nil {
			return err
		}
	}
	return nil
}

// addEarlier gives each device that it adds the tags that it had last.
func (l *deviceList) addEarlier(ctx context.Context, filters ...string) error {
	f := l.fleet
	var cells result.CellReader
	return l.each(ctx, f.lastTimeSQL(), append(filters, f.earlier()), func(d *readings.Device, column result.Column, wire []byte) error {
		last, hasRows := cells.Time(column, wire)
		d.Last = scope.Instant{Time: last, Zoned: f.From.Zoned}.Moment(f.Location)
		if known := l.find(d); !hasRows || known != nil && (known.Rows > 0 || !d.Last.After(known.Last)) {
			return nil
		}
		return l.add(d)
	})
}

// each gives an aggregate for each device, or for each set of tags that it has had.
func (l *deviceList) each(ctx context.Context, aggregate string, conditions []string, take func(*readings.Device, result.Column, []byte) error) error {
	f := l.fleet
	keys := slices.Clone(f.Devices)
	for _, tag := range f.tags {
		if !slices.Contains(keys, tag) {
			keys = append(keys, tag)
		}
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
	rows.Take = func(row [][]byte) error {
		d := &readings.Device{Name: scope.Device(f.Devices, f.keyColumns, row)}
		for _, value := range row[:len(f.Devices)] {
			d.Key = append(d.Key, bytes.Clone(value))
		}
		for _, tag := range f.tags {
			d.Tags = append(d.Tags, bytes.Clone(row[slices.Index(keys, tag)]))
		}
		return take(d, rows.Columns[len(keys)], row[len(keys)])
	}
	err := f.Query(ctx, "SELECT "+commas(quoted(keys), []string{aggregate})+f.from(slices.Concat(conditions, []string{f.Condition})...)+groupBy(quoted(keys)), nil, rows)
	return cmp.Or(rows.Err, err)
}

func (l *deviceList) find(d *readings.Device) *readings.Device {
	return l.byKey[string(result.AppendKey(nil, d.Key))]
}

func (l *deviceList) add(d *readings.Device) error {
	id := string(result.AppendKey(nil, d.Key))
	l.byKey[id], l.bytes = d, l.bytes+len(id)+len(d.Name)
	for _, tag := range d.Tags {
		l.bytes += len(tag)
	}
	if len(l.byKey) > maxDevices || l.bytes > maxListBytes {
		return errTooManyDevices
	}
	return nil
}
