package result

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"kwdb-mcp-server/core/internal/decimal"
)

const (
	maxSafeInteger = "9007199254740991" // 2^53 − 1, the last that JavaScript tells from its neighbours
	// Every decimal of this many digits survives a float64, so it is its own shortest form.
	exactFloatDigits = 15
	// Beyond the range of either engine's decimals; it bounds the zeros that are written out.
	maxDecimalExponent = 1 << 17
)

// splitNumber splits -12.50e3 into 12, 50 and e3. It reports whether the part before the rest is a JSON number.
func splitNumber(s []byte) (whole, fraction, rest []byte, ok bool) {
	if len(s) > 0 && s[0] == '-' {
		s = s[1:]
	}
	n := decimal.LeadingDigits(s)
	whole, rest = s[:n], s[n:]
	if len(rest) > 1 && rest[0] == '.' && rest[1]-'0' <= 9 {
		end := 1 + decimal.LeadingDigits(rest[1:])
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
	hasTrailingZero := len(fraction) > 0 && fraction[len(fraction)-1] == '0'
	isShortestForm := ok && len(rest) == 0 && len(whole)+len(fraction) <= exactFloatDigits && !hasTrailingZero
	if isShortestForm {
		return append(dst, wire...), true
	}
	f, err := strconv.ParseFloat(string(wire), 64)
	if err != nil {
		return dst, false
	}
	return AppendFloat(dst, f, 64), true
}

func appendBinaryFloat(dst, wire []byte) ([]byte, bool) {
	switch len(wire) {
	case 4:
		return AppendFloat(dst, float64(math.Float32frombits(binary.BigEndian.Uint32(wire))), 32), true
	case 8:
		return AppendFloat(dst, math.Float64frombits(binary.BigEndian.Uint64(wire)), 64), true
	}
	return dst, false
}

// AppendFloat writes the shortest exact JSON, with an exponent where JavaScript would use one.
func AppendFloat(dst []byte, f float64, bits int) []byte {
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
	const zeros = "0000000000000000000000000000000000000000000000000000000000000000"
	for ; n > len(zeros); n -= len(zeros) {
		dst = append(dst, zeros...)
	}
	return append(dst, zeros[:n]...)
}

// RoundToDigits keeps that many significant digits.
func RoundToDigits(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // it was just written
	return v
}

// RoundToDecimals keeps that many digits after the point.
func RoundToDecimals(v float64, decimals int) float64 {
	return math.Round(v*math.Pow10(decimals)) / math.Pow10(decimals)
}
