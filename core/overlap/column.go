package overlap

import (
	"strconv"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// value is a tag's value in one spelling, so that 07 equals 7 and 1.50 equals 1.5.
type value struct {
	text string
	null bool
}

// column is a column of the table, with its type taken apart once and not for each row.
type column struct {
	schema.Column
	valueType sqltype.Type
}

func newColumn(c schema.Column) column { return column{c, c.ValueType()} }

func (c column) canonical(wire []byte) value {
	text, _ := c.spelling(string(wire))
	return value{text, wire == nil}
}

// spelling reports false for text that only the database can read as the column's type.
func (c column) spelling(text string) (string, bool) {
	switch c.valueType.Family {
	case sqltype.Integer:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return strconv.FormatInt(n, 10), true
		}
	case sqltype.Float:
		bits := c.valueType.Bits
		if f, err := strconv.ParseFloat(text, bits); err == nil {
			return strconv.FormatFloat(f, 'g', -1, bits), true
		}
	case sqltype.Boolean:
		if truth, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(truth), true
		}
	case sqltype.Text:
		return text, true
	}
	return text, false
}

// Reader gives a test of whether text can be given to Add for a column of the table. What fails it must be
// cast by the database first. The test is nil for a column of which it only matters whether it has a value.
func (b *Batch) Reader(c schema.Column) func(text []byte) bool {
	switch tag := newColumn(c); {
	case c.Name == b.timeColumn.Name:
		return func(text []byte) bool { _, ok := b.clock.parse(text); return ok }
	case c.Tag:
		return func(text []byte) bool { _, ok := tag.spelling(string(text)); return ok }
	}
	return nil
}

func (c column) literal(text string) string {
	if _, ok := c.spelling(text); ok && (c.valueType.Family == sqltype.Integer || c.valueType.Family == sqltype.Boolean) {
		return text
	}
	return sqltext.QuoteString(text)
}
