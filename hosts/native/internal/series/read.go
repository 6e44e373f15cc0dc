package series

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/scope"
)

// readingShare is the part of the time up to the deadline that reading may take. The rest is for the answer.
const readingShare = 0.85

// batch is the series of some devices, or the failure to read them.
type batch struct {
	series []*readings.Series
	err    error
}

// Read gives each member's series to visit, in order and on the caller's goroutine. If visit returns
// readings.ErrFull, or time runs out after at least one device, that is no error: the progress says what is left.
// Parts that were given of a device that is left must then be dropped.
//
// filled gives the share of the answer that is used, so that few more devices are read than fit. It is nil if all do.
func (f *Fleet) Read(ctx context.Context, visit func(*readings.Series) error, filled func() float64) (readings.Progress, error) {
	reading, stop := withReadingTime(ctx)
	defer stop()
	t := tally{fleet: f, Progress: readings.Progress{DevicesBefore: f.mark.Done}}
	take := func(s *readings.Series) error {
		if t.DevicesDone > 0 && reading.Err() != nil {
			return readings.ErrFull
		}
		t.look(s)
		err := visit(s)
		if err == nil && !s.More {
			t.done(s.Device)
		}
		return err
	}
	cells, known := min(firstBatchCells, f.batchCells), len(f.listed)
	for next := f.start; next < len(f.listed); next = f.start + t.DevicesDone {
		wanted := len(f.listed)
		if filled != nil && f.TellsDevicesApart() {
			dropped := known - len(f.listed) // as many again are counted, so that a long run of devices with no rows takes few queries
			wanted = min(wanted, next+devicesThatFit(t.DevicesDone, filled())+dropped)
		}
		end, err := f.count(reading, wanted)
		if err == nil {
			err = f.readRange(reading, next, end, &cells, take)
		}
		isLate := reading.Err() != nil && ctx.Err() == nil
		switch {
		case err == nil:
		case errors.Is(err, readings.ErrFull), isLate && t.DevicesDone > 0:
			return t.stopped(), nil
		default:
			return t.Progress, err
		}
	}
	return t.Progress, nil
}

// firstDevices are read to learn how much room a device takes.
const firstDevices = 32

// devicesThatFit is about how many more an answer takes, and a few beyond, going by those that it has.
func devicesThatFit(done int, filled float64) int {
	const beyond = 4
	if done == 0 {
		return firstDevices
	}
	return int(min(float64(done)*max(1-filled, 0)/max(filled, 1e-6), maxDevices)) + beyond
}

// readRange reads listed[start:end], each batch while visit has the one before.
func (f *Fleet) readRange(ctx context.Context, start, end int, cells *int, visit func(*readings.Series) error) error {
	ctx, stop := context.WithCancel(ctx)
	batches := make(chan batch)
	go f.readBatches(ctx, start, end, cells, batches)
	defer func() {
		stop()
		for range batches { // so that no query outlives the call
		}
	}()
	for b := range batches {
		for _, s := range b.series {
			s.Arrange(f.Location, f.From.Zoned)
		}
		if f.Prepare != nil {
			f.Prepare(b.series)
		}
		for i := 0; b.err == nil && i < len(b.series); i++ {
			b.err = visit(b.series[i])
		}
		if b.err != nil {
			return b.err
		}
	}
	return nil
}

var errNoTime = errors.New("the query timeout ran out before the first devices were read; narrow since and until, or raise --query-timeout")

func withReadingTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, time.Duration(readingShare*float64(time.Until(deadline))), errNoTime)
}

// readBatches keeps in cells the size for the next batch.
func (f *Fleet) readBatches(ctx context.Context, start, stop int, cells *int, batches chan<- batch) {
	defer close(batches)
	defer func() {
		if cause := recover(); cause != nil {
			batches <- batch{err: fmt.Errorf("internal error: %v", cause)}
		}
	}()
	most := stop - start
	if f.isKeyed() { // even a short range then comes in several batches, so that the work on it goes on beside the reading
		most = max((most+7)/8, firstDevices)
	}
	for start < stop {
		began, end := time.Now(), f.batchEnd(start, min(start+most, stop), *cells)
		if err := f.readDevices(ctx, f.listed[start:end], func(series []*readings.Series) { batches <- batch{series: series} }); err != nil {
			batches <- batch{err: err}
			return
		}
		// A batch that the deadline cuts off is wasted, so each is meant to take half of the time left at most.
		growth := 4.0
		if deadline, ok := ctx.Deadline(); ok {
			growth = min(growth, time.Until(deadline).Seconds()/2/time.Since(began).Seconds())
		}
		start, *cells = end, min(max(int(growth*float64(*cells)), firstBatchCells/4), f.batchCells)
	}
}

