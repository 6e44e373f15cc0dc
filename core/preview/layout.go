package preview

import (
	"errors"
	"slices"

	"kwdb-mcp-server/core/schema"
)

// Layout is the columns by which rows of a table are saved and put back.
type Layout struct {
	Table *schema.Table
	// Devices says that the rows are the tags of a time-series table's devices.
	Devices bool
	// Columns begin with the Key. They leave out those that the database computes.
	Columns, Key []string
}

// LayoutOf fails, with the reason, for a table whose rows could not be put back.
func LayoutOf(table *schema.Table, devices bool) (Layout, error) {
	l := Layout{Table: table, Devices: devices, Key: slices.Clone(table.PrimaryKey)}
	switch {
	case table.Type != schema.BaseTable && table.Type != schema.TimeSeries:
		return l, errors.New(table.SQLName() + " is not a plain table")
	case table.Type == schema.TimeSeries && !devices:
		l.Key = append(l.Key, table.TimeColumn())
	}
	var others []string
	for _, column := range table.Columns {
		isComputed, inKey := column.Generation != "" && column.Generation != "IDENTITY", slices.Contains(l.Key, column.Name)
		switch {
		case isComputed && inKey:
			return l, errors.New("the key of " + table.SQLName() + " is computed")
		case isComputed, inKey, devices && !column.Tag:
		case column.Hidden && len(l.Key) == 0: // KWDB's rowid
			l.Key = []string{column.Name}
		default:
			others = append(others, column.Name)
		}
	}
	if len(l.Key) == 0 {
		return l, errors.New(table.SQLName() + " has no primary key")
	}
	l.Columns = slices.Concat(l.Key, others)
	return l, nil
}

// OverwriteLayout is LayoutOf for rows that are found by key, and get new values for columns.
func OverwriteLayout(table *schema.Table, key, columns []string) (Layout, error) {
	l, err := LayoutOf(table, false)
	changes := func(name string) bool {
		column, _ := table.Column(name)
		return slices.Contains(columns, name) && !slices.Contains(key, name) && column.Generation == ""
	}
	if err == nil && slices.ContainsFunc(l.Key, changes) {
		err = errChangesKey
	}
	return l, err
}

// Select begins a query for rows in this layout, up to its FROM.
func (l Layout) Select() string { return "SELECT " + schema.QuotedList(l.Columns) }

// SelectAll is a query for all rows in this layout, which a WHERE may follow.
func (l Layout) SelectAll() string {
	if l.Devices {
		return l.Select() + " FROM " + l.Table.Devices()
	}
	return l.Select() + " FROM " + l.Table.Path()
}
