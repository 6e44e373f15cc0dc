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
	Role    Role
	// Columns begin with the Key, which is empty for a table that has none. They leave out those that the database computes.
	Columns, Key []string
}

// Role is what an undo does with saved rows.
type Role string

// The roles, as a file of saved rows spells them.
const (
	WholeRows  Role = ""       // they are put back
	ValuesOnly Role = "values" // they are put into the rows that still have their keys
	AddedKeys  Role = "added"  // the rows that have them are removed
)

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
	l.Columns = slices.Concat(l.Key, others)
	return l, nil
}

// AddedLayout is for the keys of rows that a write adds.
func AddedLayout(table *schema.Table, key []string) Layout {
	return Layout{Table: table, Role: AddedKeys, Columns: key, Key: key}
}

// CanUpdate fails, with the reason, unless rows that get new values for these columns can be given their old ones again.
func (l Layout) CanUpdate(columns []string) error {
	if len(l.Key) == 0 {
		return errors.New(l.Table.SQLName() + " has no primary key")
	}
	for _, name := range columns {
		if slices.Contains(l.Key, name) {
			return errors.New("it changes the primary key of " + l.Table.SQLName() + ", by which a row is found again")
		}
		if column, _ := l.Table.Column(name); column.Generation == "IDENTITY" {
			return errors.New("it changes an identity column, which takes no old value")
		}
	}
	return nil
}

// Select begins a query for rows in this layout, up to its FROM.
func (l Layout) Select() string { return "SELECT " + schema.QuotedList(l.Columns) }

// SelectAll is a query for all rows in this layout, which a WHERE may follow.
func (l Layout) SelectAll() string { return l.Select() + " FROM " + l.source() }

func (l Layout) source() string {
	if l.Devices {
		return l.Table.Devices()
	}
	return l.Table.Path()
}
