package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/decimal"
)

func (f *field) outOfRange() error { return errors.New("is out of range for " + f.column.Type) }

func (f *field) integer(cell Cell) ([]byte, error) {
	const alwaysFits = 4
	if text := cell.Text; len(text) <= alwaysFits && decimal.LeadingDigits(text) == len(text) && text[0] != '0' {
		return text, nil
	}
	n, err := f.number(cell)
	if err != nil {
		return nil, err
	}
	if n.Exponent != 0 || len(n.Fraction) > 0 {
		digits, point := n.Significant()
		if len(digits) > point {
			return nil, errors.New("would be rounded: " + f.column.Type + " holds whole numbers")
		}
		if isCutBySpreadsheet(n, cell.Kind) {
			return nil, errCutBySpreadsheet
		}
	}
	f.out = n.AppendPlain(f.out[:0])
	whole, _, _ := bytes.Cut(f.out, []byte("."))
	value, err := strconv.ParseInt(string(whole), 10, f.Bits)
	if err != nil {
		return nil, f.outOfRange()
	}
	f.out = strconv.AppendInt(f.out[:0], value, 10)
	return f.out, nil
}

// isCutBySpreadsheet reports a number such as 1.23457E+18, which is how a spreadsheet saves a long one as CSV.
func isCutBySpreadsheet(n decimal.Number, kind Kind) bool {
	const fewestDigitsCut = 12
	if n.Exponent <= 0 || kind != Bare && kind != Quoted {
		return false
	}
	digits, point := n.Significant()
	return point >= fewestDigitsCut && len(digits) > 1 && len(n.Fraction) < n.Exponent
}

// nonFinite spells NaN or an infinity for the database. It is nil for anything else.
func nonFinite(text []byte) []byte {
	if decimal.IsDigit(text[len(text)-1]) {
		return nil
	}
	switch strings.ToLower(string(text)) {
	case "nan":
		return []byte("NaN")
	case "inf", "+inf", "infinity", "+infinity":
		return []byte("Infinity")
	case "-inf", "-infinity":
		return []byte("-Infinity")
	}
	return nil
}

func (f *field) sureDigits() int {
	if f.Bits == 32 {
		return float4Digits
	}
	return sheetDigits
}

// isWireFloat reports a number such as 229.8, which float would leave as it is. Most cells of readings are such.
func (f *field) isWireFloat(text []byte) bool {
	whole := decimal.LeadingDigits(text)
	switch {
	case whole == 0 || whole > 1 && text[0] == '0' || len(text) > f.sureDigits():
		return false
	case whole == len(text):
		f.longestWhole = max(f.longestWhole, whole)
		return true
	}
	fraction := text[whole+1:]
	switch {
	case text[whole] != '.' || len(fraction) == 0 || decimal.LeadingDigits(fraction) < len(fraction) || f.conventions.DecimalMark == ',':
		return false
	case mayBeThousands(text[:whole], fraction):
		return f.chooseMark('.') == '.'
	}
	f.mark.show('.')
	return true
}

func (f *field) float(cell Cell) ([]byte, error) {
	if word := nonFinite(cell.Text); word != nil {
		if f.timeSeries && word[0] == '-' {
			return nil, errors.New("would lose its sign in a time-series table")
		}
		return word, nil
	}
	n, err := f.number(cell)
	if err != nil {
		return nil, err
	}
	sureDigits := f.sureDigits()
	if f.out = n.AppendPlain(f.out[:0]); n.Exponent == 0 && len(n.Whole)+len(n.Fraction) <= sureDigits {
		return f.out, nil
	}
	digits, _ := n.Significant()
	value, err := strconv.ParseFloat(string(f.out), f.Bits)
	if err != nil || value == 0 && digits != nil {
		return nil, f.outOfRange()
	}
	f.out = strconv.AppendFloat(f.out[:0], value, 'g', -1, f.Bits)
	if len(digits) > sureDigits && f.remarks[lostDigits].line == 0 && !floatKeepsDigits(value, f.out, digits) {
		f.remark(lostDigits, cell.Text)
	}
	return f.out, nil
}

// floatKeepsDigits reports whether a float gives the digits back, in its shortest form or written to their length.
func floatKeepsDigits(value float64, shortest, digits []byte) bool {
	return slices.ContainsFunc([][]byte{shortest, strconv.AppendFloat(nil, value, 'e', len(digits)-1, 64)}, func(text []byte) bool {
		n, _ := parsePlain(text)
		kept, _ := n.Significant()
		return bytes.Equal(kept, digits)
	})
}

func (f *field) decimal(cell Cell) ([]byte, error) {
	if word := nonFinite(cell.Text); word != nil {
		return word, nil
	}
	n, err := f.number(cell)
	if err != nil {
		return nil, err
	}
	surelyFits := n.Exponent == 0 && len(n.Fraction) <= f.Scale && len(n.Whole) <= f.Size-f.Scale
	if f.Size >= 0 && !surelyFits {
		switch digits, point := n.Significant(); {
		case digits == nil:
		case len(digits)-point > f.Scale:
			return nil, fmt.Errorf("would be rounded: %s keeps %d decimals", f.column.Type, f.Scale)
		case point > f.Size-f.Scale:
			return nil, f.outOfRange()
		}
	}
	if isCutBySpreadsheet(n, cell.Kind) {
		return nil, errCutBySpreadsheet
	}
	f.out = n.AppendPlain(f.out[:0])
	return f.out, nil
}
