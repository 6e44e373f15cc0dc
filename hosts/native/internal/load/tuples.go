package load

import (
	"slices"
	"strconv"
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

func (t *Tuples) reset() { t.tuples, t.withNulls, t.bytes = t.tuples[:0], nil, 0 }

// CountStored is the query for how many rows of the table have one of these keys.
func (t *Tuples) CountStored(table *schema.Table) string {
	return "SELECT count(*) FROM " + table.Path() + " WHERE " + t.Filter() + andIsOwnRow(table)
}

// WhichStored is the query for the places in the batch, from 0, of the keys that the table has.
func (t *Tuples) WhichStored(table *schema.Table) string {
	numbered, names := make([]string, len(t.tuples)), schema.QuotedList(t.names)
	for i, tuple := range t.tuples {
		numbered[i] = "(" + strconv.Itoa(i) + ", " + tuple[len("("):]
	}
	const place = `"place in the batch"`
	return "SELECT " + place + " FROM (VALUES " + strings.Join(numbered, ", ") + ") AS given (" + place + ", " + names + ") WHERE EXISTS (SELECT 1 FROM (SELECT " +
		names + " FROM " + table.Path() + " WHERE " + t.Filter() + andIsOwnRow(table) + ") AS stored WHERE " + sameKey(table, t.names, "given") + ")"
}

// andIsOwnRow narrows a condition to the rows that a table's keys keep unique: those of its partitions, but not those of its heirs.
// ONLY would leave out both.
func andIsOwnRow(table *schema.Table) string {
	if table.Dialect != sqltext.PostgreSQL {
		return ""
	}
	return " AND (tableoid = " + sqltext.QuoteString(table.Path()) + "::regclass OR tableoid IN (SELECT oid FROM pg_catalog.pg_class WHERE relispartition))"
}

func sameKey(table *schema.Table, key []string, other string) string {
	equals := " = "
	if table.NullsAreEqual(key) {
		equals = " IS NOT DISTINCT FROM "
	}
	conditions := make([]string, len(key))
	for i, name := range key {
		conditions[i] = "stored." + sqltext.QuoteName(name) + equals + other + "." + sqltext.QuoteName(name)
	}
	return strings.Join(conditions, " AND ")
}

// IsFull reports that a database should be given no more at a time.
func (t *Tuples) IsFull() bool {
	const mostTuples, mostBytes = 1000, 1 << 20
	return t.Len() >= mostTuples || t.bytes >= mostBytes
}

// EachBatch adds the rows of source, and calls take with each batch of them.
func (t *Tuples) EachBatch(source Source, take func(*Tuples) error) error {
	return source.InBatches(func(row [][]byte) bool { t.Add(row); return t.IsFull() }, func() error {
		defer t.reset()
		return take(t)
	})
}
