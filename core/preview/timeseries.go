package preview

import (
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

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
