package result

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	maxListedStatements = 100
	maxTagBytes         = 64
	// plainOutcomeBytes is what a table's reserve holds of an envelope up to the end of its outcome.
	plainOutcomeBytes = 400
)

// Write is the outcome of a write or a script.
type Write struct {
	Query        string
	NoEcho       bool              // leaves Query out
	AffectedRows *int64            // nil if a statement's count is not known
	Statements   []StatementResult // only for scripts; the first 100 at most are listed
	Rows         *Table            // nil when none came back
	Notices      []string

	// Database, Host and Label say where the write ran.
	Database, Host, Label string
	// ReportsOverwrites marks a write that may replace time-series rows. Its OverwrittenRows is nil if they could not be counted.
	ReportsOverwrites bool
	OverwrittenRows   *int64
	// DiscardedRows counts the rows that the database accepted and did not store.
	DiscardedRows *int64
	// LostColumns are the columns whose values the overwritten rows lost.
	LostColumns []string
	Warnings    []string
	// UndoID names the SavedRows that the write removed or replaced, if any were saved.
	UndoID    string
	SavedRows int64
}

// StatementResult is the outcome of one statement of a script.
type StatementResult struct {
	Tag          string `json:"tag"`
	AffectedRows *int64 `json:"affected_rows"` // nil if its tag does not count what it changed
}

// WriteResult returns the envelope of a write. The budget of w.Rows, if there is one, covers all of it.
func WriteResult(w Write) []byte {
	out := w.appendOutcome(append(startEnvelope("write_result", 0), `{"result_type":"write",`...))
	outcomeBytes := len(out)
	budget, notices, counts := math.MaxInt32, w.Notices, ""
	if t := w.Rows; t != nil {
		out = t.AppendMembers(append(out, ','))
		budget = t.budget.Bytes
		notices = append(t.notices("The write itself is complete: do not repeat it, use read-query to see the rest."), notices...)
		counts = fmt.Sprintf(`,"row_count":%d,"truncated":%t`, t.rows, t.truncated())
	}
	const metadataStart, echoKey = `,"metadata":{`, `,"query":`
	// A long outcome does not crowd out the notice: Fit takes its room from the rows.
	room := budget - len(out) + max(outcomeBytes-plainOutcomeBytes, 0) - len(metadataStart+echoKey) - len(counts) - len(metadataEnd)
	notice := noticeMember(notices, room-minEchoBytes-len(w.statementMembers(0)))
	room -= len(notice)
	statements := w.statementMembers(room - minEchoBytes)
	var echo []byte
	if !w.NoEcho {
		echo = append([]byte(echoKey), fitString(w.Query, min(room-len(statements), maxWriteEchoBytes))...)
	}
	metadata := bytes.TrimPrefix(slices.Concat(echo, []byte(counts), notice), []byte(","))
	out = append(append(out, statements...), metadataStart...)
	return Fit(append(append(out, metadata...), metadataEnd...), budget)
}

// statementMembers lists the first statements that fit in room, and counts the rest.
func (w Write) statementMembers(room int) []byte {
	statements := w.Statements
	if len(statements) == 0 {
		return nil
	}
	const omittedKey = `,"statements_omitted":`
	out := fmt.Appendf(nil, `,"statement_count":%d,"statements":[`, len(statements))
	room -= len("]") + len(omittedKey) + len(strconv.Itoa(len(statements)))
	for i, s := range statements {
		end := len(out)
		if i > 0 {
			out = append(out, ',')
		}
		out = fmt.Appendf(out, `{"tag":%s,"affected_rows":%s}`, fitString(s.Tag, maxTagBytes), countOrNull(s.AffectedRows))
		if len(out) > room || i == maxListedStatements {
			return fmt.Appendf(out[:end], "]%s%d", omittedKey, len(statements)-i)
		}
	}
	return append(out, ']')
}

// appendOutcome appends the members that say what the write did, and where.
func (w Write) appendOutcome(dst []byte) []byte {
	dst = fmt.Appendf(dst, `"affected_rows":%s`, countOrNull(w.AffectedRows))
	dst = appendNameMember(dst, "database", w.Database)
	dst = appendNameMember(dst, "host", w.Host)
	dst = appendNameMember(dst, "label", w.Label)
	if w.ReportsOverwrites {
		dst = fmt.Appendf(dst, `,"overwritten_rows":%s`, countOrNull(w.OverwrittenRows))
	}
	if w.DiscardedRows != nil {
		dst = fmt.Appendf(dst, `,"discarded_rows":%d`, *w.DiscardedRows)
	}
	if w.UndoID != "" {
		dst = fmt.Appendf(appendNameMember(dst, "undo_id", w.UndoID), `,"saved_rows":%d`, w.SavedRows)
	}
	dst = appendListMember(dst, "lost_columns", w.LostColumns)
	return appendListMember(dst, "warnings", w.Warnings)
}

func countOrNull(count *int64) string {
	if count == nil {
		return "null"
	}
	return strconv.FormatInt(*count, 10)
}

func appendNameMember(dst []byte, key, name string) []byte {
	if name == "" {
		return dst
	}
	return fmt.Appendf(dst, `,%q:%s`, key, fitString(name, maxNameBytes))
}

func appendListMember(dst []byte, key string, texts []string) []byte {
	if len(texts) == 0 {
		return dst
	}
	items := lists.Map(texts, func(text string) []byte { return fitString(text, maxNoticeBytes) })
	return fmt.Appendf(dst, `,%q:[%s]`, key, bytes.Join(items, []byte(",")))
}
