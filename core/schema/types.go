package schema

import "kwdb-mcp-server/core/sqltype"

// ValueType is the column's type, taken apart.
func (c Column) ValueType() sqltype.Type { return sqltype.Parse(c.Type) }

// Family is that of the column's type.
func (c Column) Family() sqltype.Family { return c.ValueType().Family }

// LiteralFor writes the values of one of the table's columns.
func (t *Table) LiteralFor(c Column) sqltype.Literal {
	return sqltype.LiteralFor(c.Name, c.Type, t.Dialect, t.Type == TimeSeries)
}

// isComparable reports whether the column can be set against its type's example with =.
func (c Column) isComparable() bool {
	t := c.ValueType()
	return t.Example() != "" && t.Name != "json" && t.Family != sqltype.Geometry
}

func (c Column) example() string { return c.ValueType().Example() }
