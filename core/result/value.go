package result

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
)

const (
	maxSafeInteger = "9007199254740991" // 2^53 − 1, the last that JavaScript tells from its neighbours
	// Every decimal of this many digits survives a float64, so it is its own shortest form.
	exactFloatDigits = 15
	// Beyond the range of either engine's decimals; it bounds the zeros that are written out.
	maxDecimalExponent = 1 << 17
)

// AppendValue appends a value as exact JSON. A nil wire is NULL. A value that is not in its type's notation becomes a string.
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
	switch c.kind {
	case kindBool:
		return appendBool(dst, wire)
	case kindInt:
		return appendInteger(dst, wire)
	case kindFloat:
		return appendFloatText(dst, wire)
	case kindDecimal:
		return appendExpandedDecimal(dst, wire)
	case kindTimestamp:
		return appendTimestamp(dst, wire)
	default:
		return dst, false
	}
}

func (c codec) appendBinary(dst, wire []byte) []byte {
	decode := appendBinaryFloat
	if c.delimiter != 0 {
		decode = appendBinaryFloatArray
	}
	if c.kind == kindFloat {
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

// countDigits returns the length of the run of digits that starts s.
func countDigits(s []byte) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

// splitNumber splits -12.50e3 into 12, 50 and e3. It reports whether the part before the rest is a JSON number.
func splitNumber(s []byte) (whole, fraction, rest []byte, ok bool) {
	if len(s) > 0 && s[0] == '-' {
		s = s[1:]
	}
	n := countDigits(s)
	whole, rest = s[:n], s[n:]
	if len(rest) > 1 && rest[0] == '.' && rest[1]-'0' <= 9 {
		end := 1 + countDigits(rest[1:])
		fraction, rest = rest[1:end], rest[end:]
	}
	return whole, fraction, rest, n == 1 || n > 1 && whole[0] != '0'
}

func appendInteger(dst, wire []byte) ([]byte, bool) {
	digits, fraction, rest, ok := splitNumber(wire)
	safe := len(digits) < len(maxSafeInteger) || len(digits) == len(maxSafeInteger) && string(digits) <= maxSafeInteger
	if !ok || !safe || len(fraction)+len(rest) > 0 {
		return dst, false
	}
	return append(dst, wire...), true
}

func appendFloatText(dst, wire []byte) ([]byte, bool) {
	whole, fraction, rest, ok := splitNumber(wire)
	if ok && len(rest) == 0 && len(whole)+len(fraction) <= exactFloatDigits && (fraction == nil || fraction[len(fraction)-1] != '0') {
		return append(dst, wire...), true
	}
	f, err := strconv.ParseFloat(string(wire), 64)
	if err != nil {
		return dst, false
	}
	return appendFloat(dst, f, 64), true
}

func appendBinaryFloat(dst, wire []byte) ([]byte, bool) {
	switch len(wire) {
	case 4:
		return appendFloat(dst, float64(math.Float32frombits(binary.BigEndian.Uint32(wire))), 32), true
	case 8:
		return appendFloat(dst, math.Float64frombits(binary.BigEndian.Uint64(wire)), 64), true
	}
	return dst, false
}

// appendFloat writes the shortest exact form, with an exponent where JavaScript would use one.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case size == 0 || size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, bits)
	if n := len(dst); dst[n-3] == '-' && dst[n-2] == '0' { // e-07 to e-7
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst
}

// appendExpandedDecimal writes out a decimal that KWDB printed with an exponent, such as 1E+30.
func appendExpandedDecimal(dst, wire []byte) ([]byte, bool) {
	whole, fraction, rest, ok := splitNumber(wire)
	if !ok || len(rest) == 0 || rest[0] != 'E' && rest[0] != 'e' {
		return dst, false
	}
	exponent, err := strconv.Atoi(string(rest[1:]))
	if err != nil || exponent > maxDecimalExponent || exponent < -maxDecimalExponent {
		return dst, false
	}
	dst = append(dst, '"')
	if wire[0] == '-' {
		dst = append(dst, '-')
	}
	scale := len(fraction) - exponent
	digits := bytes.TrimLeft([]byte(string(whole)+string(fraction)), "0")
	switch point := len(digits) - scale; {
	case scale <= 0 && len(digits) == 0:
		dst = append(dst, '0')
	case scale <= 0:
		dst = appendZeros(append(dst, digits...), -scale)
	case point <= 0:
		dst = append(appendZeros(append(dst, "0."...), -point), digits...)
	default:
		dst = append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	}
	return append(dst, '"'), true
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// hasShape reports whether s starts like shape, in which 0 stands for any digit.
func hasShape(s []byte, shape string) bool {
	if len(s) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if s[i] != shape[i] && (shape[i] != '0' || s[i]-'0' > 9) {
			return false
		}
	}
	return true
}

// appendTimestamp rewrites the text rather than parsing it, so nanoseconds and far years survive.
// An era and the seconds of a historical offset are kept, in a form that SQL reads back.
func appendTimestamp(dst, wire []byte) ([]byte, bool) {
	const afterYear = "-00-00 00:00:00"
	year := countDigits(wire)
	if year < 4 || !hasShape(wire[year:], afterYear) {
		return dst, false
	}
	end := year + len(afterYear)
	if hasShape(wire[end:], ".0") {
		end += 1 + countDigits(wire[end+1:])
	}
	zone, bc := bytes.CutSuffix(wire[end:], []byte(" BC"))
	out := append(append(dst, '"'), wire[:end]...)
	out[len(dst)+1+year+len("-00-00")] = 'T'
	if len(zone) > 0 {
		const longest = "00:00:00"
		offset := zone[1:]
		if zone[0] != '+' && zone[0] != '-' || len(offset) > len(longest) || len(offset)%3 != 2 || !hasShape(offset, longest[:len(offset)]) {
			return dst, false
		}
		switch {
		case string(offset) == longest[:len(offset)]:
			out = append(out, 'Z')
		case len(offset) == 2:
			out = append(append(out, zone...), ":00"...)
		default:
			out = append(out, zone...)
		}
	}
	if bc {
		out = append(out, " BC"...)
	}
	return append(out, '"'), true
}
