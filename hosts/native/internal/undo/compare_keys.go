package undo

import (
	"context"
	"maps"
	"slices"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// Saved rows are compared with the table in batches. Readings are found by a range, so theirs can be larger.
const (
	keysPerBatch     = 500
	readingsPerBatch = 50_000
	bytesPerBatch    = 4 << 20
)

// batch is saved rows in their comparison's layout, each as the body of a record.
type batch struct {
	// first is the number of the first in its part.
	first  int64
	bodies []byte
	ends   []int
	// byKey has each row's place in the batch.
	byKey map[string]int
}

func (b *batch) row(into [][]byte, n int) [][]byte {
	start := 0
	if n > 0 {
		start = b.ends[n-1]
	}
	return parseRow(into, b.bodies[start:b.ends[n]])
}

func (r *Compared) compareByKey(ctx context.Context, c *comparison, take taker) error {
	rowsPerBatch := keysPerBatch
	if c.isTimeSeries() && !c.part.Devices {
		rowsPerBatch = readingsPerBatch
	}
	b := &batch{byKey: map[string]int{}}
	flush := func() error {
		err := r.compareBatch(ctx, c, b, take)
		b.first, b.bodies, b.ends = b.first+int64(len(b.ends)), b.bodies[:0], b.ends[:0]
		clear(b.byKey)
		return err
	}
	var row [][]byte
	var key []byte
	return r.file.rowsOf(c.part).InBatches(func(saved [][]byte) bool {
		row = c.inLayout(row, saved)
		key = appendRow(key[:0], row[:len(c.layout.Key)])
		b.byKey[string(key)], b.bodies = len(b.ends), appendRow(b.bodies, row)
		b.ends = append(b.ends, len(b.bodies))
		return len(b.ends) >= rowsPerBatch || len(b.bodies) >= bytesPerBatch
	}, flush)
}

// otherRow is a row of the table that differs from the saved one at this place in the batch.
type otherRow struct {
	place int
	now   [][]byte
}

func (r *Compared) compareBatch(ctx context.Context, c *comparison, b *batch, take taker) error {
	where, err := c.filterFor(b)
	if err != nil {
		return err
	}
	found := make([]bool, len(b.ends))
	var others []otherRow
	var hasRespeltKey bool
	var saved [][]byte
	var key []byte
	err = r.scan(ctx, c.layout.SelectAll()+" WHERE "+where, func() { clear(found); others = nil }, func(now [][]byte) {
		key = appendRow(key[:0], now[:len(c.layout.Key)])
		place, isSaved := b.byKey[string(key)]
		switch {
		case isSaved:
			// Under ts.dedup.rule keep.experimental, a device can have a second reading at one time.
			if saved = b.row(saved, place); c.noteDifferences(saved, now) || found[place] {
				others = append(others, otherRow{place, cloneRow(now)})
			}
			found[place] = true
		case !c.isTimeSeries():
			hasRespeltKey = true
		}
	})
	if err != nil {
		return err
	}
	if hasRespeltKey {
		if others, err = r.placeRespelt(ctx, c, b, found, others); err != nil {
			return err
		}
	}
	for _, other := range others {
		c.replaced.set(b.first + int64(other.place))
		if err := take(b.row(nil, other.place), other.now); err != nil {
			return err
		}
	}
	for place, exists := range found {
		switch n := b.first + int64(place); {
		case c.replaced.has(n):
			c.Replaced++
		case exists:
			c.Unchanged++
		case c.part.Role == preview.WholeRows: // a column's value has no place without its row
			c.Missing++
			c.missing.set(n)
		}
	}
	return nil
}

// placeRespelt finds the rows whose keys the database takes for saved ones, though they are spelt otherwise, as 1.0 and 1.00 are.
func (r *Compared) placeRespelt(ctx context.Context, c *comparison, b *batch, found []bool, others []otherRow) ([]otherRow, error) {
	for place := range found {
		if found[place] {
			continue
		}
		saved, key := b.row(nil, place), load.NewTuples(c.layout.Table, c.layout.Key, c.layout.Columns)
		key.Add(saved)
		rows, err := r.rowsWhere(ctx, c, key.Filter())
		if err != nil {
			return nil, err
		}
		if found[place] = rows != nil; found[place] && c.noteDifferences(saved, rows[0]) {
			others = append(others, otherRow{place, rows[0]})
		}
	}
	return others, nil
}

// filterFor finds more than the batch in a time-series table, which has no index for a list of keys.
func (c *comparison) filterFor(b *batch) (string, error) {
	table, key := c.layout.Table, c.layout.Key
	var row [][]byte
	if !c.isTimeSeries() {
		keys := load.NewTuples(table, key, c.layout.Columns)
		for n := range b.ends {
			row = b.row(row, n)
			keys.Add(row)
		}
		return keys.Filter(), nil
	}
	tags := make([]map[string]bool, len(table.PrimaryKey))
	for i := range tags {
		tags[i] = map[string]bool{}
	}
	var first, last []byte
	for n := range b.ends {
		row = b.row(row, n)
		for i, values := range tags {
			if !values[string(row[i])] {
				values[string(row[i])] = true
			}
		}
		at := row[len(key)-1] // times in UTC sort as their text does
		if first == nil || string(at) < string(first) {
			first = at
		}
		if string(at) > string(last) {
			last = at
		}
	}
	literalsByTag := map[string][]string{}
	for i, name := range table.PrimaryKey {
		for _, value := range slices.Sorted(maps.Keys(tags[i])) {
			literal, err := c.literal(name, []byte(value))
			if err != nil {
				return "", err
			}
			literalsByTag[name] = append(literalsByTag[name], literal)
		}
	}
	conditions := table.DeviceFilters(literalsByTag)
	if !c.part.Devices {
		conditions = append(conditions, c.between(string(first), string(last))...)
	}
	return strings.Join(conditions, " AND "), nil
}

func (c *comparison) between(first, last string) []string {
	timeColumn := sqltext.QuoteName(c.layout.Table.TimeColumn())
	return []string{timeColumn + " >= " + sqltext.QuoteString(first), timeColumn + " <= " + sqltext.QuoteString(last)}
}
