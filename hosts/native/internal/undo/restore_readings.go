package undo

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// writeTimeSeries gives a device its tags before its readings, and removes a device after them.
func (r *Compared) writeTimeSeries(ctx context.Context, parts []*comparison) error {
	type kind struct {
		role    preview.Role
		devices bool
	}
	for _, turn := range []struct {
		kind
		write func(context.Context, *comparison) error
	}{
		{kind{preview.WholeRows, true}, r.writeDevices},
		{kind{preview.WholeRows, false}, r.writeReadings},
		{kind{preview.ValuesOnly, true}, r.writeDevices},
		{kind{preview.ValuesOnly, false}, r.writeColumn},
		{kind{preview.AddedKeys, false}, r.removeAdded},
		{kind{preview.AddedKeys, true}, r.removeAdded},
	} {
		for _, c := range parts {
			if (kind{c.part.Role, c.part.Devices}) != turn.kind {
				continue
			}
			if err := turn.write(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Compared) load(ctx context.Context, c *comparison, columns []string, rows load.Source) error {
	_, err := load.Rows(ctx, r.tenant, load.Target{Table: c.layout.Table, Columns: columns}, rows)
	return err
}

// writeDevices needs an UPDATE too, as an INSERT makes a device that is missing but leaves the tags of one that exists.
func (r *Compared) writeDevices(ctx context.Context, c *comparison) error {
	if err := r.load(ctx, c, c.part.Columns, r.marked(c, c.missing)); err != nil {
		return err
	}
	var updates []string
	keyLength := len(c.layout.Key)
	err := r.marked(c, c.replaced)(func(saved [][]byte) error {
		all, err := c.equalities(c.layout.Columns, c.inLayout(nil, saved))
		if err != nil {
			return err
		}
		var assignments []string
		for _, i := range c.compared[keyLength:] {
			assignments = append(assignments, all[i])
		}
		updates = append(updates, "UPDATE "+c.layout.Table.Path()+" SET "+strings.Join(assignments, ", ")+" WHERE "+strings.Join(all[:keyLength], " AND "))
		return nil
	})
	if err != nil {
		return err
	}
	return r.run(ctx, updates...)
}

// writeReadings relies on no ts.dedup.rule, which only an admin can read. If an INSERT has not simply replaced a
// reading, that is deleted and inserted again.
func (r *Compared) writeReadings(ctx context.Context, c *comparison) error {
	if err := r.load(ctx, c, c.part.Columns, r.marked(c, c.missing, c.replaced)); err != nil || c.Replaced == 0 {
		return err
	}
	if err := r.compare(ctx, c, func(_, _ [][]byte) error { return nil }); err != nil || c.Replaced == 0 {
		return err
	}
	keys := func(take func([][]byte) error) error {
		return r.marked(c, c.replaced)(func(saved [][]byte) error { return take(c.inLayout(nil, saved)) })
	}
	err := eachDevice(c, keys, func(device, times []string) error { return r.run(ctx, c.deletes(device, times)...) })
	if err != nil {
		return err
	}
	return r.load(ctx, c, c.part.Columns, r.marked(c, c.replaced))
}

// writeColumn inserts each reading as it is now with the saved value in it, since KWDB can update no column.
func (r *Compared) writeColumn(ctx context.Context, c *comparison) error {
	var readings [][][]byte
	flush := func() error {
		defer func() { readings = nil }()
		return r.load(ctx, c, c.layout.Columns, load.Held(readings...))
	}
	err := r.compare(ctx, c, func(saved, now [][]byte) error {
		for _, i := range c.compared {
			now[i] = bytes.Clone(saved[i])
		}
		if readings = append(readings, now); len(readings) < readingsPerBatch {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// eachDevice takes rows that begin with the comparison's key, and gives each run of them that is of one device: as the
// conditions that find the device, and its times if the rows are readings.
func eachDevice(c *comparison, keys load.Source, take func(device, times []string) error) error {
	tags := c.layout.Table.PrimaryKey
	var current, next []byte
	var device, times []string
	err := keys(func(row [][]byte) (err error) {
		if next = appendRow(next[:0], row[:len(tags)]); !bytes.Equal(next, current) || len(times) == readingsPerBatch {
			if device != nil {
				if err := take(device, times); err != nil {
					return err
				}
			}
			current, times = append(current[:0], next...), times[:0]
			device, err = c.equalities(tags, row)
		}
		if !c.part.Devices {
			times = append(times, string(row[len(tags)]))
		}
		return err
	})
	if err != nil || device == nil {
		return err
	}
	return take(device, times)
}

// deletes remove a device's readings at these times, in a shape that KWDB carries out rightly.
func (c *comparison) deletes(device, times []string) (statements []string) {
	const timesPerDelete = 500
	for some := range slices.Chunk(times, timesPerDelete) {
		literals := make([]string, len(some))
		for i, at := range some {
			literals[i] = sqltext.QuoteString(at)
		}
		statements = append(statements, c.deleteWhere(device, sqltext.QuoteName(c.layout.Table.TimeColumn())+" IN ("+strings.Join(literals, ", ")+")"))
	}
	return statements
}

func (c *comparison) deleteWhere(device []string, more ...string) string {
	return "DELETE FROM " + c.layout.Table.Path() + " WHERE " + strings.Join(slices.Concat(device, more), " AND ")
}

// addedToDevice is what one device still has of the rows that a write added.
type addedToDevice struct {
	device []string
	rows   [][][]byte
	// times are those of the rows, in order. isRun says that no other reading lies among them.
	times []string
	isRun bool
}

func (r *Compared) eachAddedToDevice(ctx context.Context, c *comparison, take func(addedToDevice) error) error {
	return eachDevice(c, r.file.rowsOf(c.part), func(device, times []string) error {
		a, conditions := addedToDevice{device: device, isRun: true}, device
		if !c.part.Devices {
			conditions = slices.Concat(device, c.between(times[0], times[len(times)-1]))
		}
		timeAt := len(c.layout.Key) - 1
		err := r.scan(ctx, c.layout.SelectAll()+" WHERE "+strings.Join(conditions, " AND "), func() { a.rows, a.times = nil, nil }, func(row [][]byte) {
			if _, isAdded := slices.BinarySearch(times, string(row[timeAt])); isAdded || c.part.Devices {
				a.rows, a.times = append(a.rows, cloneRow(row)), append(a.times, string(row[timeAt]))
			} else {
				a.isRun = false
			}
		})
		if err != nil || a.rows == nil {
			return err
		}
		slices.Sort(a.times)
		return take(a)
	})
}

// removeAdded leaves a device that has had other readings since.
func (r *Compared) removeAdded(ctx context.Context, c *comparison) error {
	return r.eachAddedToDevice(ctx, c, func(a addedToDevice) error {
		switch {
		case c.part.Devices:
			reading, err := r.tenant.Query(ctx, "SELECT "+sqltext.QuoteName(c.layout.Table.TimeColumn())+" FROM "+c.layout.Table.Path()+" WHERE "+strings.Join(a.device, " AND ")+" LIMIT 1")
			if err != nil || len(reading.Values) > 0 {
				return err
			}
			return r.run(ctx, c.deleteWhere(a.device))
		case a.isRun:
			return r.run(ctx, c.deleteWhere(a.device, c.between(a.times[0], a.times[len(a.times)-1])...))
		}
		return r.run(ctx, c.deletes(a.device, a.times)...)
	})
}
