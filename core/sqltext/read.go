package sqltext

import (
	"strconv"
	"strings"
)

// Read is one statement that changes nothing. Only Classify makes one, and the read path takes nothing else.
type Read struct {
	input     string
	statement *Statement
	limit     int // the LIMIT to append, or 0
}

// Checked classifies SQL that the server built itself, perhaps around a caller's fragment.
func Checked(sql string, dialect Dialect) (Read, error) {
	verdict := Classify(sql, dialect)
	read, ok := verdict.Read()
	if !ok {
		return Read{}, &Problem{verdict.Reason, verdict.Start, verdict.End}
	}
	return read, nil
}

// Rewritten is the read with another statement in the place of its own. It keeps the leading comments and any added LIMIT.
func (r Read) Rewritten(statement string) (Read, error) {
	start, _ := pastedBounds(r.input)
	first, _ := r.statement.whole.Tokens.Span(r.statement.whole.From)
	rewritten, err := Checked(r.input[start:first]+statement, r.Dialect())
	rewritten.limit = r.limit
	return rewritten, err
}

// Statement is the read as a statement of a script.
func (r Read) Statement() *Statement { return r.statement }

// Dialect is the engine for which the verdict holds.
func (r Read) Dialect() Dialect { return r.statement.whole.Tokens.dialect }

// SQL is the text to send: the statement with its leading comments, and any LIMIT that was added.
func (r Read) SQL() string {
	start, _ := pastedBounds(r.input)
	_, end := r.statement.whole.Tokens.Span(r.statement.whole.To - 1)
	sql := strings.TrimLeft(r.input[start:end], " \t\r\n\f\v")
	if r.limit == 0 {
		return sql
	}
	return sql + " LIMIT " + strconv.Itoa(r.limit)
}

// Text is the statement alone, from its first token to its last, to be set inside another.
func (r Read) Text() string { return r.statement.Text }

// Verb is the statement's main word in lower case, such as "select" or "show".
func (r Read) Verb() string { return r.statement.Verb }

// Tokens gives the text's tokens, of which the statement is [from, to).
func (r Read) Tokens() (t *Tokens, from, to int) { return r.statement.Tokens() }

// Slip describes a slip of typing that leaves the read valid, but with another meaning. It is "" if there is none.
func (r Read) Slip() string { return r.statement.whole.Tokens.Slip() }

// Historical reports AS OF SYSTEM TIME, which KWDB refuses inside a transaction.
func (r Read) Historical() bool { return r.statement.inspection.historical }
