package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

const (
	envelopeEnd = `,"error":null}`
	metadataEnd = `}}` + envelopeEnd

	// Caps on the JSON of echoed and relayed text. A small budget lowers them, but an echo keeps minEchoBytes.
	maxReadEchoBytes  = 4096
	maxWriteEchoBytes = 1024
	minEchoBytes      = 64
	maxNoticeBytes    = 4096
)

// Query is what a read's envelope says about its statement.
type Query struct {
	Sent, Original string
	AutoLimited    bool // a LIMIT was appended
	DefaultLimit   int  // above 0 when Budget.Rows is the default limit rather than --max-rows
	LimitUnsafe    bool // with FILL or diff(), the advice is a narrower WHERE and not a LIMIT
	Rewritten      bool // it was sent in another form, which KWDB answers rightly
	Notices        []string
	// Compact leaves out what the caller knows: the SQL, the members that never vary, and names that a CSV header repeats.
	Compact bool
}

// Marshal returns compact JSON with no HTML escapes.
func Marshal[T any](v T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// Envelope wraps data as a tool's successful result of the given type.
func Envelope[T any](kind string, data T) ([]byte, error) {
	encoded, err := Marshal(data)
	if err != nil {
		return nil, err
	}
	return WrapData(kind, encoded), nil
}

// WrapData is Envelope for data that is already JSON.
func WrapData(kind string, data []byte) []byte {
	return append(append(startEnvelope(kind, len(data)), data...), envelopeEnd...)
}

func startEnvelope(kind string, dataSize int) []byte {
	out := append(make([]byte, 0, dataSize+1024), `{"status":"success","type":`...)
	return append(AppendString(out, kind), `,"data":`...)
}

// QueryResult returns the envelope of a read.
func (t *Table) QueryResult(q Query) []byte {
	out := append(startEnvelope("query_result", len(t.names)+len(t.types)+len(t.body)), '{')
	if q.Compact {
		out = append(t.appendMembers(out, t.format != CSV), `,"metadata":{`...)
	} else {
		out = append(t.AppendMembers(append(out, `"result_type":"table",`...)), `,"metadata":{"affected_rows":0,`...)
	}
	out = fmt.Appendf(out, `"row_count":%d`, t.rows)
	flags := fmt.Sprintf(`,"auto_limited":%t,"truncated":%t`, q.AutoLimited, t.truncated())
	if q.Rewritten && q.Compact { // otherwise the echoed SQL shows it
		flags += `,"rewritten":"for a right answer on KWDB; explain-query shows how"`
	}

	room := t.budget.Bytes - len(out) - len(`,"query":,"original_query":`) - len(flags) - len(metadataEnd)
	notice := noticeMember(append(t.notices(t.readAdvice(q)), q.Notices...), room-2*minEchoBytes)
	if !q.Compact {
		echoRoom := min((room-len(notice))/2, maxReadEchoBytes)
		out = append(append(out, `,"query":`...), fitString(q.Sent, echoRoom)...)
		out = append(append(out, `,"original_query":`...), fitString(q.Original, echoRoom)...)
	}
	return append(append(append(out, flags...), notice...), metadataEnd...)
}

func noticeMember(notices []string, room int) []byte {
	const key = `,"notice":`
	text := strings.TrimSpace(strings.Join(notices, " "))
	if text == "" {
		return nil
	}
	return append([]byte(key), fitString(text, min(room-len(key), maxNoticeBytes))...)
}

// Rows that tie in an order may come in another order for each page, so some are on two pages and some on none.
const pagingAdvice = "OFFSET needs a unique ORDER BY: the primary key, or time and all primary tags."

// readAdvice says how to get the rows that a read left out.
func (t *Table) readAdvice(q Query) string {
	switch {
	case q.LimitUnsafe:
		return "Narrow the WHERE clause to see the rest; FILL and diff() cannot be paged safely."
	case t.stopped == stoppedByBytes:
		return "Select fewer or shorter columns, or page. " + pagingAdvice
	case q.DefaultLimit > 0:
		return "Add your own LIMIT, filter or aggregate. " + pagingAdvice
	}
	return "Page, filter or aggregate to see the rest. " + pagingAdvice
}

// notices says what the table left out or changed. The advice follows if rows are missing.
func (t *Table) notices(advice string) []string {
	var notices []string
	switch t.stopped {
	case stoppedByRows:
		notices = append(notices, fmt.Sprintf("More rows exist than the %d shown.", t.rows), advice)
	case stoppedByBytes:
		notices = append(notices, fmt.Sprintf("More rows exist than the %d that fit in %d bytes (--max-result-bytes).", t.rows, t.budget.Bytes), advice)
	case notStopped:
	}
	if t.omittedColumns > 0 {
		notices = append(notices, fmt.Sprintf("The last %d columns did not fit; select them by name.", t.omittedColumns))
	}
	if t.cutText {
		notices = append(notices, "Text that ends in "+cutMark+" was too long; read it in parts with substring() or unnest().")
	}
	if t.guarded {
		notices = append(notices, FormulaNotice)
	}
	return notices
}
