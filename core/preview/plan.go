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
	if timeSeries != nil {
		p.Warnings = c.timeSeriesWarnings(timeSeries)
	} else if c.Verb == "upsert" || c.updatesOnConflict {
		p.Warnings = []string{"A row whose key exists would overwrite it; how many do is not counted."}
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
