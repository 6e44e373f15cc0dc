// Package advice tells a caller what to do next about a statement, from its text and what the engine said of it.
package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// Failure is an engine's error and the SQL that caused it.
type Failure struct {
	Code, Message, SQL string
	Dialect            sqltext.Dialect
}

// Hint says how to correct the statement, or is "" when there is nothing to add to the error.
// Unknown columns and tables mostly get "": their nearest names are in the catalog.
func Hint(f Failure) string {
	m := mistake{Failure: f, message: strings.ToLower(f.Message), tokens: tokensOrNone(f.SQL, f.Dialect)}
	engineRules := kwdbHints
	if f.Dialect == sqltext.PostgreSQL {
		engineRules = postgresHints
	}
	for _, rule := range slices.Concat(typingHints, engineRules, commonHints) {
		if hint := rule.apply(m); hint != "" {
			return hint
		}
	}
	return ""
}

// hintRule gives a hint when all of its conditions hold. The first rule to give one wins.
type hintRule struct {
	code string // the SQLSTATE
	says string // lower-case parts of the message, between bars; one must be there
	also string // as says, for a second part that must be there too
	has  string // runs of lower-case words or symbols in the SQL, between bars; one must be there
	hint string
	// write makes the hint from the caller's SQL. If it returns "", hint is used.
	write func(mistake) string
}

func (r hintRule) apply(m mistake) string {
	matchesCode := r.code == "" || r.code == m.Code
	if !matchesCode || !anyHolds(r.says, m.says) || !anyHolds(r.also, m.says) || !anyHolds(r.has, m.has) {
		return ""
	}
	if r.write != nil {
		if hint := r.write(m); hint != "" {
			return hint
		}
	}
	return r.hint
}

// anyHolds takes choices between bars. With none, it holds.
func anyHolds(choices string, holds func(string) bool) bool {
	return choices == "" || slices.ContainsFunc(strings.Split(choices, "|"), holds)
}

// mistake is a Failure made ready for matching.
type mistake struct {
	Failure
	message string // in lower case
	tokens  *sqltext.Tokens
}

// tokensOrNone has no tokens for text that does not scan, so that no rule about the SQL matches it.
func tokensOrNone(sql string, dialect sqltext.Dialect) *sqltext.Tokens {
	tokens, problem := sqltext.Tokenize(sql, dialect)
	if problem != nil {
		tokens, _ = sqltext.Tokenize("", dialect)
	}
	return tokens
}

func (m mistake) says(part string) bool { return strings.Contains(m.message, part) }

func (m mistake) has(run string) bool { return len(m.find(run)) > 0 }

// find lists the tokens at which a run of words and symbols starts. In a run, # is any number.
func (m mistake) find(run string) (starts []int) {
	parts := strings.Fields(run)
	for i := range m.tokens.Len() {
		matched := 0
		for matched < len(parts) && m.tokenIs(i+matched, parts[matched]) {
			matched++
		}
		if matched == len(parts) {
			starts = append(starts, i)
		}
	}
	return starts
}

func (m mistake) tokenIs(i int, part string) bool {
	if part == "#" {
		return m.tokens.Kind(i) == sqltext.Number
	}
	return m.tokens.Word(i) == part || len(part) == 1 && m.tokens.Symbol(i) == part[0]
}

// quoted is what the message has between its first and last double quotes.
func (m mistake) quoted() string {
	first, last := strings.IndexByte(m.Message, '"'), strings.LastIndexByte(m.Message, '"')
	if first == last {
		return ""
	}
	return m.Message[first+1 : last]
}

// arguments is the text of each argument of the call whose name is token i, or nil if one is left out.
func (m mistake) arguments(i int) []string {
	inside := m.tokens.Inside(i + 1)
	if m.tokens.Symbol(inside.To-1) == ',' || slices.ContainsFunc(inside.List(), sqltext.Range.Empty) {
		return nil
	}
	return lists.Map(inside.List(), sqltext.Range.String)
}

// maxEcho bounds the caller's SQL in a hint. Cut SQL would not run, so a longer fix gives way to the general hint.
const maxEcho = 200

// echo sets a piece of SQL between two texts, or is "" if it does not fit on a short line.
func echo(before, sql, after string) string {
	if sql == "" || len(sql) > maxEcho || strings.ContainsAny(sql, "\r\n") {
		return ""
	}
	return before + sql + after
}
