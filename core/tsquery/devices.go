package tsquery

import (
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// deviceList is a [SHOW TAG VALUES FROM t] in a FROM. KWDB pushes the query around it into the engine, as it does
// with the table itself. Its scan has a table of only the tags.
type deviceList struct {
	*scan
	statement sqltext.Range
}

func (r *rewriter) findDeviceLists() error {
	for _, block := range r.reading.Selects {
		for _, source := range block.Sources {
			t, start := source.Tokens, source.From
			if t.Symbol(start) != '[' || !t.Inside(start).Begins("show", "tag", "values", "from") || source.Numbered {
				continue
			}
			path, _ := t.Path(t.Inside(start).Without("show", "tag", "values", "from").From)
			if path == nil {
				continue
			}
			if len(r.deviceLists) == maxTables {
				return errTooManyTables
			}
			table, err := r.db.Table(path)
			if err != nil {
				return err
			}
			tags := *table
			tags.Columns = lists.Filter(table.Columns, func(c schema.Column) bool { return c.Tag })
			if table.Type == schema.TimeSeries {
				r.deviceLists = append(r.deviceLists, deviceList{&scan{rewriter: r, block: block, source: source, table: &tags}, t.Range(start, t.Next(start))})
			}
		}
	}
	return nil
}

// fenceDevices leaves the engine only the lookup of primary tags. Every condition is tested again above the fence.
func (d *deviceList) fenceDevices() {
	d.method = max(d.method, Summarised)
	d.readConditions()
	lookups := lists.Filter(d.proved, func(c condition) bool { return d.table.InKey(c.column) && c.values != nil })
	tags := schema.QuotedList(d.table.ColumnNames())
	d.edits.Set(d.statement, "(SELECT "+tags+" FROM (SELECT "+tags+" FROM "+d.statement.String()+whereOf(lookups)+
		") WITH ORDINALITY AS devices ("+tags+", "+sqltext.QuoteName(d.unusedName("place"))+"))")
}
