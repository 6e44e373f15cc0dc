package preview

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// timeSeriesWarnings says what a count does not show about a write to a time-series table.
func (c *Change) timeSeriesWarnings(table *schema.Table) []string {
	warnings := []string{timeSeriesWrite}
	switch c.Verb {
	case "delete":
		if warnings = []string{timeSeriesDelete}; c.hasUnsupportedFilter(table) {
			warnings = append(warnings, "KWDB is likely to refuse it: a time-series DELETE takes only = on primary tags, for one value each, "+
				"and comparisons of the timestamp with plain literals.")
		}
	case "update":
		unmatched := slices.ContainsFunc(table.PrimaryKey, func(tag string) bool { return !mentions(c.outline.Where, tag) })
		if unmatched || c.hasUnsupportedFilter(table) || c.setsOtherThanTags(table) {
			warnings = append(warnings, "KWDB is likely to refuse it: a time-series UPDATE sets only ordinary tags, and needs = on every primary tag.")
		}
	}
	return warnings
}

// hasUnsupportedFilter reports a WHERE that does more than match each primary tag once and compare the time with literals.
func (c *Change) hasUnsupportedFilter(table *schema.Table) bool {
	where, t, matched := c.outline.Where, c.outline.Tokens, map[string]bool{}
	for i := where.From; i < where.To; i++ {
		if column, named := table.Column(t.Name(i)); named && column.Name != table.TimeColumn() {
			isEquality := t.Symbol(i+1) == '=' || t.Symbol(i-1) == '='
			if !table.InKey(column) || !isEquality || matched[column.Name] {
				return true
			}
			matched[column.Name] = true
		} else if word := t.Keyword(i); word == "between" || word == "now" || word == "select" || t.Symbol(i) == ':' {
			return true
		}
	}
	return false
}

func (c *Change) setsOtherThanTags(table *schema.Table) bool {
	return slices.ContainsFunc(c.outline.Set.List(), func(assignment sqltext.Range) bool {
		column, named := table.Column(assignment.Tokens.Name(assignment.From))
		return named && (!column.Tag || table.InKey(column))
	})
}

// HasFinerBound reports a time in the WHERE with more digits than the column, which KWDB rounds one
// way in a DELETE and another in a SELECT.
func (c *Change) HasFinerBound(table *schema.Table, params [][]byte) bool {
	for literal := range c.outline.Where.Literals() {
		text := literal.String()
		if value, plain := plainValue(literal, params); plain {
			text = string(value)
		}
		_, afterHour, _ := strings.Cut(text, ":")
		_, fraction, _ := strings.Cut(afterHour, ".")
		digits := fraction[:len(fraction)-len(strings.TrimLeft(fraction, "0123456789"))]
		if len(strings.TrimRight(digits, "0")) > table.TimePrecision() {
			return true
		}
	}
	return false
}

// Crash is why an INSERT into a time-series table must not be sent, or "". KWDB 3.2.1 panics, and the
// node stops, on rows that come from a query and leave out a column with a default. table is nil
// if it could not be looked up.
func (c *Change) Crash(table *schema.Table) string {
	if !c.IsInsert() || c.rows != nil || c.outline.Columns == nil {
		return ""
	}
	if table == nil {
		return "the table could not be looked up, and an INSERT … SELECT that leaves out a time-series column with a default stops the KWDB node. " +
			"Send it in a call of its own, or select a value for every column and leave out the list of columns. Nothing was run."
	}
	for _, column := range table.Columns {
		if column.Default != nil && !slices.Contains(c.outline.Columns, column.Name) {
			return "an INSERT … SELECT that leaves out a time-series column with a default stops the KWDB node. Give " +
				sqltext.QuoteName(column.Name) + " a value too. Nothing was run."
		}
	}
	return ""
}
