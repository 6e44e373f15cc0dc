package sqltype

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"

	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/sqltext"
)

// Literal appends a value, given as wire text, to SQL.
type Literal func(sql, value []byte) ([]byte, error)

// typeSize is left out of a cast, which would cut a value to it in silence.
var typeSize = lazy.Regexp(`\(.*\)`)

// LiteralFor writes the values of one column. A relational table reads every type from a string. A
// time-series table reads no number from one, and takes a string for bytes letter by letter.
func LiteralFor(column, declared string, dialect sqltext.Dialect, inTimeSeries bool) Literal {
	write := appendString
	switch t := Parse(declared); {
	case t.Family == Array && dialect == sqltext.KWDB: // which reads only some arrays from a bare string
		cast := "::" + typeSize().ReplaceAllString(declared, "")
		write = func(sql, value []byte) ([]byte, bool) {
			sql, ok := appendString(sql, value)
			return append(sql, cast...), ok
		}
	case !inTimeSeries:
	case t.IsFloat4():
		write = appendFloat4
	case t.Family.IsNumber():
		write = appendNumber
	case t.Family == Boolean:
		write = appendBoolean
	case t.Family == Bytes:
		write = appendBytes
	}
	return func(sql, value []byte) ([]byte, error) {
		if value == nil {
			return append(sql, "NULL"...), nil
		}
		sql, ok := write(sql, value)
		if !ok {
			return sql, fmt.Errorf("%.40q is no value for %s, of type %s", value, sqltext.QuoteName(column), declared)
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

var (
	familyExamples = map[Family]string{
		Boolean: "false", Integer: "-1", Float: "0.0", Decimal: "0.0", Text: "'example'", Bytes: "'x'", JSON: "'{}'", Array: "'{}'",
		Timestamp: "'2000-01-01 00:00:00'", Date: "'2000-01-01'", Clock: "'00:00:00'", Geometry: "'POINT(0 0)'",
	}
	typeExamples = map[string]string{"uuid": "'00000000-0000-0000-0000-000000000000'", "inet": "'192.0.2.1'"}
)

// Example is a made-up literal that fits the type, and that as a key is unlikely to be a real row's.
// It is "" for a type that has none, such as an enum.
func (t Type) Example() string {
	if t.Family == Text && t.Width(math.MaxInt) < len("example") {
		return "'x'"
	}
	return cmp.Or(typeExamples[t.Name], familyExamples[t.Family])
}
