package forecast

import (
	"fmt"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltext"
)

const maxColumns = 20

var errTooManyColumns = fmt.Errorf("there are over %d numeric columns; give column", maxColumns)

// ColumnsOf gives the stored name of the column that was typed, or with none those of all the table's measurements.
func ColumnsOf(s *scope.Scope, typed string) ([]string, error) {
	if typed = strings.TrimSpace(typed); typed != "" {
		column, err := scope.FindColumn(s.Table, "column", typed)
		if err == nil && !column.Family().IsNumber() {
			err = fmt.Errorf("column must be numeric, and %s is %s", sqltext.QuoteName(column.Name), column.Type)
		}
		return []string{column.Name}, err
	}
	names := lists.Map(lists.Filter(s.Table.Columns, s.IsMeasurement), func(c schema.Column) string { return c.Name })
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no numeric column to forecast; to forecast a count or a cast, give sql", s.Table.SQLName())
	case len(names) > maxColumns:
		return nil, errTooManyColumns
	}
	return names, nil
}
