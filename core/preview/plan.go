package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// SampleRows is how many affected rows a preview shows.
const SampleRows = 5

// Plan is the SELECTs behind the preview of one INSERT, UPSERT, UPDATE or DELETE. They keep the
// statement's placeholders until Bind.
type Plan struct {
	// Count gives the number of affected rows. It is "" if Known is that number, or there is an Obstacle.
	Count    string
	Known    int64
	Obstacle string
	// Devices says that the count is of devices, as a time-series UPDATE's is.
	Devices  bool
	Sample   string
	Warnings []string
}

// IsRowChange reports whether the change has a Plan.
func (c *Change) IsRowChange() bool {
	return slices.Contains([]string{"insert", "upsert", "update", "delete"}, c.Verb)
}

// Plan derives the SELECTs. timeSeries is the target if it is a time-series table, and otherwise nil.
func (c *Change) Plan(timeSeries *schema.Table) Plan {
	p := Plan{Obstacle: cmp.Or(c.obstacle, c.miscount())}
	if danger := c.Danger(func([]string) bool { return timeSeries != nil }); danger != "" {
		p.Warnings = append(p.Warnings, danger)
	}
	if timeSeries != nil && !slices.Contains(p.Warnings, timeSeriesDelete) {
		p.Warnings = append(p.Warnings, "A time-series write is not reversible, even in a transaction.")
	}
	if timeSeries != nil && c.exceedsTimeSeriesFilter(timeSeries) {
		p.Warnings = append(p.Warnings, "KWDB is likely to refuse it: on a time-series table, UPDATE needs = on every primary tag, "+
			"and DELETE takes only that and comparisons of the timestamp.")
	}
	with := c.t.Text(c.from, c.verb) + " "
	switch rows := c.literalRows(); {
	case p.Obstacle != "":
	case rows != nil:
		p.Known = int64(len(rows))
		p.Sample = with + c.sampleOf(rows)
	case c.t.Words(c.source.from, "default", "values") && !c.source.empty():
		p.Known = 1
	case c.Verb == "insert" || c.Verb == "upsert":
		p.countRowsOf(with, "SELECT * FROM ("+c.text(c.source)+") AS source")
		if timeSeries != nil {
			p.Warnings = append(p.Warnings, "A row for an existing device and timestamp would overwrite that reading; how many do is not counted.")
		}
	case c.Verb == "update" && timeSeries != nil:
		p.Devices = true
		p.countRowsOf(with, "SELECT DISTINCT "+schema.QuotedList(timeSeries.PrimaryKey)+c.matching())
	case !c.tail.empty():
		p.countRowsOf(with, "SELECT *"+c.matching()+" "+c.text(c.tail))
	default:
		p.Count, p.Sample = with+"SELECT count(*)"+c.matching(), with+"SELECT *"+c.matching()
	}
	return p
}

func (c *Change) exceedsTimeSeriesFilter(table *schema.Table) bool {
	for i := c.where.from; i < c.where.to; i++ {
		column, named := table.Column(c.t.Name(i))
		if named && !table.InKey(column) && column.Name != table.TimeColumn() || slices.Contains([]string{"in", "between", "like"}, c.t.Keyword(i)) {
			return true
		}
	}
	return c.Verb == "update" && c.where.empty()
}

func (p *Plan) countRowsOf(with, query string) {
	p.Count, p.Sample = with+"SELECT count(*) FROM ("+query+") AS affected", with+query
}

// matching is the FROM and WHERE of the rows that change. EXISTS counts a row once, however many it joins.
func (c *Change) matching() string {
	where := ""
	if !c.where.empty() {
		where = " WHERE " + c.text(c.where)
	}
	if !c.joined.empty() {
		where = " WHERE EXISTS (SELECT 1 FROM " + c.text(c.joined) + where + ")"
	}
	return " FROM " + c.text(c.target) + where
}

func (c *Change) sampleOf(rows []span) string {
	values := "SELECT * FROM (VALUES " + c.t.Text(rows[0].from, rows[min(len(rows), SampleRows)-1].to) + ") AS new_rows"
	if c.columns != nil {
		values += " (" + schema.QuotedList(c.columns) + ")"
	}
	return values
}

// Losses gives, for each column that an ALTER TABLE drops or else for the whole table, a label and the
// SELECT that counts what it holds.
func (c *Change) Losses(table schema.Entry) (labels, counts []string) {
	if c.Object != "column" {
		only := ""
		if c.Verb == "truncate" && c.t.Find(c.from, c.to, "only") < c.to {
			only = "ONLY "
		}
		return []string{table.SQLName()}, []string{"SELECT count(*) FROM " + only + table.Path()}
	}
	for _, column := range c.columns {
		labels = append(labels, table.SQLName()+"."+sqltext.QuoteName(column))
		counts = append(counts, "SELECT count("+sqltext.QuoteName(column)+") FROM "+table.Path())
	}
	return labels, counts
}

// Cascades reports CASCADE.
func (c *Change) Cascades() bool { return c.t.Find(c.from, c.to, "cascade") < c.to }

// Bind checks that a derived SELECT is a read, and gives it just the parameters that it kept.
func Bind(sql string, dialect sqltext.Dialect, params [][]byte) (sqltext.Read, [][]byte, error) {
	t, problem := sqltext.Tokenize(sql, dialect)
	if problem != nil {
		return sqltext.Read{}, nil, problem
	}
	var text strings.Builder
	var kept [][]byte
	renumbered, done := map[int]int{}, 0
	for i := range t.Len() {
		if t.Kind(i) != sqltext.Placeholder {
			continue
		}
		n, err := strconv.Atoi(t.Text(i, i+1)[1:])
		if err != nil || n < 1 || n > len(params) {
			return sqltext.Read{}, nil, fmt.Errorf("params has no value for %.20s", t.Text(i, i+1))
		}
		if renumbered[n] == 0 {
			kept = append(kept, params[n-1])
			renumbered[n] = len(kept)
		}
		start, end := t.Span(i)
		text.WriteString(sql[done:start] + "$" + strconv.Itoa(renumbered[n]))
		done = end
	}
	read, err := sqltext.Checked(text.String()+sql[done:], dialect)
	return read, kept, err
}
