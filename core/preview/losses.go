package preview

import (
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Losses gives a label, and the SELECT that counts it, for each thing that the change takes from a table:
// a column, the readings past a retention, or all of it. Only a retention needs the table's columns.
func (c *Change) Losses(table *schema.Table) (labels, counts []string) {
	switch c.Object {
	case "column":
		for _, column := range c.columns {
			labels = append(labels, table.SQLName()+"."+sqltext.QuoteName(column))
			counts = append(counts, "SELECT count("+sqltext.QuoteName(column)+") FROM "+table.Path())
		}
		return labels, counts
	case "retention":
		return []string{table.SQLName() + " older than " + c.retention}, []string{"SELECT count(*) FROM " + table.Path() + " WHERE " +
			sqltext.QuoteName(table.TimeColumn()) + " < now() - INTERVAL " + sqltext.QuoteString(c.retention)}
	}
	only := ""
	if c.Verb == "truncate" && c.t.Find(c.from, c.to, "only") < c.to {
		only = "ONLY "
	}
	return []string{table.SQLName()}, []string{"SELECT count(*) FROM " + only + table.Path()}
}

// Cascades reports CASCADE.
func (c *Change) Cascades() bool { return c.t.Find(c.from, c.to, "cascade") < c.to }
