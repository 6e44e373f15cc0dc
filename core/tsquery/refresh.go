package tsquery

import (
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// checkRefresh refuses to refresh a materialized view whose query KWDB may answer wrongly. That query cannot be
// rewritten, so it must be proved as it stands, or have the fences that CREATE MATERIALIZED VIEW is given here.
func (r *rewriter) checkRefresh() error {
	t, verb := r.statement.Tokens, r.statement.From
	for verb < r.statement.To && !t.Words(verb, "refresh", "materialized", "view") { // it may stand under EXPLAIN or PREPARE
		verb++
	}
	if verb == r.statement.To || t.Words(r.statement.To-3, "with", "no", "data") {
		return nil
	}
	path, _ := t.Path(t.Range(verb+3, r.statement.To).Without("concurrently").From)
	if path == nil {
		return nil
	}
	view, err := r.db.Table(path)
	if err != nil || view.Type != schema.MaterializedView {
		return err
	}
	query, err := parseStoredQuery(view)
	if err != nil {
		return err
	}
	isFenced, err := r.hasEveryFence(query)
	if err != nil || isFenced {
		return err
	}
	if decision, err := Decide(query.outline, nil, r.db); err != nil || decision.Method == AsWritten {
		return err
	}
	return Refusal("the materialized view " + sqltext.QuoteName(view.Name) + " reads a time-series table in a way that KWDB can answer wrongly. " +
		"Drop it and create it again with the same SQL through this server, which stores its query in a form that can be refreshed")
}

func (r *rewriter) hasEveryFence(query *storedQuery) (bool, error) {
	for _, block := range query.reading.Selects {
		for _, source := range block.Sources {
			if source.Path == nil || isSystemTable(source.Path) {
				continue
			}
			table, err := r.db.Table(source.Path)
			if err != nil {
				return false, err
			}
			if needsExpanding(table) || table.Type == schema.TimeSeries && !isBehindOwnFence(block) {
				return false, nil
			}
		}
	}
	return true, nil
}
