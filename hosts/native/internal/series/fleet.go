package series

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltext"
)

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

// countedAtOnce is the most devices that are always counted before any is read, which takes KWDB under 0.1 s.
const countedAtOnce = 2000

// Fleet is the devices of a source, ready to be read.
type Fleet struct {
	*Source
	// TagColumns describes each device's Tags.
	TagColumns []result.Column
	// Bucket is the time over which the database aggregates, or 0.
	Bucket time.Duration
	// Prepare, if a caller sets it, gets each batch of series before Read has them visited one by one.
	Prepare func([]*readings.Series)

	request     Request
	tags        []string
	keyColumns  []result.Column
	first, last scope.Instant
	// listed is every device, in the order of their keys. This call begins at the index start. From the index
	// counted on, it is not yet known which have a row.
	listed         []*readings.Device
	start, counted int
	// batchCells bounds the times and values in one batch of devices, and partCells those in one part of a device.
	batchCells, partCells int
}

// List finds the devices that have a row up to the end of the time that is read. If the tags tell them apart, an
// answer holds only so many, and a large time-series fleet is counted only as far as it is read.
func (s *Source) List(ctx context.Context, r Request) (*Fleet, error) {
	f := &Fleet{Source: s, request: r, first: s.From.Moved(-r.Before), last: s.To.Moved(r.After), batchCells: scannedBatchCells, partCells: scannedBatchCells}
	if s.isKeyed() {
		f.batchCells = keyedBatchCells
	}
	if err := f.chooseTags(); err != nil {
		return nil, err
	}
	isTimeSeries, fill := f.Table.Type == schema.TimeSeries, f.listCounted
	if isTimeSeries {
		fill = f.listUncounted
	}
	list := &deviceList{places: map[string]int{}}
	if err := fill(ctx, list); err != nil {
		return nil, err
	}
	f.listed = list.devices
	slices.SortFunc(f.listed, f.compare)
	if !isTimeSeries {
		f.counted = len(f.listed)
	}
	if !isTimeSeries || !f.TellsDevicesApart() || len(f.listed) <= s.countedAtOnce {
		if _, err := f.count(ctx, len(f.listed)); err != nil {
			return nil, err
		}
	}
	if s.mark.Key != nil {
		f.start, _ = slices.BinarySearchFunc(f.listed, &readings.Device{Key: s.mark.Key}, f.compare)
		f.counted = max(f.counted, f.start)
	}
	return f, nil
}

func (f *Fleet) compare(a, b *readings.Device) int {
	return result.CompareRows(f.keyColumns, a.Key, b.Key)
}

func (f *Fleet) chooseBucket(ctx context.Context) error {
	var rows result.Rows
	if err := f.Query(ctx, "SELECT "+f.firstTimeSQL()+", "+f.lastTimeSQL()+f.from(f.between(f.first, f.last), f.Condition), &rows); err != nil {
		return err
	}
	if len(rows.First()) != 2 {
		return errors.New("the readings were deleted while they were being read")
	}
	earliest, latest, err := scope.ParseEnds(rows.First())
	f.Bucket = bucketFor(latest.Sub(earliest.Time), f.request.MaxPoints)
	return err
}

// earlier is the time before that which is read.
func (f *Fleet) earlier() string { return f.Past("<", f.first) }

// All is every device, also those that other calls read.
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
