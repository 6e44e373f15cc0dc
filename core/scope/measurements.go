package scope

import (
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Use is what a tool does with numeric columns.
type Use struct {
	// Argument names the columns, and Verb is what is done to them.
	Argument, Verb string
	MaxColumns     int
}

// CheckCount refuses more columns than the tool takes.
func (u Use) CheckCount(columns int) error {
	if columns > u.MaxColumns {
		return fmt.Errorf("there are over %d numeric columns; name what to %s in %s", u.MaxColumns, u.Verb, u.Argument)
	}
	return nil
}

// Measurements gives the stored names of the columns that were typed, or with none those of all the table's measurements.
func (s *Scope) Measurements(use Use, typed []string) (names []string, err error) {
	for _, name := range typed {
		column, err := FindColumn(s.Table, use.Argument, name)
		if err != nil {
			return nil, err
		}
		if !column.Family().IsNumber() {
			return nil, fmt.Errorf("%s must be numeric, and %s is %s", use.Argument, sqltext.QuoteName(column.Name), column.Type)
		}
		names = lists.AppendNew(names, column.Name)
	}
	if len(typed) == 0 {
		names = lists.Map(lists.Filter(s.Table.Columns, s.isMeasurement), func(c schema.Column) string { return c.Name })
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no numeric column to %s; to %[2]s a count or a cast, give sql", s.Table.SQLName(), use.Verb)
	}
	return names, use.CheckCount(len(names))
}

// isMeasurement holds for the numeric columns, but for those that only identify a row: tags, keys and serial numbers.
func (s *Scope) isMeasurement(c schema.Column) bool {
	isDefault := func(prefix string) bool { return c.Default != nil && strings.HasPrefix(*c.Default, prefix) }
	isSerial := c.Generation == "IDENTITY" || isDefault("IDENTITY") || isDefault("nextval(") || isDefault("unique_rowid(")
	identifiesRows := c.Tag || isSerial || s.Table.InKey(c) || slices.Contains(s.Devices, c.Name)
	return c.Family().IsNumber() && !c.Hidden && !identifiesRows
}

// OneName is an argument that takes one column, as a list. It is nil if the argument is blank.
func OneName(typed string) []string {
	if typed = strings.TrimSpace(typed); typed != "" {
		return []string{typed}
	}
	return nil
}
