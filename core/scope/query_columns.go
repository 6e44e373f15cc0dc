package scope

import (
	"fmt"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltype"
)

// NamedColumns gives the positions of the query's columns that an argument names. Each must have a type that suits.
func NamedColumns(columns []result.Column, argument string, typed []string, suits func(sqltype.Family) bool) (found []int, err error) {
	names := result.UniqueNames(columns)
	for _, name := range typed {
		at := result.FindColumn(names, name)
		if at < 0 || !suits(columns[at].Type().Family) {
			return nil, fmt.Errorf("%s: the query has no column %.80q of a fitting type; it has %s", argument, name, result.ListColumns(columns))
		}
		found = lists.AppendNew(found, at)
	}
	return found, nil
}

// SuitableColumns gives the positions of all the query's columns whose type suits.
func SuitableColumns(columns []result.Column, suits func(sqltype.Family) bool) (found []int) {
	for i, column := range columns {
		if suits(column.Type().Family) {
			found = append(found, i)
		}
	}
	return found
}

// IsLabel reports a type whose values name a device, unless the caller says otherwise.
func IsLabel(f sqltype.Family) bool { return !f.IsNumber() && !f.IsTime() && f != sqltype.Boolean }

// OneName is an argument that takes one column, as a list. It is nil if the argument is blank.
func OneName(typed string) []string {
	if typed = strings.TrimSpace(typed); typed != "" {
		return []string{typed}
	}
	return nil
}
