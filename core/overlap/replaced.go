package overlap

import (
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
	_, found := d.firstAt(at)
	return found
}

// WholeStoredQuery is StoredQuery with every column and tag, for IsMet.
func (b *Batch) WholeStoredQuery() string {
	return b.storedQuery(slices.Concat(b.valueColumns, b.ordinaryTags))
}

// IsMet is Replaces, for a row of WholeStoredQuery.
func (b *Batch) IsMet(stored [][]byte) bool { return b.Replaces(stored) }
