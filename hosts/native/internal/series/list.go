package series

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
)

// The list of devices is held whole, so these bound its memory.
const maxDevices, maxListBytes = 200_000, 16 << 20

var errTooManyDevices = fmt.Errorf("one call takes at most %d devices, with 16 MiB of names; give where to take a part of them", maxDevices)

// deviceList gathers the devices from the answers of one query or several.
type deviceList struct {
	// devices are in the order of their arrival, which is mostly quick to sort. places has the index of each key.
	devices []*readings.Device
	places  map[string]int
	bytes   int
}

// listCounted finds the devices of a relational table, with all that is told of each.
func (f *Fleet) listCounted(ctx context.Context, l *deviceList) error {
	err := f.eachDevice(ctx, f.tags, "count(*)", f.from(f.between(f.first, f.last), f.Condition), func(d *readings.Device) error {
		if d.Rows == 0 {
			return nil
		}
		if l.find(d) != nil {
			return fmt.Errorf("by takes columns that have one value for each device, and %s has several", d.Name)
		}
		return l.add(d)
	})
	if err != nil {
		return err
	}
	// A device with no row in that time gets the tags that it had last.
	return f.eachDevice(ctx, f.tags, f.lastTimeSQL(), f.from(f.earlier(), f.Condition), func(d *readings.Device) error {
		if known := l.find(d); d.Last.IsZero() || known != nil && (known.Rows > 0 || !d.Last.After(known.Last)) {
			return nil
		}
		return l.add(d)
	})
}

// listUncounted finds the devices that a time-series table knows, which KWDB can tell from the tags alone.
func (f *Fleet) listUncounted(ctx context.Context, l *deviceList) error {
	if !f.testsOnlyTags() {
		return f.eachDevice(ctx, f.tags, "count(*)", f.from(f.Condition), func(d *readings.Device) error {
			d.Rows = 0
			return l.add(d)
		})
	}
	return f.eachDevice(ctx, f.tags, "", " FROM "+f.Table.Devices()+where(f.Condition), l.add)
}

// count gives the listed devices of a time-series table their Rows or their Last, up to an index. It drops those
// that have neither, and returns where that index then lies.
func (f *Fleet) count(ctx context.Context, end int) (int, error) {
	for f.counted < end {
		some := f.listed[f.counted:end]
		if len(some) < len(f.listed) {
			some = f.listed[f.counted:f.batchEnd(f.counted, end, math.MaxInt)]
		}
		if err := f.countSome(ctx, some); err != nil {
			return 0, err
		}
		kept := slices.DeleteFunc(some, func(d *readings.Device) bool { return d.Rows == 0 && d.Last.IsZero() })
		f.listed = slices.Delete(f.listed, f.counted+len(kept), f.counted+len(some))
		f.counted, end = f.counted+len(kept), end-(len(some)-len(kept))
	}
	isDense := func(d *readings.Device) bool { return d.Rows > f.request.MaxPoints }
	if f.request.MaxPoints > 0 && f.Bucket == 0 && slices.ContainsFunc(f.listed[:end], isDense) {
		return end, f.chooseBucket(ctx)
	}
	return end, nil
}

// countSome asks for no tag and no second aggregate. KWDB mostly has a count in its statistics, but with either it would read every row.
func (f *Fleet) countSome(ctx context.Context, devices []*readings.Device) error {
	ask := func(aggregate string, conditions ...string) error {
		return f.eachDevice(ctx, nil, aggregate, f.from(conditions...), func(found *readings.Device) error {
			if at, isListed := slices.BinarySearchFunc(devices, found, f.compare); isListed && devices[at].Rows == 0 {
				devices[at].Rows, devices[at].Last = found.Rows, found.Last
			}
			return nil
		})
	}
	filter, err := f.Filter(devices...)
	if err != nil {
		return err
	}
	if err := ask("count(*)", f.between(f.first, f.last), filter); err != nil {
		return err
	}
	// KWDB reads a device's whole past to find its last time, so it is asked only about the devices that are missing.
	missing := slices.DeleteFunc(slices.Clone(devices), func(d *readings.Device) bool { return d.Rows > 0 })
	for some := range slices.Chunk(missing, batchDevices) {
		filters := make([]string, len(f.Devices))
		for i := range filters {
			if filters[i], err = f.oneOf(i, some); err != nil {
				return err
			}
		}
		if err := ask(f.lastTimeSQL(), append(filters, f.earlier(), f.Condition)...); err != nil {
			return err
		}
	}
	return nil
}

// eachDevice gives each device of a source, once for each set of those tags that it has had. An aggregate that is
// a count becomes its Rows, and one that is a time its Last.
func (f *Fleet) eachDevice(ctx context.Context, tags []string, aggregate, source string, take func(*readings.Device) error) error {
	keys := slices.Clone(f.Devices)
	for _, tag := range tags {
		if !slices.Contains(keys, tag) {
			keys = append(keys, tag)
		}
	}
	rows := &result.EachRow{Start: func(columns []result.Column) {
		columns = slices.Clone(columns)
		for i := range columns {
			columns[i].Binary = false // EachRow gives text
		}
		f.keyColumns = columns[:len(f.Devices)]
		for i, tag := range tags {
			f.TagColumns = append(f.TagColumns[:i], columns[slices.Index(keys, tag)])
		}
	}}
	var cells result.CellReader
	rows.Take = func(row [][]byte) (err error) {
		d := &readings.Device{Name: scope.Device(f.Devices, f.keyColumns, row)}
		for _, value := range row[:len(f.Devices)] {
			d.Key = append(d.Key, bytes.Clone(value))
		}
		for _, tag := range tags {
			d.Tags = append(d.Tags, bytes.Clone(row[slices.Index(keys, tag)]))
		}
		switch at := len(keys); {
		case aggregate == "":
		case rows.Columns[at].Type().Family.IsNumber():
			d.Rows, err = strconv.Atoi(string(row[at]))
		default:
			if last, hasRows := cells.Time(rows.Columns[at], row[at]); hasRows {
				d.Last = scope.Instant{Time: last, Zoned: f.From.Zoned}.Moment(f.Location)
			}
		}
		return cmp.Or(err, take(d))
	}
	outputs := quoted(keys)
	if aggregate != "" {
		outputs, source = append(outputs, aggregate), source+groupBy(outputs)
	}
	err := f.Query(ctx, "SELECT "+commas(outputs)+source, rows)
	return cmp.Or(rows.Err, err)
}

func (l *deviceList) find(d *readings.Device) *readings.Device {
	if place, isListed := l.places[string(result.AppendKey(nil, d.Key))]; isListed {
		return l.devices[place]
	}
	return nil
}

func (l *deviceList) add(d *readings.Device) error {
	id := string(result.AppendKey(nil, d.Key))
	if place, isListed := l.places[id]; isListed {
		l.devices[place] = d
	} else {
		l.places[id], l.devices = len(l.devices), append(l.devices, d)
	}
	l.bytes += len(id) + len(d.Name)
	for _, tag := range d.Tags {
		l.bytes += len(tag)
	}
	if len(l.devices) > maxDevices || l.bytes > maxListBytes {
		return errTooManyDevices
	}
	return nil
}
