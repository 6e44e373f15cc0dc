package tabular

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/schema"
)

// columnType is a column, with its type taken apart once and not for each value.
type columnType struct {
	schema.Column
	base       string
	family     schema.Family
	timeSeries bool
	// isTimeKey marks the first column of a time-series table.
	isTimeKey bool
	// size and scale are the numbers in the type's parentheses. size is -1 if it has none.
	size, scale int
	hasZone     bool
	// bits is the width of an integer or a float, and 0 for a decimal.
	bits int
}

var typeBits = map[string]int{"int2": 16, "smallint": 16, "int4": 32, "int": 32, "integer": 32, "int8": 64, "bigint": 64,
	"float4": 32, "real": 32, "float8": 64, "float": 64, "double": 64}

func typeOf(table *schema.Table, c schema.Column) columnType {
	t := columnType{Column: c, base: c.BaseType(), family: c.Family(), timeSeries: table.Type == schema.TimeSeries, size: -1}
	if _, sizes, ok := strings.Cut(c.Type, "("); ok {
		_, _ = fmt.Sscanf(sizes, "%d,%d", &t.size, &t.scale) // most types have no scale
	}
	t.isTimeKey = t.timeSeries && c.Name == table.TimeColumn()
	t.hasZone = t.base == "timestamptz" || strings.HasSuffix(c.Type, "with time zone") || t.isTimeKey
	t.bits = typeBits[t.base]
	if t.base == "char" && t.size < 0 {
		t.size = 1
	}
	return t
}

func (t *columnType) isBytes() bool {
	return t.base == "bytes" || t.base == "bytea" || t.base == "varbytes" || t.base == "blob"
}

func (t *columnType) isJSON() bool { return t.base == "json" || t.base == "jsonb" }

// takesAnyText reports a type for which an empty string, or the word NULL, is a value.
func (t *columnType) takesAnyText() bool {
	return t.family == schema.Text || t.family == schema.Other && (t.isBytes() || t.base == "varbit")
}

// isOpaque reports a type whose values are not checked here.
func (t *columnType) isOpaque() bool {
	return t.family == schema.Other && !t.isBytes() && !t.isJSON() && t.base != "date" && !t.timeSeries
}

func (t *columnType) secondDigits() int {
	switch {
	case t.size >= 0:
		return t.size
	case t.timeSeries:
		return 3
	}
	return 6
}

func (t *columnType) tooFine() error {
	return errors.New("would be rounded: " + t.Type + " keeps " + strconv.Itoa(t.secondDigits()) + " digits of a second")
}
