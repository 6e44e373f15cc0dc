package plot

import (
	"bytes"
	"cmp"
	"strconv"
)

// decimal is the number sign × 0.digits × 10^exponent. Its digits have no zero at either end.
type decimal struct {
	sign, exponent int
	digits         []byte
}

// parseDecimal takes the text of a finite number, with or without an exponent.
func parseDecimal(text []byte) decimal {
	d := decimal{sign: 1}
	if unsigned, negative := bytes.CutPrefix(text, []byte("-")); negative {
		d.sign, text = -1, unsigned
	}
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		d.exponent, _ = strconv.Atoi(string(text[at+1:]))
		text = text[:at]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	digits := bytes.TrimLeft(append(bytes.Clone(whole), fraction...), "0")
	if len(digits) == 0 {
		return decimal{}
	}
	d.exponent, d.digits = d.exponent+len(digits)-len(fraction), bytes.TrimRight(digits, "0")
	return d
}

// compareDecimals orders two numbers that a float64 cannot tell apart.
func compareDecimals(one, other []byte) int {
	if bytes.Equal(one, other) {
		return 0
	}
	a, b := parseDecimal(one), parseDecimal(other)
	return cmp.Or(cmp.Compare(a.sign, b.sign), a.sign*cmp.Compare(a.exponent, b.exponent), a.sign*bytes.Compare(a.digits, b.digits))
}
