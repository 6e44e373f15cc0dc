package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// latestQuery is SELECT DISTINCT ON (keys) outputs FROM table ORDER BY keys, time DESC.
type latestQuery struct {
	*selectBlock
	table    *PlanTable
	keys     []string
	keyList  sqltext.Range
	outputs  sqltext.Range
	ordering []sqltext.Range
}

func (r *review) checkLatestByDistinct() {
	for _, b := range r.selects {
		q, ok := asLatestQuery(b)
		if !ok {
			continue
		}
		f := Finding{Rule: "distinct-on-latest", Table: q.table.sqlName(),
			Evidence: "DISTINCT ON (" + q.keyList.String() + ") reads and sorts every row to keep the newest of each group."}
		if q.table.TimeSeries {
			f.Fix = "Use GROUP BY " + q.keyList.String() + " with last_row(column) for each value. Not last(): it skips NULLs, so its rows can differ."
			edits := q.lastRowEdits()
			r.edits = append(r.edits, edits...)
			if edits == nil {
				f.Fix += " No rewrite is given, as the rows may differ here; check yours with compare."
			}
		} else {
			if !slices.ContainsFunc(r.scans, func(s scan) bool { return s.table == q.table && s.isSorted() }) {
				continue
			}
			f.Fix = "An index in this order saves the sort: run the statement with write-query. " +
				"With a table of the groups, a LATERAL subquery with ORDER BY and LIMIT 1 then reads one row for each."
			f.Statement = "CREATE INDEX ON " + f.Table + " (" + schema.QuotedList(q.keys) + ", " + sqltext.QuoteName(q.timeColumn()) + " DESC)"
		}
		r.add(f)
	}
}

func (s scan) isSorted() bool {
	return slices.ContainsFunc(s.pipeline(), func(above *step) bool { return strings.HasSuffix(strings.ToLower(above.name), "sort") })
}

func (q latestQuery) timeColumn() string { return nameOf(sortedBy(q.ordering[len(q.ordering)-1])) }

// sortedBy is an item of ORDER BY without its direction.
func sortedBy(item sqltext.Range) sqltext.Range {
	return item.Tokens.Range(item.From, item.Find("asc", "desc", "nulls"))
}

func asLatestQuery(b *selectBlock) (q latestQuery, ok bool) {
	t, list := b.Tokens, b.clause("select")
	if !list.Begins("distinct", "on") || t.Symbol(list.From+2) != '(' || b.combined || len(b.sources) != 1 || b.sources[0].table == nil {
		return q, false
	}
	end := t.Next(list.From + 2)
	q = latestQuery{selectBlock: b, table: b.sources[0].table, keyList: t.Inside(list.From + 2),
		outputs: list.Tokens.Range(end, list.To), ordering: b.clause("order").After(1).List()}
	for _, key := range q.keyList.List() {
		if b.tableOfColumn(key) == nil {
			return q, false
		}
		q.keys = append(q.keys, nameOf(key))
	}
	if len(q.keys) == 0 || len(q.ordering) != len(q.keys)+1 || !q.ordering[len(q.keys)].Has("desc") {
		return q, false
	}
	if q.table.TimeSeries {
		return q, q.timeColumn() == q.table.timeColumn()
	}
	return q, q.table.column(q.timeColumn()).Family() == schema.Timestamp
}

// lastRowEdits is nil unless the rows are sure to stay. A group must be one device, whose timestamps
// cannot tie, and every output a plain column.
func (q latestQuery) lastRowEdits() []edit {
	notKey := func(name string) bool { return !slices.Contains(q.keys, name) }
	if slices.ContainsFunc(q.table.PrimaryKey, notKey) || q.Has("group", "having", "window", "fill") ||
		slices.ContainsFunc(q.keys, func(key string) bool { return !q.table.column(key).Tag }) {
		return nil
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
	for _, item := range q.outputs.List() {
		if item.String() == "*" {
			for _, c := range q.table.Columns {
				add(c.Name, sqltext.QuoteName(c.Name), c.Name)
			}
			continue
		}
		column := item.Tokens.Range(item.From, item.Find("as"))
		alias := nameOf(column)
		if column != item {
			alias = q.Tokens.Name(item.To - 1)
		}
		// ORDER BY would take an alias before the column of that name.
		if q.tableOfColumn(column) == nil || alias != nameOf(column) && q.table.column(alias).Name != "" {
			return nil
		}
		add(nameOf(column), column.String(), alias)
	}
	order := q.clause("order")
	byKeys := order.Tokens.Range(order.From-1, q.ordering[len(q.keys)-1].To)
	return []edit{
		{q.clause("select"), strings.Join(outputs, ", ")},
		{order.Tokens.Range(byKeys.From, order.To), "GROUP BY " + q.keyList.String() + " " + byKeys.String()},
	}
}
