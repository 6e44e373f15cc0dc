package load

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// KeyFilter builds the condition that finds rows of a relational table by their keys.
type KeyFilter struct {
	// Keys and Bytes say how large it has grown.
	Keys, Bytes int

	names, types []string
	positions    []int
	tuples       []string
}

// NewKeyFilter is for rows that have these columns, the key's among them.
func NewKeyFilter(table *schema.Table, key, columns []string) *KeyFilter {
	f := &KeyFilter{names: key}
	for _, name := range key {
		column, _ := table.Column(name)
		f.types, f.positions = append(f.types, column.Type), append(f.positions, slices.Index(columns, name))
	}
	return f
}

// Add takes a row as wire text. The cast finds a row under the value that the column would store.
func (f *KeyFilter) Add(row [][]byte) {
	values := make([]string, len(f.positions))
	for i, position := range f.positions {
		literal := "NULL"
		if row[position] != nil {
			literal = sqltext.QuoteString(string(row[position]))
		}
		values[i] = literal + "::" + f.types[i]
	}
	tuple := "(" + strings.Join(values, ", ") + ")"
	f.tuples, f.Keys, f.Bytes = append(f.tuples, tuple), f.Keys+1, f.Bytes+len(tuple)
}

// Take gives the condition for the rows that were added, and starts anew.
func (f *KeyFilter) Take() string {
	where := "(" + schema.QuotedList(f.names) + ") IN (" + strings.Join(f.tuples, ", ") + ")"
	f.tuples, f.Keys, f.Bytes = f.tuples[:0], 0, 0
	return where
}
