package advice

import (
	"cmp"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// PlanTable is what the rules need to know of a table.
type PlanTable struct {
	Database string `json:"database,omitempty"`
	Schema   string `json:"schema,omitempty"`
	Name     string `json:"name"`
	// SQLName is the name to write in a statement. By default it is the whole path.
	SQLName    string       `json:"sql_name,omitempty"`
	TimeSeries bool         `json:"time_series,omitempty"`
	Sparse     bool         `json:"sparse,omitempty"`
	Columns    []PlanColumn `json:"columns"`
	// PrimaryKey is a time-series table's primary tags.
	PrimaryKey []string       `json:"primary_key,omitempty"`
	Indexes    []schema.Index `json:"indexes,omitempty"`
	// ViewQuery is the stored query of a view that may read a time-series table.
	ViewQuery string `json:"view_query,omitempty"`
}

// PlanColumn is a column or a tag.
type PlanColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Tag  bool   `json:"tag,omitempty"`
}

func (c PlanColumn) definition() schema.Column {
	return schema.Column{Name: c.Name, Type: c.Type, Tag: c.Tag}
}

// PlanTables keeps what ReviewPlan needs of the catalog's tables. Views are left out: no plan scans one.
func PlanTables(described []*schema.Table) (tables []PlanTable) {
	for _, d := range described {
		if d.Type == schema.View {
			continue
		}
		table := PlanTable{Database: d.Database, Schema: d.Schema, Name: d.Name, SQLName: d.SQLName(),
			TimeSeries: d.Type == schema.TimeSeries, PrimaryKey: d.PrimaryKey, Indexes: d.Indexes}
		for _, c := range d.Columns {
			if !c.Hidden {
				table.Columns = append(table.Columns, PlanColumn{c.Name, c.Type, c.Tag})
			}
		}
		tables = append(tables, table)
	}
	return tables
}

// Definition is the table as the catalog would give it.
func (t *PlanTable) Definition() *schema.Table {
	table := &schema.Table{Entry: schema.Entry{Database: t.Database, Schema: t.Schema, Name: t.Name, Type: schema.BaseTable, IsSparse: t.Sparse},
		Columns: lists.Map(t.Columns, PlanColumn.definition), PrimaryKey: t.PrimaryKey, Definition: t.ViewQuery}
	if t.TimeSeries {
		table.Type = schema.TimeSeries
	} else if t.ViewQuery != "" {
		table.Type = schema.View
	}
	return table
}

// FindTable finds the one table that a name can mean, or nil.
func FindTable(tables []PlanTable, path ...string) *PlanTable {
	isNamed := func(t PlanTable) bool { return t.isNamedBy(path) }
	if lists.Count(tables, isNamed) != 1 {
		return nil
	}
	return &tables[slices.IndexFunc(tables, isNamed)]
}

// isNamedBy takes the end of the table's full path, or database.table.
func (t *PlanTable) isNamedBy(path []string) bool {
	full := []string{t.Database, t.Schema, t.Name}
	endsFullPath := len(path) > 0 && slices.Equal(path, full[max(len(full)-len(path), 0):])
	return endsFullPath || slices.Equal(path, []string{t.Database, t.Name})
}

func (t *PlanTable) sqlName() string {
	return cmp.Or(t.SQLName, sqltext.QuotePath(t.Database, t.Schema, t.Name))
}

// column has no name if the table has no such column.
func (t *PlanTable) column(name string) schema.Column {
	found, _ := lists.Find(t.Columns, func(c PlanColumn) bool { return c.Name == name })
	return found.definition()
}

// timeColumn is the timestamp by which rows can be found: the first of a time-series table, or an indexed one.
func (t *PlanTable) timeColumn() string {
	first, _ := lists.Find(t.Columns, func(c PlanColumn) bool {
		indexed := slices.ContainsFunc(t.Indexes, func(i schema.Index) bool { return slices.Contains(i.Columns, c.Name) })
		return (t.TimeSeries || indexed) && t.column(c.Name).Family() == sqltype.Timestamp
	})
	return first.Name
}

func (t *PlanTable) hasIndexLedBy(column string) bool {
	return slices.ContainsFunc(t.Indexes, func(i schema.Index) bool { return len(i.Columns) > 0 && i.Columns[0] == column })
}
