package undo

import (
	"context"
	"maps"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// currentRows gives rows by their keys, in the text in which they would be saved.
func (r *Compared) currentRows(ctx context.Context, c *comparison, batch [][][]byte) (map[string][][]byte, error) {
	var wanted map[string]bool // the only keys to collect, where the filter finds more
	filter := c.keyFilter
	if c.isTimeSeries() {
		filter, wanted = c.rangeFilter, map[string]bool{}
		for _, row := range batch {
			wanted[c.keyOf(row)] = true
		}
	}
	where, err := filter(batch)
	if err != nil {
		return nil, err
	}
	rows := map[string][][]byte{}
	sink := &result.EachRow{Start: func([]result.Column) { clear(rows) }}
	sink.Take = func(row [][]byte) error {
		if key := c.keyOf(exactText(sink.Columns, row)); wanted == nil || wanted[key] {
			rows[key] = parseRow(appendRow(nil, row)) // a copy
		}
		return nil
	}
	return rows, r.tenant.Scan(ctx, c.layout.SelectAll()+" WHERE "+where, nil, sink)
}

func (c *comparison) keyFilter(batch [][][]byte) (string, error) {
	filter := load.NewKeyFilter(c.layout.Table, c.layout.Key, c.layout.Columns)
	for _, row := range batch {
		filter.Add(row)
	}
	return filter.Take(), nil
}

// rangeFilter finds more than the batch, as a time-series table has no index for a list of keys.
func (c *comparison) rangeFilter(batch [][][]byte) (string, error) {
	var timeBounds []string
	literalsByTag := map[string][]string{}
	for i, name := range c.layout.Key {
		distinct := map[string]bool{}
		for _, row := range batch {
			distinct[string(row[i])] = true
		}
		values := slices.Sorted(maps.Keys(distinct)) // times in UTC sort as their text does
		if name == c.layout.Table.TimeColumn() {
			timeBounds = []string{sqltext.QuoteName(name) + " >= " + sqltext.QuoteString(values[0]),
				sqltext.QuoteName(name) + " <= " + sqltext.QuoteString(values[len(values)-1])}
			continue
		}
		for n, value := range values {
			var err error
			if values[n], err = c.literal(i, []byte(value)); err != nil {
				return "", err
			}
		}
		literalsByTag[name] = values
	}
	return strings.Join(append(c.layout.Table.DeviceFilters(literalsByTag), timeBounds...), " AND "), nil
}

// literal writes a value of the layout's column i.
func (c *comparison) literal(i int, value []byte) (string, error) {
	column, _ := c.layout.Table.Column(c.layout.Columns[i])
	sql, err := c.layout.Table.LiteralFor(column)(nil, value)
	return string(sql), err
}
