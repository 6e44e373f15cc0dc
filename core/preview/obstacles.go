package preview

import (
	"slices"
	"strings"
)

// miscount is why the derived SELECT, or the number of literal rows, would differ from the write. It is "" if neither would.
func (c *Change) miscount() string {
	if rows := c.literalRows(); rows != nil {
		if len(rows) == 1 && c.calls(rows[0], returnsSet) {
			return "a function in VALUES returns a set of rows; write it as INSERT … SELECT"
		}
		return ""
	}
	if c.source.empty() && c.targetIsShadowed() {
		return "a WITH query has the name of its table; rename that query"
	}
	for _, choosesRows := range []span{{c.from, c.verb}, c.joined, c.where, c.tail, c.sourceAfterColumns()} {
		if c.calls(choosesRows, func(name string) bool { return name == "random" }) {
			return "random() picks other rows each time"
		}
	}
	return ""
}

// targetIsShadowed reports a WITH query that a SELECT would read in place of the table that is changed.
func (c *Change) targetIsShadowed() bool {
	for i := c.from + 1; i < c.verb; i = c.t.Next(i) {
		if len(c.Targets) > 0 && slices.Equal(c.Targets[0], []string{c.t.Name(i)}) {
			return true
		}
	}
	return false
}

// sourceAfterColumns is an INSERT's query without a select list that has no say in the number of rows.
func (c *Change) sourceAfterColumns() span {
	if c.t.Word(c.source.from) != "select" || c.t.Word(c.source.from+1) == "distinct" {
		return c.source
	}
	return span{c.t.Find(c.source.from, c.source.to, "from", "where"), c.source.to}
}

func (c *Change) calls(s span, matches func(function string) bool) bool {
	for i := s.from; i < s.to; i++ {
		if c.t.Symbol(i+1) == '(' && matches(c.t.Name(i)) {
			return true
		}
	}
	return false
}

// returnsSet knows the common built-in functions that make several rows of a one-row VALUES on PostgreSQL.
func returnsSet(function string) bool {
	if rest, ok := strings.CutPrefix(strings.Replace(function, "jsonb_", "json_", 1), "json_"); ok {
		return slices.Contains([]string{"array_elements", "array_elements_text", "each", "each_text", "object_keys", "path_query"}, rest)
	}
	return slices.Contains([]string{"generate_series", "generate_subscripts", "unnest", "regexp_matches", "regexp_split_to_table", "string_to_table"}, function)
}
