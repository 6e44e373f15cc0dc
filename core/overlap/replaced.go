package overlap

import (
	"cmp"
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
)

// ReplacedQuery is StoredQuery for other columns, which must begin with the primary tags and the time.
// Replaces picks its rows.
func (b *Batch) ReplacedQuery(columns []string) string {
	stored := b.StoredQuery()
	if stored == "" {
		return ""
	}
	return "SELECT " + schema.QuotedList(columns) + stored[strings.Index(stored, " FROM "+b.table.Path()+" WHERE "):]
}

// Replaces reports whether a row of the batch has the device and time of this row of ReplacedQuery.
func (b *Batch) Replaces(stored [][]byte) bool {
	d := b.storedDevice(stored)
	at, ok := b.clock.parse(valueAt(stored, len(b.primaryTags)))
	if d == nil || !ok {
		return false
	}
	_, found := slices.BinarySearchFunc(d.rows, at, func(r row, at int64) int { return cmp.Compare(r.time, at) })
	return found
}
