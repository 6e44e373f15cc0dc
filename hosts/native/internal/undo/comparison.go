package undo

import (
	"bytes"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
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
	// Added rows came with the write, and are still there.
	Added int64 `json:"added_rows,omitempty"`
	// Columns are those in which the Replaced rows differ.
	Columns []string `json:"replaced_columns,omitempty"`
}

// comparison sets one part of a file against its table as that is now.
type comparison struct {
	Difference
	part part
	// layout is that of the table's whole rows. Its Table is nil while the part's table or column is dropped.
	layout preview.Layout
	// savedAt has the place in a saved row of each of the layout's columns, or -1 for one that is not saved.
	savedAt []int
	// compared are the positions in the layout that count. A reading's ordinary tags are its device's, and do not.
	compared []int
	// missing and replaced have a bit for each saved row.
	missing, replaced bitSet
}

type bitSet []byte

func (b bitSet) set(i int64)      { b[i/8] |= 1 << (i % 8) }
func (b bitSet) has(i int64) bool { return b[i/8]&(1<<(i%8)) != 0 }

func newComparison(p part, table *schema.Table) (*comparison, error) {
	layout, err := preview.LayoutOf(table, p.Devices)
	if err != nil {
		return nil, err
	}
	for _, name := range p.Columns {
		if _, exists := table.Column(name); !exists {
			return nil, fmt.Errorf("%s no longer has the column %s; add it again first", table.Path(), sqltext.QuoteName(name))
		}
	}
	c := &comparison{part: p, layout: layout}
	if p.Role == preview.AddedKeys {
		return c, nil
	}
	if p.Keyless {
		c.layout.Key, c.layout.Columns = nil, p.Columns
	} else if len(layout.Key) == 0 || slices.ContainsFunc(layout.Key, func(name string) bool { return !slices.Contains(p.Columns, name) }) {
		return nil, fmt.Errorf("the key of %s has changed since the rows were saved", table.Path())
	}
	for i, name := range c.layout.Columns {
		column, _ := table.Column(name)
		at, isDevicesTag := slices.Index(p.Columns, name), column.Tag && i >= len(layout.Key) && !p.Devices
		if c.savedAt = append(c.savedAt, at); at >= 0 && !isDevicesTag {
			c.compared = append(c.compared, i)
		}
	}
	return c, nil
}

func (c *comparison) isTimeSeries() bool { return c.layout.Table.Type == schema.TimeSeries }

// inLayout reorders a saved row into row.
func (c *comparison) inLayout(row, saved [][]byte) [][]byte {
	row = row[:0]
	for _, at := range c.savedAt {
		if at >= 0 {
			row = append(row, saved[at])
		} else {
			row = append(row, nil)
		}
	}
	return row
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

// literal writes a value of one of the table's columns.
func (c *comparison) literal(name string, value []byte) (string, error) {
	column, _ := c.layout.Table.Column(name)
	sql, err := c.layout.Table.LiteralFor(column)(nil, value)
	return string(sql), err
}

// equalities are "name = value" for each of the names, with the row's first values.
func (c *comparison) equalities(names []string, row [][]byte) (list []string, _ error) {
	for i, name := range names {
		literal, err := c.literal(name, row[i])
		if err != nil {
			return nil, err
		}
		list = append(list, sqltext.QuoteName(name)+" = "+literal)
	}
	return list, nil
}
