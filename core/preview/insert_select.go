package preview

import (
	"fmt"
	"slices"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// filledColumns are the columns of a time-series table that an INSERT's values go to, in order.
func (c *Change) filledColumns(table *schema.Table) []string {
	switch {
	case c.outline.Columns != nil:
		return c.outline.Columns
	case c.isValuesClause():
		return table.ColumnNames()
	}
	return table.FilledByQuery()
}

// isValuesClause reports what KWDB takes for INSERT … VALUES. In brackets or under UNION, VALUES is a query to it.
func (c *Change) isValuesClause() bool {
	source := c.outline.Source
	verb := source.Tokens.MainVerb(source.From)
	return source.Find("values") == verb && verb < source.To && !source.Has("union", "intersect", "except")
}

// sourceQuery is an INSERT's query by itself. Under SELECT *, KWDB would move its tags behind its other columns.
func (c *Change) sourceQuery() string { return c.withClause() + "(" + c.outline.Source.String() + ")" }

// Misplaced is why an INSERT … SELECT in the step must not be sent to a time-series table, or "". After
// ADD COLUMN it fills the columns in another order than SELECT * gives them. outputsOf names a query's columns.
func (s *Step) Misplaced(insert *Change, table *schema.Table, outputsOf func(sql string) ([]string, error)) string {
	if insert.outline.Columns != nil || insert.isValuesClause() {
		return ""
	}
	const cause = "After ADD COLUMN, an INSERT … SELECT with no list of columns fills the added column after the tags, while SELECT * gives it before them."
	name := sqltext.QuotePath(insert.Targets[0]...)
	if slices.Contains(s.widened, lastPart(insert.Targets[0])) {
		return "values may change places, as the script adds to " + name + ". " + cause + " Name the columns after the table." + nothingRun
	}
	shown, filled := table.ColumnNames(), table.FilledByQuery()
	if slices.Equal(shown, filled) {
		return ""
	}
	outputs, err := outputsOf(insert.sourceQuery())
	finding := "values may change places"
	if err == nil {
		if finding = misplacement(outputs, shown, filled); finding == "" {
			return ""
		}
	}
	return fmt.Sprintf("%s. %s%s Name the columns in the order of the query, as in INSERT INTO %s (%s) SELECT …",
		finding, cause, nothingRun, name, result.Cut(schema.QuotedList(shown), maxAdviceBytes))
}

// misplacement lets a query pass whose names show that it keeps to the order that is filled, or that fits
// the table as it was before a column was added.
func misplacement(outputs, shown, filled []string) (finding string) {
	for i, output := range outputs[:min(len(outputs), len(filled))] {
		switch {
		case output == filled[i] || shown[i] == filled[i]:
		case slices.Contains(filled, output):
			return "values would change places: " + sqltext.QuoteName(output) + " would be stored as " + sqltext.QuoteName(filled[i])
		case slices.Contains(filled[i:min(len(outputs), len(filled))], shown[i]):
			finding = "values may change places"
		}
	}
	return finding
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
