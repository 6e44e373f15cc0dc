package undo

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Saved rows are compared with the table in batches. Readings are found by a range, so theirs can be larger.
const (
	keysPerBatch     = 500
	readingsPerBatch = 20_000
	bytesPerBatch    = 4 << 20
)

// Difference is how a table stands to the rows that were saved from it.
type Difference struct {
	Table string `json:"table"`
	// Counts is "devices" for the tags of a time-series table.
	Counts string `json:"counts,omitempty"`
	// Missing rows are gone, Replaced ones have other values now, and Unchanged ones are as they were saved.
	Missing   int64 `json:"missing_rows"`
	Replaced  int64 `json:"replaced_rows"`
	Unchanged int64 `json:"unchanged_rows"`
	// Columns are those in which the Replaced rows differ.
	Columns []string `json:"replaced_columns,omitempty"`
}

// comparison sets one part of a file against its table as that is now.
type comparison struct {
	Difference
	part   Part
	layout preview.Layout
	// savedAt has the place in a saved row of each of the layout's columns, or -1 for a newer column.
	savedAt []int
	// compared are the positions in the layout that count. A reading's ordinary tags are its device's, and do not.
	compared []int
	// differs has a bit for each saved row that the table lacks or has otherwise.
	differs bitSet
}

type bitSet []byte

func (b bitSet) set(i int64)      { b[i/8] |= 1 << (i % 8) }
func (b bitSet) has(i int64) bool { return b[i/8]&(1<<(i%8)) != 0 }

func newComparison(part Part, table *schema.Table) (*comparison, error) {
	layout, err := preview.LayoutOf(table, part.Devices)
	if err != nil {
		return nil, err
	}
	for _, name := range part.Columns {
		if _, exists := table.Column(name); !exists {
			return nil, fmt.Errorf("%s no longer has the column %s; add it again first", table.Path(), sqltext.QuoteName(name))
		}
	}
	c := &comparison{part: part, layout: layout}
	for i, name := range layout.Columns {
		column, _ := table.Column(name)
		at, inKey := slices.Index(part.Columns, name), i < len(layout.Key)
		if at < 0 && inKey {
			return nil, fmt.Errorf("the key of %s has changed since the rows were saved", table.Path())
		}
		c.savedAt = append(c.savedAt, at)
		isDevicesTag := column.Tag && !inKey && !part.Devices
		if at >= 0 && !isDevicesTag {
			c.compared = append(c.compared, i)
		}
	}
	return c, nil
}

func (c *comparison) isTimeSeries() bool { return c.layout.Table.Type == schema.TimeSeries }

// inLayout reorders a saved row.
func (c *comparison) inLayout(saved [][]byte) [][]byte {
	row := make([][]byte, len(c.savedAt))
	for i, at := range c.savedAt {
		if at >= 0 {
			row[i] = saved[at]
		}
	}
	return row
}

func (c *comparison) keyOf(row [][]byte) string {
	return string(appendRow(nil, row[:len(c.layout.Key)]))
}

// compare fills the Difference. replaced gets each current row that putting the saved ones back would replace.
func (r *Compared) compare(ctx context.Context, c *comparison, replaced func(row [][]byte)) error {
	c.Difference, c.differs = Difference{Table: c.layout.Table.Path()}, make(bitSet, c.part.Rows/8+1)
	rowsPerBatch := keysPerBatch
	if c.part.Devices {
		c.Counts = "devices"
	} else if c.isTimeSeries() {
		rowsPerBatch = readingsPerBatch
	}
	var batch [][][]byte
	var size int
	var first int64
	flush := func() error {
		current, err := r.currentRows(ctx, c, batch)
		if err == nil {
			c.compareBatch(batch, first, current, replaced)
		}
		first, batch, size = first+int64(len(batch)), batch[:0], 0
		return err
	}
	err := r.file.each(c.part, func(saved [][]byte) error {
		for _, value := range saved {
			size += len(value)
		}
		if batch = append(batch, c.inLayout(saved)); len(batch) < rowsPerBatch && size < bytesPerBatch {
			return nil
		}
		return flush()
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return flush()
}

// compareBatch takes a batch whose first row has this number in the part, and the table's rows by their keys.
func (c *comparison) compareBatch(batch [][][]byte, first int64, current map[string][][]byte, replaced func([][]byte)) {
	for n, saved := range batch {
		key := c.keyOf(saved)
		now, exists := current[key]
		delete(current, key)
		switch {
		case exists && !c.noteDifferences(saved, now):
			c.Unchanged++
			continue
		case exists:
			c.Replaced++
			replaced(now)
		default:
			c.Missing++
		}
		c.differs.set(first + int64(n))
	}
	// The database takes these keys for saved ones, though they are spelt otherwise, as 1.0 and 1.00 are.
	for _, now := range current {
		c.Missing, c.Replaced = max(c.Missing-1, 0), c.Replaced+1
		replaced(now)
	}
}

func (c *comparison) noteDifferences(saved, now [][]byte) (differ bool) {
	for _, i := range c.compared {
		if (saved[i] == nil) == (now[i] == nil) && bytes.Equal(saved[i], now[i]) {
			continue
		}
		differ = true
		if !slices.Contains(c.Columns, c.layout.Columns[i]) {
			c.Columns = append(c.Columns, c.layout.Columns[i])
		}
	}
	return differ
}
