package preview

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// KWDB does not run the WHERE of a time-series DELETE or UPDATE. It takes tags and spans of time out of
// it, and for many shapes these are not the rows that a SELECT finds. So only proved shapes are sent.

const (
	deleteShape = "A time-series DELETE is sent only with = on primary tags, and one range or one list of times."
	updateShape = "A time-series UPDATE is sent only with = on every primary tag, and no other condition."
	nothingRun  = " Nothing was run."
	// maxAdviceBytes keeps a refusal whole in an error's text.
	maxAdviceBytes = 1000
)

// Filtered is a DELETE or UPDATE that a statement would carry out, with the values of its placeholders.
type Filtered struct {
	*Change
	Target Target
	params [][]byte
}

// Unproved is why it must not be sent to a time-series table, with what to send instead, or "". zone
// is that of the connection.
func (w Filtered) Unproved(table *schema.Table, zone *time.Location, version release.Version) string {
	o := w.outline
	switch {
	case !o.With.Empty() || !o.Joined.Empty() || !o.Tail.Empty() || o.Has("returning"):
		return w.refusal("it has WITH, a join, ORDER BY, LIMIT or RETURNING", w.howToFindRows(table))
	case w.Verb == "update" && w.setsOtherThanTags(table):
		return "a time-series UPDATE sets ordinary tags only. To correct a measurement, INSERT the whole row again " +
			"with the same timestamp and primary tags, which overwrites it by default." + nothingRun
	case o.Where.Empty() && w.Verb == "update":
		return w.refusal("it has no WHERE", w.howToFindRows(table))
	case o.Where.Empty():
		return ""
	}
	f := filter{table: table, params: w.params, zone: zone}
	selections, err := f.read(o.Where)
	isNoDevice := func(s selection) bool { return s.isByTime() || len(s.tags) < len(table.PrimaryKey) }
	hasSomeTags := func(s selection) bool { return len(s.tags) > 0 && len(s.tags) < len(table.PrimaryKey) }
	if w.Verb == "update" && hasBracketedPlaceholder(o.Where) { // KWDB 3 fails on it, and 2.2 reports 0 rows
		f.noteFlaw("it has a parameter inside brackets")
	}
	switch {
	case err != nil:
		return w.refusal(err.Error(), w.howToFindRows(table))
	case len(selections) == 0:
		return w.matchesNothing(f.flaw)
	case w.Verb == "update" && slices.ContainsFunc(selections, isNoDevice):
		return w.refusal("its WHERE does not name whole devices", w.howToFindRows(table))
	case !version.Has(release.PartialTagDelete) && slices.ContainsFunc(selections, hasSomeTags):
		return w.refusal("this version deletes by all of the primary tags, or by none", w.howToFindRows(table))
	case f.flaw != "":
		return w.refusal(f.flaw, w.statementsFor(selections, table))
	}
	return ""
}

func hasBracketedPlaceholder(where sqltext.Range) bool {
	t := where.Tokens
	for i := where.From; i < where.To; i = t.Next(i) {
		if t.Inside(i).HasPlaceholder() {
			return true
		}
	}
	return false
}

// Unchecked is why it must not be sent to a table that could not be looked up, or "".
func (w Filtered) Unchecked(cause error) string {
	if w.Verb == "delete" && w.outline.Where.Empty() {
		return ""
	}
	return fmt.Sprintf("the table of %s could not be looked up (%.200s), and on a time-series table KWDB may change other rows than its WHERE names. "+
		"Send it in a call of its own, with the table named as database.table.", w.withArticle(), cause) + nothingRun
}

func (w Filtered) refusal(reason, advice string) string {
	shape := deleteShape
	if w.Verb == "update" {
		shape = updateShape
	}
	return "KWDB may not change just the rows that this " + strings.ToUpper(w.Verb) + " names: " + reason + ". " + shape + nothingRun + " " + advice
}

func (w Filtered) matchesNothing(flaw string) string {
	cause := "as its conditions exclude each other or its span of time is empty"
	if strings.HasSuffix(flaw, " is NULL") || strings.Contains(flaw, " cannot hold ") {
		cause = "as " + flaw
	}
	return "the WHERE of this time-series " + strings.ToUpper(w.Verb) + " matches 0 rows, " + cause + ". KWDB could take other rows for it." + nothingRun
}

// howToFindRows is the advice for a WHERE that only the database can work out.
func (w Filtered) howToFindRows(table *schema.Table) string {
	tags := result.Cut(schema.QuotedList(table.PrimaryKey), 200)
	if w.Verb == "update" {
		return "SELECT DISTINCT " + tags + " of the devices first, then send one UPDATE for each."
	}
	example := selection{tags: map[string]string{}, times: []bound{{literal: "…"}}}
	for _, tag := range table.PrimaryKey {
		example.tags[tag] = "…"
	}
	return "Work out a time first, as with SELECT now() - 30d, and write it as a plain string. For other conditions, SELECT " + tags + ", " +
		sqltext.QuoteName(table.TimeColumn()) + " of the rows first, then send for each device: " + w.head(table) + example.where(table)
}

// head is the statement up to its WHERE, with its parameters written in.
func (w Filtered) head(table *schema.Table) string {
	o := w.outline
	if w.Verb == "delete" {
		return "DELETE FROM " + o.Table.String()
	}
	var assignments []string
	for _, assignment := range o.Set.List() {
		text, name, value := assignment.String(), o.Tokens.Name(assignment.From), assignment.After(2)
		if given, plain := plainValue(value, w.params); plain && o.Tokens.Kind(value.From) == sqltext.Placeholder {
			tag, _ := table.Column(name)
			text = sqltext.QuoteName(name) + " = " + literalFor(tag, given)
		}
		assignments = append(assignments, text)
	}
	return "UPDATE " + o.Table.String() + " SET " + strings.Join(assignments, ", ")
}

// statementsFor never cuts a statement, which would then name other rows.
func (w Filtered) statementsFor(selections []selection, table *schema.Table) string {
	var statements []string
	head, room, seen := w.head(table), maxAdviceBytes, map[string]bool{}
	for _, s := range selections {
		where := s.where(table)
		if seen[where] {
			continue
		}
		seen[where] = true
		if room -= len(head) + len(where) + len(";\n"); room >= 0 {
			statements = append(statements, head+where+";")
		}
	}
	switch len(statements) {
	case 0:
		return w.howToFindRows(table)
	case len(seen):
		return "Send this instead:\n" + strings.Join(statements, "\n")
	}
	return fmt.Sprintf("Send a script of %d statements instead, of which these are the first:\n%s", len(seen), strings.Join(statements, "\n"))
}

var bareLiteral = lazy.Regexp(`^(?:true|false|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)$`)

// literalFor spells a parameter as SQL. KWDB takes no string for a tag that is a number.
func literalFor(tag schema.Column, value []byte) string {
	switch {
	case value == nil:
		return "NULL"
	case (tag.Family().IsNumber() || tag.Family() == sqltype.Boolean || tag.Family() == sqltype.Timestamp) && bareLiteral().Match(value):
		return string(value)
	}
	return sqltext.QuoteString(string(value))
}

func (c *Change) setsOtherThanTags(table *schema.Table) bool {
	return slices.ContainsFunc(c.outline.Set.List(), func(assignment sqltext.Range) bool {
		column, named := table.Column(assignment.Tokens.Name(assignment.From))
		return named && (!column.Tag || table.InKey(column))
	})
}
