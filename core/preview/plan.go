package preview

import (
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
	Devices bool
	Sample  string
	// Caution is what the count does not show.
	Caution Wording
}

// Plan derives the SELECTs. timeSeries is the target if it is a time-series table, and otherwise nil.
func (c *Change) Plan(timeSeries *schema.Table) Plan {
	o, p := c.outline, Plan{Obstacle: c.Obstacle()}
	switch {
	case timeSeries != nil && c.Verb == "delete":
		p.Caution = timeSeriesDelete
	case timeSeries != nil:
		p.Caution = timeSeriesWrite
	case c.replacesByKey():
		p.Caution.plain = "A row whose key exists would overwrite it; how many do is not counted."
	}
	with := c.withClause()
	switch {
	case p.Obstacle != "":
	case c.rows != nil:
		p.Known, p.Sample = int64(len(c.rows)), with+c.sampleOfRows()
	case o.Source.Begins("default", "values"):
		p.Known = 1
	case c.IsInsert():
		p.countRowsOf(with, "SELECT * FROM ("+o.Source.String()+") AS source")
	case c.Verb == "update" && timeSeries != nil:
		p.Devices = true
		p.countRowsOf(with, "SELECT "+schema.QuotedList(timeSeries.PrimaryKey)+" FROM "+timeSeries.Devices()+c.whereOfDevices())
	case !o.Tail.Empty():
		p.countRowsOf(with, "SELECT *"+c.fromAndWhere()+" "+o.Tail.String())
	default:
		p.Count, p.Sample = with+"SELECT count(*)"+c.fromAndWhere(), with+"SELECT *"+c.fromAndWhere()
	}
	return p
}

func (c *Change) withClause() string { return c.outline.With.String() + " " }

func (p *Plan) countRowsOf(with, query string) {
	p.Count, p.Sample = with+"SELECT count(*) FROM ("+query+") AS affected", with+query
}

// fromAndWhere is the FROM and WHERE of the rows that change. EXISTS counts a row once, however many it joins.
func (c *Change) fromAndWhere() string {
	o, where := c.outline, ""
	if !o.Where.Empty() {
		where = " WHERE " + o.Where.String()
	}
	if !o.Joined.Empty() {
		where = " WHERE EXISTS (SELECT 1 FROM " + o.Joined.String() + where + ")"
	}
	return " FROM " + o.Table.String() + where
}

// whereOfDevices is the WHERE of a time-series write for its table's Devices, which go by no table's name.
func (c *Change) whereOfDevices() string {
	where := c.outline.Where
	if where.Empty() {
		return ""
	}
	var edits sqltext.Edits
	for _, name := range where.Names() {
		if len(name.Path()) > 1 {
			edits.Set(name, sqltext.QuoteName(name.LastName()))
		}
	}
	return " WHERE " + edits.Text(where)
}

func (c *Change) sampleOfRows() string {
	shown := c.outline.Tokens.Range(c.rows[0].From, c.rows[min(len(c.rows), SampleRows)-1].To)
	values := "SELECT * FROM (VALUES " + shown.String() + ") AS new_rows"
	if columns := c.outline.Columns; columns != nil {
		values += " (" + schema.QuotedList(columns) + ")"
	}
	return values
}

// NameChecks are SELECTs of no rows that fail as the write would if it misspells a column where no
// count reads it: among those that it fills, or in their new values.
func (c *Change) NameChecks() (checks []string) {
	o := c.outline
	if o.Action == sqltext.Unrecognised || !c.IsInsert() && c.targetIsShadowed() {
		return nil
	}
	filled, values := o.Columns, []string(nil)
	for _, assignment := range o.Set.List() {
		sides := assignment.Split(func(i int) bool { return o.Tokens.Symbol(i) == '=' })
		if len(sides) < 2 {
			continue
		}
		for _, column := range sides[0].Unbracketed().List() {
			filled = append(filled, o.Tokens.Name(column.From))
		}
		if value := assignment.After(sides[0].Len() + 1); !sides[0].InBrackets() && !value.Begins("default") {
			values = append(values, value.String())
		}
	}
	if filled != nil {
		checks = append(checks, "SELECT "+schema.QuotedList(filled)+" FROM "+sqltext.QuotePath(c.Targets[0]...)+" LIMIT 0")
	}
	if values != nil {
		tables := o.Table.String()
		if !o.Joined.Empty() {
			tables += ", " + o.Joined.String()
		}
		checks = append(checks, c.withClause()+"SELECT "+strings.Join(values, ", ")+" FROM "+tables+" LIMIT 0")
	}
	return checks
}
