package preview

import (
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// maxLabelPart bounds what a label repeats of the statement.
const maxLabelPart = 200

// Losses gives a label, and the SELECT that counts it, for each thing that the change takes from a table:
// a column, the readings past a retention, or all of it. A retention needs the table's columns; given
// them, a column that DROP … IF EXISTS would not find is left out.
func (c *Change) Losses(table *schema.Table) (labels, counts []string) {
	o := c.outline
	switch c.Object {
	case "column":
		for _, column := range o.Columns {
			if _, exists := table.Column(column); !exists && table.Columns != nil && o.Has("exists") {
				continue
			}
			labels = append(labels, table.SQLName()+"."+result.Cut(sqltext.QuoteName(column), maxLabelPart))
			counts = append(counts, "SELECT count("+sqltext.QuoteName(column)+") FROM "+table.Path())
		}
		return labels, counts
	case "retention":
		retention := c.retention()
		return []string{table.SQLName() + " older than " + retention}, []string{"SELECT count(*) FROM " + table.Path() + " WHERE " +
			sqltext.QuoteName(table.TimeColumn()) + " < now() - INTERVAL " + sqltext.QuoteString(retention)}
	}
	only := ""
	if c.Verb == "truncate" && o.Has("only") {
		only = "ONLY "
	}
	return []string{table.SQLName()}, []string{"SELECT count(*) FROM " + only + table.Path()}
}

// retention is the amount and the unit. One that is cut is no valid retention either.
func (c *Change) retention() string {
	r := c.outline.Retention
	amount := r.Tokens.Range(r.From, min(r.From+1, r.To))
	return result.Cut(amount.String()+" "+r.After(1).String(), maxLabelPart)
}

// Cascades reports CASCADE.
func (c *Change) Cascades() bool { return c.outline.Has("cascade") }
