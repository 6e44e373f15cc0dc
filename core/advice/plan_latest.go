package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// latestQuery is SELECT DISTINCT ON (keys) outputs FROM table ORDER BY keys, time DESC.
type latestQuery struct {
	*selectBlock
	table    *PlanTable
	keys     []string
	ordering []sqltext.Range
}

func (r *review) checkLatestByDistinct() {
	for _, b := range r.selects {
		q, ok := asLatestQuery(b)
		if !ok {
			continue
		}
		f := Finding{Rule: "distinct-on-latest", Table: q.table.sqlName(),
			Evidence: "DISTINCT ON (" + q.DistinctOn.String() + ") reads and sorts every row to keep the newest of each group."}
		if !slices.ContainsFunc(r.scans, func(s scan) bool { return s.table == q.table && s.isSorted() }) {
			continue
		}
		if q.table.TimeSeries {
			f.Fix = "Use GROUP BY " + q.DistinctOn.String() + " HAVING count(*) > 0, with last_row(column) for each value. Not last(): it skips NULLs, so its rows can differ."
			if !q.rewriteWithLastRow(&r.edits) {
				f.Fix += " No rewrite is given, as the rows may differ here; check yours with compare."
			}
		} else {
			f.Fix = "An index in this order saves the sort: run the statement with write-query. " +
				"With a table of the groups, a LATERAL subquery with ORDER BY and LIMIT 1 then reads one row for each."
			f.Statement = "CREATE INDEX ON " + f.Table + " (" + schema.QuotedList(q.keys) + ", " + sqltext.QuoteName(q.timeColumn()) + " DESC)"
		}
		r.add(f)
	}
}

// isSorted reports a sort of the scan's own rows, and not of a summary of them.
func (s scan) isSorted() bool {
	for _, above := range s.pipeline() {
		if isSort := strings.HasSuffix(strings.ToLower(above.name), "sort"); isSort || above.name == "group" {
			return isSort
		}
	}
	return false
}

func (q latestQuery) timeColumn() string { return q.ordering[len(q.ordering)-1].SortKey().LastName() }

func asLatestQuery(b *selectBlock) (q latestQuery, ok bool) {
	q = latestQuery{selectBlock: b, table: b.onlyTable(), ordering: b.OrderBy.List()}
	if q.table == nil {
		return q, false
	}
	for _, key := range q.DistinctOn.List() {
		if b.tableOfColumn(key) == nil {
			return q, false
		}
		q.keys = append(q.keys, key.LastName())
	}
	if len(q.keys) == 0 || len(q.ordering) != len(q.keys)+1 || !q.ordering[len(q.keys)].Has("desc") {
		return q, false
	}
	if q.table.TimeSeries {
		return q, q.timeColumn() == q.table.timeColumn()
	}
	return q, q.table.column(q.timeColumn()).Family() == sqltype.Timestamp
}

// rewriteWithLastRow does nothing unless the rows are sure to stay. A group must be one device, whose timestamps
// cannot tie, and every output a plain column.
func (q latestQuery) rewriteWithLastRow(edits *sqltext.Edits) bool {
	notKey := func(name string) bool { return !slices.Contains(q.keys, name) }
	if slices.ContainsFunc(q.table.PrimaryKey, notKey) || len(q.Items) == 0 || q.Has("group", "having", "window", "fill") ||
		slices.ContainsFunc(q.keys, func(key string) bool { return !q.table.column(key).Tag }) {
		return false
	}
	var outputs []string
	add := func(column, written, alias string) {
		if notKey(column) {
			written = "last_row(" + written + ")"
		}
		if notKey(column) || alias != column {
			written += " AS " + sqltext.QuoteName(alias)
		}
		outputs = append(outputs, written)
	}
	for _, item := range q.Items {
		if item.String() == "*" {
			for _, c := range q.table.Columns {
				add(c.Name, sqltext.QuoteName(c.Name), c.Name)
			}
			continue
		}
		column, alias := item.Value, item.Name()
		// ORDER BY would take an alias before the column of that name.
		if q.tableOfColumn(column) == nil || alias != column.LastName() && q.table.column(alias).Name != "" {
			return false
		}
		add(column.LastName(), column.String(), alias)
	}
	t := q.Tokens
	edits.Set(t.Range(q.Range.From+1, q.Items[len(q.Items)-1].To), strings.Join(outputs, ", "))
	// Without the HAVING, KWDB gives a row of NULLs for a device that has no reading in the range.
	edits.Set(t.Range(q.OrderBy.From-2, q.OrderBy.To),
		"GROUP BY "+q.DistinctOn.String()+" HAVING count(*) > 0 ORDER BY "+t.Text(q.OrderBy.From, q.ordering[len(q.keys)-1].To))
	return true
}
