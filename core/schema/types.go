package schema

import (
	"strconv"
	"strings"
)

// Family is a group of types that take the same literals.
type Family uint8

// The families.
const (
	Other Family = iota
	Integer
	Fraction
	Boolean
	Text
	Timestamp
)

// BaseType is the type's first word in lower case, without a width: "varchar" for VARCHAR(32).
func (c Column) BaseType() string {
	if strings.HasSuffix(c.Type, "[]") {
		return "array"
	}
	base, _, _ := strings.Cut(strings.ToLower(c.Type), "(")
	base, _, _ = strings.Cut(base, " ")
	return base
}

// Family groups the type names of both engines.
func (c Column) Family() Family {
	switch c.BaseType() {
	case "int2", "int4", "int8", "int", "smallint", "integer", "bigint":
		return Integer
	case "float4", "float8", "float", "real", "double", "decimal", "numeric":
		return Fraction
	case "bool", "boolean":
		return Boolean
	case "string", "text", "char", "character", "varchar", "nchar", "nvarchar", "citext", "clob", "name":
		return Text
	case "timestamp", "timestamptz":
		return Timestamp
	}
	return Other
}

// madeUpValue is a literal that fits the column, and that as a key is unlikely to be a real row's.
// It is "" for a type that has none, such as an enum.
func (c Column) madeUpValue() string {
	switch c.Family() {
	case Integer:
		return "-1"
	case Fraction:
		return "0.0"
	case Boolean:
		return "false"
	case Timestamp:
		return "'2000-01-01 00:00:00'"
	case Text:
		if c.mayBeNarrowerThan(len("example")) {
			return "'x'"
		}
		return "'example'"
	}
	switch c.BaseType() {
	case "date":
		return "'2000-01-01'"
	case "time", "timetz", "interval":
		return "'00:00:00'"
	case "uuid":
		return "'00000000-0000-0000-0000-000000000000'"
	case "json", "jsonb", "array":
		return "'{}'"
	case "bytes", "bytea", "varbytes", "blob":
		return "'x'"
	case "inet":
		return "'192.0.2.1'"
	case "geometry":
		return "'POINT(0 0)'"
	}
	return ""
}

// mayBeNarrowerThan allows for a CHAR with no width, which holds one character.
func (c Column) mayBeNarrowerThan(characters int) bool {
	_, declared, _ := strings.Cut(strings.TrimSuffix(c.Type, ")"), "(")
	if declared == "" {
		return strings.HasSuffix(c.BaseType(), "char")
	}
	width, err := strconv.Atoi(declared)
	return err == nil && width < characters
}

// isComparable reports whether the column can be set against its made-up value with =.
func (c Column) isComparable() bool {
	base := c.BaseType()
	return c.madeUpValue() != "" && base != "json" && base != "geometry"
}