func (f *Fleet) readDevices(ctx context.Context, devices []*readings.Device, give func([]*readings.Series)) error {
	filter, err := f.Filter(devices...)
	if err != nil {
		return err
	}
	if partRows := f.partCells / f.cellsPerRow(); f.request.MaxPoints == 0 && devices[0].Rows > partRows {
		return f.readParts(ctx, devices[0], filter, partRows, give)
	}
	c := f.newCollector(devices, math.MaxInt)
	if slices.ContainsFunc(devices, func(d *readings.Device) bool { return d.Rows > 0 }) {
		if err := c.run(ctx, f.rowsSQL(f.first, filter)); err != nil {
			return err
		}
	}
	if err := c.addNeighbours(ctx, true, true); err != nil {
		return err
	}
	give(c.finish())
	return nil
}

// readParts pages through one device by time. The rows of a page's last time are left to the next, as there may be more of them.
func (f *Fleet) readParts(ctx context.Context, d *readings.Device, filter string, rows int, give func([]*readings.Series)) error {
	for first, isFirst := f.first, true; ; isFirst = false {
		c := f.newCollector([]*readings.Device{d}, rows)
		if err := c.run(ctx, fmt.Sprintf("%s ORDER BY %d LIMIT %d", f.rowsSQL(first, filter), len(f.Devices)+1, rows)); err != nil {
			return err
		}
		part := c.series[0]
		more := len(part.Times) == rows
		if more {
			last := part.Times[rows-1]
			kept := slices.Index(part.Times, last)
			if kept == 0 {
				return fmt.Errorf("%s has over %d rows of one time; give device_columns that tell the devices apart", d.Name, rows)
			}
			part.Times, part.More = part.Times[:kept], true
			for i := range part.Columns {
				part.Columns[i].Values = part.Columns[i].Values[:kept]
			}
			first = scope.Instant{Time: time.Unix(0, last).UTC(), Zoned: first.Zoned}
		}
		if err := c.addNeighbours(ctx, isFirst, !more); err != nil {
			return err
		}
		if give(c.finish()); !more {
			return nil
		}
	}
}

// ReadOne reads a member again, such as for a chart. It needs a request with MaxPoints.
func (f *Fleet) ReadOne(ctx context.Context, d *readings.Device) (one *readings.Series, err error) {
	err = f.readDevices(ctx, []*readings.Device{d}, func(series []*readings.Series) {
		one = series[0]
		one.Arrange(f.Location, f.From.Zoned)
	})
	return one, err
}

// tally keeps the progress of a read.
type tally struct {
	readings.Progress
	fleet *Fleet
	// hasRow and hasValue are what the parts of the current device have shown in the window so far.
	hasRow, hasValue bool
}

func (t *tally) look(s *readings.Series) {
	start, _ := slices.BinarySearch(s.Times, t.fleet.Start.UnixNano())
	end, _ := slices.BinarySearch(s.Times, t.fleet.End.UnixNano()+1)
	t.hasRow = t.hasRow || start < end
	for _, column := range s.Columns {
		t.hasValue = t.hasValue || slices.ContainsFunc(column.Values[start:end], func(v float64) bool { return !math.IsNaN(v) })
	}
}

func (t *tally) done(d *readings.Device) {
	switch t.DevicesDone++; {
	case !t.hasRow:
		t.Silent.Add(d.Name)
	case !t.hasValue:
		t.NullOnly.Add(d.Name)
	}
	t.hasRow, t.hasValue = false, false
}

func (t *tally) stopped() readings.Progress {
	f := t.fleet
	left := f.listed[f.start+t.DevicesDone:]
	t.DevicesLeft, t.LeftAreUncounted = len(left), f.counted < len(f.listed)
	t.Resume = bookmark{tableMark(f.Table), f.From.Text, f.To.Text, left[0].Key, t.DevicesBefore + t.DevicesDone}.String()
	return t.Progress
}
