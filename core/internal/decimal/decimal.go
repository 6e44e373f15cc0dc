// Package decimal reads, compares and writes numbers by their digits, which a float would round.
package decimal

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// IsDigit reports an ASCII digit.
func IsDigit(b byte) bool { return '0' <= b && b <= '9' }

// LeadingDigits is the length of the run of digits that starts text.
func LeadingDigits[T string | []byte](text T) (n int) {
	for n < len(text) && IsDigit(text[n]) {
		n++
	}
	return n
}

// Number is ±Whole.Fraction × 10^Exponent.
type Number struct {
	Negative        bool
	Whole, Fraction []byte
	Exponent        int
}

// Parse reads a number as programs write it: with a point, and nothing between thousands.
func Parse(text []byte) (n Number, ok bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.Negative, text = text[0] == '-', text[1:]
	}
	end := LeadingDigits(text)
	n.Whole, text = text[:end], text[end:]
	if len(text) > 0 && text[0] == '.' {
		end = 1 + LeadingDigits(text[1:])
		n.Fraction, text = text[1:end], text[end:]
	}
	if len(text) > 0 {
		var err error
		n.Exponent, err = strconv.Atoi(string(text[1:]))
		if hasExponent := text[0] == 'e' || text[0] == 'E'; !hasExponent || err != nil {
			return n, false
		}
	}
	return n, len(n.Whole)+len(n.Fraction) > 0
}

// Significant gives the digits from the first to the last that is not zero, and how many places stand before the point.
func (n Number) Significant() (digits []byte, point int) {
	all := slices.Concat(n.Whole, n.Fraction)
	digits = bytes.TrimLeft(all, "0")
	if len(digits) == 0 {
		return nil, 0
	}
	return bytes.TrimRight(digits, "0"), len(n.Whole) - (len(all) - len(digits)) + n.Exponent
}

// AppendPlain writes the number without an exponent.
func (n Number) AppendPlain(out []byte) []byte {
	if n.Negative {
		out = append(out, '-')
	}
	if n.Exponent == 0 && len(n.Whole) > 0 {
		if out = append(out, n.Whole...); len(n.Fraction) > 0 {
			out = append(append(out, '.'), n.Fraction...)
		}
		return out
	}
	switch digits, point := n.Significant(); {
	case digits == nil:
		return append(out, '0')
	case point <= 0:
		return append(append(out, "0."+strings.Repeat("0", -point)...), digits...)
	case point >= len(digits):
		return append(append(out, digits...), strings.Repeat("0", point-len(digits))...)
	default:
		return append(append(append(out, digits[:point]...), '.'), digits[point:]...)
	}
}

// Compare orders two numbers. Text that is no number goes by its bytes.
func Compare(one, other []byte) int {
	a, isNumber := Parse(one)
	b, isOtherNumber := Parse(other)
	if !isNumber || !isOtherNumber {
		return bytes.Compare(one, other)
	}
	aDigits, aPoint := a.Significant()
	bDigits, bPoint := b.Significant()
	aSign, bSign := a.sign(aDigits), b.sign(bDigits)
	return cmp.Or(cmp.Compare(aSign, bSign), aSign*cmp.Compare(aPoint, bPoint), aSign*bytes.Compare(aDigits, bDigits))
}

func (n Number) sign(significant []byte) int {
	switch {
	case significant == nil:
		return 0
	case n.Negative:
		return -1
	}
	return 1
}
