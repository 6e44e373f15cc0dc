package preview

import (
	"regexp"
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// timeSeriesWarnings says what a count does not show about a write to a time-series table.
func (c *Change) timeSeriesWarnings(table *schema.Table) []string {
	warnings := []string{"A time-series write is not reversible, even in a transaction."}
	switch {
	case c.Verb == "delete":
		if warnings = []string{timeSeriesDelete}; c.exceedsFilter(table) {
			warnings = append(warnings, "KWDB is likely to refuse it: a time-series DELETE takes only = on primary tags, for one value each, "+
				"and comparisons of the timestamp with plain literals.")
		}
	case c.Verb == "update":
		unmatched := slices.ContainsFunc(table.PrimaryKey, func(tag string) bool { return !c.names(c.where, tag) })
		if unmatched || c.exceedsFilter(table) || c.setsOtherThanTags(table) {
			warnings = append(warnings, "KWDB is likely to refuse it: a time-series UPDATE sets only ordinary tags, and needs = on every primary tag.")
		}
	case table.Retention != schema.KeptForEver:
		warnings = append(warnings, "A row older than the table's retention, "+table.Retention+", counts as inserted but is not stored.")
	}
	return warnings
}

func (c *Change) names(s span, column string) bool {
	for i := s.from; i < s.to; i++ {
		if c.t.Name(i) == column {
			return true
		}
	}
	return false
}

func (c *Change) exceedsFilter(table *schema.Table) bool {
	t, matched := c.t, map[string]bool{}
	for i := c.where.from; i < c.where.to; i++ {
		if column, named := table.Column(t.Name(i)); named && column.Name != table.TimeColumn() {
			if !table.InKey(column) || t.Symbol(i+1) != '=' && t.Symbol(i-1) != '=' || matched[column.Name] {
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
	return slices.ContainsFunc(c.list(span{c.target.to + 1, c.joined.from - 1}), func(assignment span) bool {
		column, named := table.Column(c.t.Name(assignment.from))
		return named && (!column.Tag || table.InKey(column))
	})
}

var fraction = regexp.MustCompile(`:\d\d\.(\d*[1-9])`)

// HasFinerBound reports a time in the WHERE with more digits than the column, which KWDB rounds one
// way in a DELETE and another in a SELECT.
func (c *Change) HasFinerBound(table *schema.Table, params [][]byte) bool {
	column, _ := table.Column(table.TimeColumn())
	for i := c.where.from; i < c.where.to; i++ {
		if kind := c.t.Kind(i); kind != sqltext.String && kind != sqltext.Placeholder {
			continue
		}
		if digits := fraction.FindStringSubmatch(c.inlined(span{i, i + 1}, params)); digits != nil && len(digits[1]) > precision(column.Type) {
			return true
		}
	}
	return false
}

// precision is the digits of a second that a time-series timestamp keeps.
func precision(columnType string) int {
	switch {
	case strings.HasSuffix(columnType, "(9)"):
		return 9
	case strings.HasSuffix(columnType, "(6)"):
		return 6
	}
	return 3
}
