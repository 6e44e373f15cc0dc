package preview

import (
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
)

// Time passes between the saving of rows and the write. These rewrites make both mean the same rows.

// clockTypes has the type of each function that gives the time at which its statement began.
var clockTypes = map[string]string{
	"now": "TIMESTAMPTZ", "current_timestamp": "TIMESTAMPTZ", "transaction_timestamp": "TIMESTAMPTZ", "statement_timestamp": "TIMESTAMPTZ",
	"localtimestamp": "TIMESTAMP", "current_date": "DATE", "current_time": "TIMETZ", "localtime": "TIME",
}

// clocksIn finds the uses of those functions, each with its brackets.
func clocksIn(parts ...sqltext.Range) (clocks []sqltext.Range) {
	for _, part := range parts {
		t := part.Tokens
		for i := part.From; i < part.To; i++ {
			word, start := t.Word(i), i
			if t.Symbol(i-1) == '.' && t.Word(i-2) == "pg_catalog" {
				start = i - 2
			} else {
				word = t.Keyword(i)
			}
			if isCall := t.Symbol(i+1) == '('; clockTypes[word] != "" && isCall {
				clocks = append(clocks, t.Range(start, t.Next(i+1)))
			} else if strings.HasPrefix(word, "current_") && clockTypes[word] != "" || word == "localtime" || word == "localtimestamp" {
				clocks = append(clocks, t.Range(start, i+1))
			}
		}
	}
	return clocks
}

// pickingParts are the clauses that decide which rows the statement changes.
func (c *Change) pickingParts() []sqltext.Range {
	o := c.outline
	switch {
	case c.replacesByKey():
		return []sqltext.Range{o.With, o.Source}
	case c.IsInsert() && c.rows == nil:
		return []sqltext.Range{o.With, c.sourceAfterColumns()}
	}
	return []sqltext.Range{o.With, o.Joined, o.Where, o.Tail}
}

// ReadsClock reports a change whose rows depend on the time at which it runs.
func (c *Change) ReadsClock() bool { return c.IsRowChange() && clocksIn(c.pickingParts()...) != nil }

// At is the statement with the time written in.
func (c *Change) At(now time.Time) string {
	var edits sqltext.Edits
	for _, clock := range clocksIn(c.pickingParts()...) {
		path, next := clock.Tokens.Path(clock.From)
		precision := strings.TrimPrefix(clock.Tokens.Text(next, clock.To), "()")
		edits.Set(clock, "CAST("+timetext.Literal(now)+"::TIMESTAMPTZ AS "+clockTypes[lastPart(path)]+precision+")")
	}
	return edits.Text(c.outline.Range)
}

// readsRunningClock reports a use of the time that At does not write in.
func readsRunningClock(r sqltext.Range) bool {
	if r.Empty() {
		return false
	}
	for _, literal := range r.Literals() {
		if text, _ := literal.PlainString(); strings.EqualFold(strings.TrimSpace(text), "now") {
			return true
		}
	}
	return r.Calls(func(function string) bool { return slices.Contains([]string{"clock_timestamp", "timeofday"}, function) })
}

// Readings is what a time-series DELETE in a proved shape removes.
type Readings struct {
	selection
	write Filtered
	table *schema.Table
}

// Readings reports false unless the step is such a DELETE, and no earlier one changes what it means.
func (s *Step) Readings(table *schema.Table, params [][]byte, zone *time.Location) (Readings, bool) {
	r := Readings{write: Filtered{Change: s.Change, params: params}, table: table}
	if s.Verb != "delete" || s.mayLoseOtherRows || slices.Contains(s.filled, table.Name) {
		return r, false
	}
	if s.outline.Where.Empty() {
		return r, true
	}
	f := filter{table: table, params: params, zone: zone}
	selections, err := f.read(s.outline.Where)
	if err != nil || len(selections) != 1 {
		return r, false
	}
	r.selection = selections[0]
	return r, true
}

// UpTo leaves out the readings after last, which must be a time that the table can hold. It reports false if none would be left.
func (r Readings) UpTo(last time.Time) (Readings, bool) {
	bounded, hasAny := r.and(selection{last: &bound{last, "<=", timetext.Literal(last)}})
	if hasAny {
		r.selection = bounded
	}
	return r, hasAny
}

// Extent is a query for their number and the time of the last.
func (r Readings) Extent() string {
	return "SELECT count(*), max(" + sqltext.QuoteName(r.table.TimeColumn()) + ") FROM " + r.table.Path() + r.where(r.table)
}

// Delete is the statement that removes them. It has no placeholders.
func (r Readings) Delete() string { return r.write.head(r.table) + r.where(r.table) }

// AreWholeDevices reports that the DELETE takes the devices' tags too.
func (r Readings) AreWholeDevices() bool { return len(r.tags) > 0 && !r.isByTime() }
