package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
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

// TableResult compares a table with its restored copy. A dry run's has no Status.
type TableResult struct {
	Table            string `json:"table"`
	Status           Status `json:"status,omitempty"`
	Rows             *int64 `json:"rows,omitempty"`
	RestoredRows     *int64 `json:"restored_rows,omitempty"`
	Checksum         string `json:"checksum,omitempty"`
	RestoredChecksum string `json:"restored_checksum,omitempty"`
	Note             string `json:"note,omitempty"`
}

func unchecked(parts []part) (results []TableResult) {
	for _, table := range tablesOf(parts) {
		r := TableResult{Table: label(table.Name), Status: notChecked, Checksum: table.Rows.Checksum}
		if r.Checksum != "" {
			r.Rows = new(table.Rows.Count)
		}
		results = append(results, r)
	}
	return results
}

// judgeByManifest compares the restored rows with the count and checksum that the backup holds.
func judgeByManifest(stored *storedRows, restored rowSum, mayHaveExpired bool) TableResult {
	r := TableResult{Status: matches, Rows: new(stored.Count), Checksum: stored.Checksum, RestoredRows: &restored.rows, RestoredChecksum: restored.checksum()}
	switch {
	case stored.Checksum == "":
		r.Status, r.Rows = notChecked, nil
		if len(stored.Columns) == 1 {
			r.Note = "This format loses a row that is one NULL."
		}
	case stored.CountAfter != nil && stored.Checksum != r.RestoredChecksum &&
		min(stored.Count, *stored.CountAfter) <= restored.rows && restored.rows <= max(stored.Count, *stored.CountAfter):
		r.Status = changed
		r.Note = fmt.Sprintf("The table went from %d to %d rows during a backup that was not verified, so no checksum holds for its files.", stored.Count, *stored.CountAfter)
	case stored.Count != restored.rows || stored.Checksum != r.RestoredChecksum:
		r.Status, r.Note = broken, "The rows differ from the backup's checksum. Its files are damaged, or it was not verified and the table was written to meanwhile."
		if mayHaveExpired && restored.rows < stored.Count {
			r.Note += " Rows past the table's retention are not stored either."
		}
	case stored.Changed:
		r.Status, r.Note = changed, "It has all the rows of the backup, which was made while the table was written to."
	}
	return r
}

// judgeByOriginal compares the restored rows with the original's, as they were before the export and after it.
func judgeByOriginal(before, restored, after digest) TableResult {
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
	r.Rows, r.Checksum = &original.rows, original.checksum()
	r.RestoredRows, r.RestoredChecksum = &copied.rows, copied.checksum()
	return r
}

// These say, for the worst status, how many of all the tables have it.
var (
	proofSummaries = map[Status]string{
		broken:     "Do not rely on this backup: %d of %d tables did not restore as they are.",
		notChecked: "Not verified: %d of %d tables could not be checked.",
		changed:    "Not verified: %d of %d tables were written to meanwhile. No damage was found; for a proof, pause the writers and back up again.",
		matches:    "Verified: %d of %d tables were restored with the same count and checksum.",
	}
	restoreSummaries = map[Status]string{
		broken:     "Not verified: %d of %d tables did not come back as they were backed up. What was made stays; drop such a table before you restore it again.",
		notChecked: "Not verified: %d of %d tables could not be checked.",
		changed:    "Restored, but not verified: %d of %d tables were written to while the backup was made.",
		matches:    "Verified: %d of %d tables were restored with the backup's count and checksum.",
	}
)

// summary sorts the worst tables to the front, where no cut of the answer reaches them, and says how bad they are.
func (o outcome) summary(summaries map[Status]string) (verified bool, notices []string) {
	slices.SortStableFunc(o.tables, func(a, b TableResult) int {
		return cmp.Compare(slices.Index(worstFirst, a.Status), slices.Index(worstFirst, b.Status))
	})
	worst, count := matches, 0
	for ; count < len(o.tables) && o.tables[count].Status == o.tables[0].Status; count++ {
		worst = o.tables[0].Status
	}
	verified = worst == matches && o.failures == nil && o.stopped == nil
	if verified || worst != matches {
		notices = append(notices, fmt.Sprintf(summaries[worst], count, len(o.tables)))
	} else {
		notices = append(notices, "Not verified, though every table has its rows.")
	}
	if o.failures != nil {
		notices = append(notices, fmt.Sprintf("%d views, sequences or foreign keys did not come back; failures says why.", len(o.failures)))
	}
	return verified, notices
}

// withTimeAdvice replaces the server's usual words for a timeout, whose advice is for a query.
func withTimeAdvice(ctx context.Context, err error, advice string) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return outOfTime{context.Cause(ctx), advice}
	}
	return err
}

type outOfTime struct {
	cause  error
	advice string
}

func (e outOfTime) Error() string { return "timeout. " + e.advice }

func (e outOfTime) Unwrap() error { return e.cause }

func reasonOf(err error) string {
	const maxReasonBytes = 300
	reason := err.Error()
	if refusal, ok := database.Refusal(err); ok {
		reason = refusal.Message
	}
	return result.Cut(sqltext.MaskSecrets(strings.TrimSpace(reason)), maxReasonBytes)
}
