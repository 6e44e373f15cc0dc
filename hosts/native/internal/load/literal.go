package load

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Literal appends a value, given as wire text, to SQL.
type Literal func(sql, value []byte) ([]byte, error)

// typeSize is left out of a cast, which would cut a value to it in silence.
var typeSize = regexp.MustCompile(`\(.*\)`)

// LiteralFor writes the values of one column. A relational table reads every type from a string. A
// time-series table reads no number from one, and takes a string for bytes letter by letter.
func LiteralFor(table *schema.Table, column schema.Column) Literal {
	write := appendString
	if table.Type == schema.TimeSeries {
		switch family := column.Family(); {
		case column.BaseType() == "float4":
			write = appendFloat4
		case family == schema.Integer, family == schema.Fraction:
			write = appendNumber
		case family == schema.Boolean:
			write = appendBoolean
		case strings.HasSuffix(column.BaseType(), "bytes"):
			write = appendBytes
		}
	}
	if column.BaseType() == "array" && table.Dialect == sqltext.KWDB { // which reads only some arrays from a bare string
		cast := "::" + typeSize.ReplaceAllString(column.Type, "")
		write = func(sql, value []byte) ([]byte, bool) {
			sql, ok := appendString(sql, value)
			return append(sql, cast...), ok
		}
	}
	return func(sql, value []byte) ([]byte, error) {
		if value == nil {
			return append(sql, "NULL"...), nil
		}
		sql, ok := write(sql, value)
		if !ok {
			return sql, fmt.Errorf("%.40q is no value for %s, of type %s", value, sqltext.QuoteName(column.Name), column.Type)
		}
		return sql, nil
	}
}

func appendString(sql, value []byte) ([]byte, bool) {
	sql = append(sql, '\'')
	for _, b := range value {
		if sql = append(sql, b); b == '\'' {
			sql = append(sql, b)
		}
	}
	return append(sql, '\''), bytes.IndexByte(value, 0) < 0 // which would end the statement
}

func appendNumber(sql, value []byte) ([]byte, bool) {
	switch string(value) {
	case "NaN":
		return append(sql, value...), true
	case "Infinity", "+Inf", "Inf":
		return append(sql, "Inf"...), true
	}
	// Minus infinity is refused: KWDB would store the literal -Inf without its sign.
	_, err := strconv.ParseFloat(string(value), 64)
	return append(sql, value...), err == nil && len(bytes.Trim(value, "0123456789+-.eE")) == 0
}

// appendFloat4 spells out the largest and the smallest FLOAT4. Without its direct insert, KWDB refuses
// their shortest forms, which lie just outside the range.
func appendFloat4(sql, value []byte) ([]byte, bool) {
	if bytes.IndexByte(value, 'e') >= 0 {
		number, err := strconv.ParseFloat(string(value), 32)
		if size := math.Abs(number); err == nil && (size == math.MaxFloat32 || size == math.SmallestNonzeroFloat32) {
			return strconv.AppendFloat(sql, number, 'g', -1, 64), true
		}
	}
	return appendNumber(sql, value)
}

func appendBoolean(sql, value []byte) ([]byte, bool) {
	truth, err := strconv.ParseBool(string(value))
	return strconv.AppendBool(sql, truth), err == nil
}

func appendBytes(sql, value []byte) ([]byte, bool) {
	digits, isHex := bytes.CutPrefix(value, []byte(`\x`))
	_, err := hex.AppendDecode(nil, digits)
	return append(append(append(sql, "x'"...), digits...), '\''), isHex && err == nil
}
