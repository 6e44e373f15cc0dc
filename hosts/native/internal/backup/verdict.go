package backup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Status is what the check found for a table.
type Status string

const (
	broken     Status = "broken"
	notChecked Status = "not_checked"
	changed    Status = "changed"
	matches    Status = "match"
)

var worstFirst = []Status{broken, notChecked, changed, matches}

const fineTimesNote = "KWDB's IMPORT moves the times of a column with a precision of 6 or 9 to 1970, so do not restore this table with it. " +
	"Save it with export-query, and load that with import-file."

// TableResult compares a table with its restored copy.
type TableResult struct {
	Table            string `json:"table"`
	Status           Status `json:"status"`
	Rows             *int64 `json:"rows,omitempty"`
	RestoredRows     *int64 `json:"restored_rows,omitempty"`
	Checksum         string `json:"checksum,omitempty"`
	RestoredChecksum string `json:"restored_checksum,omitempty"`
	Note             string `json:"note,omitempty"`
}

func (j *job) uncheckedResults() (results []TableResult) {
	for _, t := range j.source.tables {
		r := TableResult{Table: label(t.Object), Status: notChecked}
		if j.source.timeSeries && t.hasFineTimes() {
			r.Note = fineTimesNote
		}
		results = append(results, r)
	}
	return results
}

func (t *table) hasFineTimes() bool {
	return slices.ContainsFunc(t.Columns, func(c schema.Column) bool {
		const millisecondDigits = 3
		valueType := sqltype.Parse(c.Type)
		return valueType.Family == sqltype.Timestamp && valueType.Size > millisecondDigits
	})
}

// judge compares the restored rows with the original's, as they were before the export and after it.
func judge(before, restored, after digest) TableResult {
	original, copied := before.total(), restored.total()
	var r TableResult
	switch {
	case copied == original:
		r.Status = matches
	case copied.rows == 0 && after.total().rows == 0:
		r.Status, r.Note = changed, "The table was emptied meanwhile, and the backup has none of its rows."
	case copied == after.total():
		original, r.Status, r.Note = copied, matches, "Rows were written meanwhile, and the backup has them."
	case original == after.total():
		r.Status, r.Note = broken, "The restored rows differ, and the table was the same before and after."
	case restored.lacksRowsOf(before, after):
		r.Status, r.Note = broken, "Rows were written meanwhile, but rows that nobody touched differ too."
	default:
		r.Status = changed
		r.Note = fmt.Sprintf("Rows were written meanwhile (it has %d now), which may be the whole cause of the difference.", after.total().rows)
	}
	r.Rows, r.Checksum = &original.rows, fmt.Sprintf("%016x", original.sum)
	r.RestoredRows, r.RestoredChecksum = &copied.rows, fmt.Sprintf("%016x", copied.sum)
	return r
}

// summarize sorts the worst tables to the front, where no cut of the answer reaches them, and says so before the other notices.
func summarize(tables []TableResult, notices []string) (verified bool, all []string) {
	slices.SortStableFunc(tables, func(a, b TableResult) int {
		return cmp.Compare(slices.Index(worstFirst, a.Status), slices.Index(worstFirst, b.Status))
	})
	worst, count := tables[0].Status, 0
	for count < len(tables) && tables[count].Status == worst {
		count++
	}
	summary := map[Status]string{
		broken:     "Do not rely on this backup: %d of %d tables did not restore as they are.",
		notChecked: "Not verified: %d of %d tables could not be checked.",
		changed:    "Not verified: %d of %d tables were written to meanwhile. No damage was found; for a proof, pause the writers and back up again.",
		matches:    "Verified: %d of %d tables were restored with the same count and checksum.",
	}[worst]
	return worst == matches, append([]string{fmt.Sprintf(summary, count, len(tables))}, notices...)
}

func reasonOf(err error) string {
	const maxReasonBytes = 300
	reason := err.Error()
	if refusal, ok := database.Refusal(err); ok {
		reason = refusal.Message
	}
	return result.Cut(sqltext.MaskSecrets(strings.TrimSpace(reason)), maxReasonBytes)
}
