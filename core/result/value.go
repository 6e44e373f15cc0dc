package result

import (
	"bytes"
	"encoding/hex"

	"kwdb-mcp-server/core/sqltype"
)

// AppendValue appends a value as exact JSON. A nil wire is NULL. A value that is not in its type's notation becomes a string.
// It holds the whole value: for one of unknown size, use a Stream or AppendCutValue.
func AppendValue(dst []byte, c Column, wire []byte) []byte { return c.codec().appendJSON(dst, wire) }

// AppendText appends the same value as AppendValue, as plain text: a string without quotes or escapes,
// an array as JSON, and nothing for NULL.
func AppendText(dst []byte, c Column, wire []byte) []byte { return c.codec().appendText(dst, wire) }

func (c codec) appendJSON(dst, wire []byte) []byte {
	if wire == nil {
		return append(dst, "null"...)
	}
	if out, ok := c.appendTyped(dst, wire); ok {
		return out
	}
	return AppendString(dst, wire)
}

func (c codec) appendText(dst, wire []byte) []byte {
	if wire == nil {
		return dst
	}
	out, ok := c.appendTyped(dst, wire)
	if !ok {
		return appendValidUTF8(dst, wire)
	}
	if value := out[len(dst):]; value[0] == '"' {
		return append(out[:len(dst)], bytes.TrimPrefix(value[1:len(value)-1], []byte(`\`))...)
	}
	return out
}

// appendTyped appends the JSON of a value that is more than its wire text in quotes, or reports false.
// The strings that it writes need no escapes, apart from the backslash that starts undecodable binary.
func (c codec) appendTyped(dst, wire []byte) ([]byte, bool) {
	switch {
	case c.binary:
		return c.appendBinary(dst, wire), true
	case c.delimiter != 0:
		return c.appendArray(dst, wire)
	}
	switch c.family {
	case sqltype.Boolean:
		return appendBool(dst, wire)
	case sqltype.Integer, sqltype.ObjectID:
		return appendInteger(dst, wire)
	case sqltype.Float:
		return appendFloatText(dst, wire)
	case sqltype.Decimal:
		return appendExpandedDecimal(dst, wire)
	case sqltype.Timestamp:
		return appendTimestamp(dst, wire)
	default:
		return dst, false
	}
}

func (c codec) appendBinary(dst, wire []byte) []byte {
	decode := appendBinaryFloat
	if c.delimiter != 0 {
		decode = c.appendArray
	}
	if c.family == sqltype.Float {
		if out, ok := decode(dst, wire); ok {
			return out
		}
	}
	return append(hex.AppendEncode(append(dst, `"\\x`...), wire), '"')
}

func appendBool(dst, wire []byte) ([]byte, bool) {
	switch string(wire) {
	case "t", "true":
		return append(dst, "true"...), true
	case "f", "false":
		return append(dst, "false"...), true
	}
	return dst, false
}
