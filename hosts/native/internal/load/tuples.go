package load

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Tuples spells some columns of rows of a relational table, for a condition or for VALUES.
type Tuples struct {
	names, types  []string
	positions     []int
	nullsAreEqual bool
	tuples        []string
	bytes         int
	// withNulls has a condition for each tuple that IN would not find.
	withNulls []string
}

// NewTuples takes the named columns from rows that have these columns.
func NewTuples(table *schema.Table, names, columns []string) *Tuples {
	t := &Tuples{names: names, nullsAreEqual: table.NullsAreEqual(names)}
	for _, name := range names {
		column, _ := table.Column(name)
		t.types, t.positions = append(t.types, column.Type), append(t.positions, slices.Index(columns, name))
	}
	return t
}

// Add takes a row as wire text. The cast finds a row under the value that the column would store.
func (t *Tuples) Add(row [][]byte) {
	values, hasNull := make([]string, len(t.positions)), false
	for i, position := range t.positions {
		literal := "NULL"
		if row[position] != nil {
			literal = sqltext.QuoteString(string(row[position]))
		}
		values[i], hasNull = literal+"::"+t.types[i], hasNull || row[position] == nil
	}
	tuple := "(" + strings.Join(values, ", ") + ")"
	t.tuples, t.bytes = append(t.tuples, tuple), t.bytes+len(tuple)
	if hasNull && t.nullsAreEqual {
		t.withNulls = append(t.withNulls, " OR ("+schema.QuotedList(t.names)+") IS NOT DISTINCT FROM "+tuple)
	}
}

// Len is the number of rows.
func (t *Tuples) Len() int { return len(t.tuples) }

// Filter is the condition that finds the rows, if the columns are a key.
func (t *Tuples) Filter() string {
	return "((" + schema.QuotedList(t.names) + ") IN (" + strings.Join(t.tuples, ", ") + ")" + strings.Join(t.withNulls, "") + ")"
}

// Values is the rows as a query.
func (t *Tuples) Values() string { return "VALUES " + strings.Join(t.tuples, ", ") }

// A database is given this many tuples, or bytes of them, at a time.
const batchTuples, batchTupleBytes = 1000, 1 << 20

// EachBatch adds the rows of source, and calls take with each batch of them.
func (t *Tuples) EachBatch(source Source, take func(*Tuples) error) error {
	flush := func() error {
		err := take(t)
		t.tuples, t.withNulls, t.bytes = t.tuples[:0], nil, 0
		return err
	}
	err := source(func(row [][]byte) error {
		if t.Add(row); t.Len() < batchTuples && t.bytes < batchTupleBytes {
			return nil
		}
		return flush()
	})
	if err != nil || t.Len() == 0 {
		return err
	}
	return flush()
}
