package tabular

import (
	"errors"
	"strconv"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltype"
)

// columnType is a column, with its type taken apart once and not for each value.
type columnType struct {
	sqltype.Type
	column     schema.Column
	timeSeries bool
}

func typeOf(table *schema.Table, c schema.Column) columnType {
	t := columnType{c.ValueType(), c, table.Type == schema.TimeSeries}
	t.Zoned = t.Zoned || t.timeSeries && c.Name == table.TimeColumn()
	if t.Name == "char" {
		t.Size = t.Width(-1)
	}
	return t
}

// takesAnyText reports a type for which an empty string, or the word NULL, is a value.
func (t *columnType) takesAnyText() bool {
	return t.Family == sqltype.Text || t.Family == sqltype.Bytes || t.Family == sqltype.BitString && t.Name != "bit"
}

// isOpaque reports a type whose values are not checked here.
func (t *columnType) isOpaque() bool {
	switch t.Family {
	case sqltype.Boolean, sqltype.Text, sqltype.Bytes, sqltype.JSON:
		return false
	default:
		return !t.Family.IsNumber() && !t.Family.IsTime() && !t.timeSeries
	}
}

func (t *columnType) tooFine() error {
	return errors.New("would be rounded: " + t.column.Type + " keeps " + strconv.Itoa(t.SecondDigits(t.timeSeries)) + " digits of a second")
}
