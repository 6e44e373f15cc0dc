package storage

import (
	"cmp"
	"slices"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
)

const listedTables = 20

// Table is what is known of one table.
type Table struct {
	schema.Entry
	ID         int64
	TimeSeries bool
	// Retention is as in schema.Table. Inherited says that the table has it from its database.
	Retention string
	Inherited bool

	// Measured says that Bytes is known. It counts every replica.
	Measured bool
	Bytes    int64
	// Nodes are those that gave a time-series table's size.
	Nodes        []int
	largestNode  int64
	uncompressed float64
	// sharedBytes is in ranges that may hold other tables too. evenShare guesses the table's part, for its rank alone.
	sharedBytes, evenShare int64

	// TimeColumn is the column by which a PostgreSQL table's oldest row is found.
	TimeColumn string
	// LookedAt says that Oldest is known. It is then "" for a table with no rows.
	LookedAt bool
	Oldest   string
}

// AddNode counts what one node holds of a time-series table.
func (t *Table) AddNode(node int, bytes int64, compressionRatio float64) {
	t.Measured, t.Nodes = true, append(t.Nodes, node)
	t.Bytes, t.largestNode = t.Bytes+bytes, max(t.largestNode, bytes)
	t.uncompressed += float64(bytes) * compressionRatio
}

func (t *Table) likelyBytes() int64 { return t.Bytes + t.evenShare }

func (t *Table) isUnflushed() bool { return t.TimeSeries && t.Measured && t.Bytes == 0 }

// Largest is the tables that a report lists. Among those of no known size, time-series tables come first.
func Largest(tables []*Table) []*Table {
	kindOrder := map[bool]int{true: 0, false: 1}
	sorted := slices.SortedFunc(slices.Values(tables), func(a, b *Table) int {
		return cmp.Or(cmp.Compare(b.likelyBytes(), a.likelyBytes()), kindOrder[a.TimeSeries]-kindOrder[b.TimeSeries], cmp.Compare(a.ID, b.ID))
	})
	return sorted[:min(len(sorted), listedTables)]
}

// TableReport is one table's size and age.
type TableReport struct {
	Name string `json:"table"`
	Type string `json:"type"`
	// Bytes counts every replica. With AtMostBytes it is the least that the table holds.
	Bytes            *int64  `json:"bytes,omitempty"`
	AtMostBytes      int64   `json:"at_most_bytes,omitzero"`
	LargestNodeBytes int64   `json:"largest_node_bytes,omitzero"`
	CompressionRatio float64 `json:"compression_ratio,omitzero"`
	Retention        string  `json:"retention,omitzero"`
	Inherited        bool    `json:"retention_inherited,omitzero"`
	OldestRow        string  `json:"oldest_row,omitzero"`
	TimeColumn       string  `json:"time_column,omitzero"`
	Note             string  `json:"note,omitzero"`
}

func (t *Table) report() TableReport {
	r := TableReport{Name: t.SQLName(), Type: t.Type, Retention: t.Retention, Inherited: t.Inherited, OldestRow: t.Oldest}
	if t.Oldest != "" {
		r.TimeColumn = t.TimeColumn
	}
	if len(t.Nodes) > 1 {
		r.LargestNodeBytes = t.largestNode
	}
	if t.TimeSeries && t.Bytes > 0 {
		r.CompressionRatio = result.RoundToDecimals(t.uncompressed/float64(t.Bytes), 2)
	}
	if t.sharedBytes > 0 {
		r.AtMostBytes = t.Bytes + t.sharedBytes
	}
	isEmpty := t.TimeSeries && t.LookedAt && t.Oldest == ""
	switch {
	case isEmpty && t.Bytes > 0:
		r.Bytes, r.Note = new(t.Bytes), "It has no rows; deleted or expired ones still take space."
	case isEmpty:
		r.Note = "It has no rows."
	case t.isUnflushed() && t.LookedAt:
		r.Note = "It has rows, but none is flushed to disk yet, so its size is unknown."
	case t.isUnflushed():
		r.Note = "Nothing is flushed to disk; it may have rows in memory."
	case !t.Measured:
		r.Note = "Its size is unknown."
	case t.Bytes > 0 || t.sharedBytes == 0:
		r.Bytes = new(t.Bytes)
	}
	return r
}
