package tsquery

import (
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// These bound the work for views that stand on views.
const maxViewDepth, maxExpandedBytes = 16, 1 << 20

func needsExpanding(table *schema.Table) bool {
	return table != nil && table.Type == schema.View && table.Definition != ""
}

// viewsRead are the places where the statement names a view that hides a time-series table.
func (r *rewriter) viewsRead() (views []*scan) {
	for _, block := range r.reading.Selects {
		for _, source := range block.Sources {
			if table := r.tables[source]; needsExpanding(table) {
				views = append(views, &scan{rewriter: r, block: block, source: source, table: table})
			}
		}
	}
	return views
}

// decideThrough puts each view's query in the place of its name. KWDB would do the same, and then plan it unchecked.
func (r *rewriter) decideThrough(views []*scan) (Decision, error) {
	r.db.viewDepth++
	bytes := 0
	for _, view := range views {
		query, err := view.asSubquery()
		if err != nil {
			return Decision{}, err
		}
		if bytes += len(query); bytes > maxExpandedBytes || r.db.viewDepth > maxViewDepth {
			return Decision{}, Refusal("the statement's views over time-series tables are over 16 deep, or over 1 MiB of SQL; query the tables themselves")
		}
		view.replaceTable(query)
	}
	r.shortenQualifiers(views)
	if r.db.viewDepth == 1 {
		r.db.Table = beneathView(r.db.Table)
	}
	return r.decideAnew()
}

// BeneathViewError is a failure to look up a table that a view reads, and that the caller may never have named.
type BeneathViewError struct{ error }

func (e BeneathViewError) Unwrap() error { return e.error }

// Advice is for a user who may read the view and not the table.
func (BeneathViewError) Advice() string {
	return "KWDB can answer a view over a time-series table wrongly, so the view's query is checked and sent in its place. " +
		"That takes SELECT on all that the view reads."
}

func beneathView(lookUp func([]string) (*schema.Table, error)) func([]string) (*schema.Table, error) {
	return func(path []string) (*schema.Table, error) {
		table, err := lookUp(path)
		if err != nil {
			return nil, BeneathViewError{err}
		}
		return table, nil
	}
}

// asSubquery is the view's query in brackets, with the view's names for its columns. They are given by AS, since
// nothing follows a column through a list of names after an alias.
func (s *scan) asSubquery() (string, error) {
	query, err := parseStoredQuery(s.table)
	if err != nil {
		return "", err
	}
	columns := s.table.ColumnNames()
	outputs, ok := query.nameOutputs()
	if !ok || len(outputs) != len(columns) {
		return "", uncheckable(s.table, "does not name its columns one by one")
	}
	s.narrow(query)
	inner := sqltext.QuoteName(s.table.Name)
	items := make([]string, len(columns))
	for i, column := range columns {
		if items[i] = inner + "." + sqltext.QuoteName(outputs[i]); outputs[i] != column {
			items[i] += " AS " + sqltext.QuoteName(column)
		}
	}
	return "(SELECT " + strings.Join(items, ", ") + " FROM (" + query.String() + ") AS " + inner + ")", nil
}
