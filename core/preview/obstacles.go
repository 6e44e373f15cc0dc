package preview

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// Obstacle is why no SELECT can count what the statement changes, whatever its table is. It is "" if one may.
func (c *Change) Obstacle() string {
	o := c.outline
	switch {
	case o.Action == sqltext.Unrecognised:
		return o.Doubt
	case len(o.Nested) > 0:
		return "it holds " + newChange(o.Nested[0]).withArticle() + " inside another statement; send that by itself"
	case c.IsRowChange():
		return c.whyCountWouldDiffer()
	case o.Action == sqltext.Removes:
		return ""
	}
	return "no SELECT shows what this " + strings.ToUpper(c.Verb) + " does"
}

// whyCountWouldDiffer is why the derived SELECT, or the number of literal rows, would differ from the write. It is "" if neither would.
func (c *Change) whyCountWouldDiffer() string {
	o := c.outline
	switch {
	case c.maySkipConflicts():
		return "ON CONFLICT may pass over some of its rows"
	case len(c.rows) == 1 && c.rows[0].Calls(returnsSet):
		return "a function in VALUES returns a set of rows; write it as INSERT … SELECT"
	case c.rows != nil:
		return ""
	case !c.IsInsert() && c.targetIsShadowed():
		return "a WITH query has the name of its table; rename that query"
	case slices.ContainsFunc([]sqltext.Range{o.With, o.Joined, o.Where, o.Tail, c.sourceAfterColumns()}, isRandom):
		return "random() picks other rows each time"
	}
	return ""
}

// maySkipConflicts reports ON CONFLICT DO NOTHING, or DO UPDATE with a WHERE.
func (c *Change) maySkipConflicts() bool {
	_, action := c.outline.Conflict.Cut("do")
	return !c.outline.Conflict.Empty() && (!c.replacesByKey() || action.Has("where"))
}

func isRandom(r sqltext.Range) bool {
	return !r.Empty() && (r.Has("tablesample") || r.Calls(func(function string) bool {
		return strings.Contains(function, "random") || function == "uuid_v4" || function == "unique_rowid"
	}))
}

// targetIsShadowed reports a WITH query that a SELECT would read in place of the table that is changed.
func (c *Change) targetIsShadowed() bool {
	return slices.ContainsFunc(c.outline.CTEs, func(cte sqltext.CTE) bool {
		return cte.Body.From < c.outline.With.To && slices.Equal(c.Targets[0], []string{cte.Name})
	})
}

// selectList is the output columns of an INSERT's query, or empty where they affect which rows it gives.
func (c *Change) selectList() sqltext.Range {
	source := c.outline.Source
	if !source.Begins("select") || source.Begins("select", "distinct") || source.Has("union", "intersect", "except", "group") {
		return source.Tokens.Range(source.From, source.From)
	}
	return source.Tokens.Range(source.From+1, source.Find("from", "where"))
}

// sourceAfterColumns is an INSERT's query without its selectList.
func (c *Change) sourceAfterColumns() sqltext.Range {
	source := c.outline.Source
	source.From = c.selectList().To
	return source
}

// returnsSet knows the common built-in functions that make several rows of a one-row VALUES on PostgreSQL.
func returnsSet(function string) bool {
	if rest, ok := strings.CutPrefix(strings.Replace(function, "jsonb_", "json_", 1), "json_"); ok {
		return slices.Contains([]string{"array_elements", "array_elements_text", "each", "each_text", "object_keys", "path_query"}, rest)
	}
	return slices.Contains([]string{"generate_series", "generate_subscripts", "unnest", "regexp_matches", "regexp_split_to_table", "string_to_table"}, function)
}
