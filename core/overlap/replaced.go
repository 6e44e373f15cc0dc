package overlap

import "kwdb-mcp-server/core/schema"

// ReplacedQueries are StoredQueries for other columns, which must begin with the primary tags and the time.
// Replaces picks their rows.
func (b *Batch) ReplacedQueries(columns []string) []string {
	return b.storedQueries(schema.QuotedList(columns))
}

// Replaces reports whether a row of the batch has the device and time of this row of ReplacedQueries.
func (b *Batch) Replaces(stored [][]byte) bool {
	d := b.storedDevice(stored)
	at, ok := b.clock.parse(valueAt(stored, len(b.primaryTags)))
	if d == nil || !ok {
		return false
	}
	_, found := d.firstAt(at)
	return found
}
