package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/core/sqltype"
)

// sheetDigits is how many digits of a number a spreadsheet keeps, and a FLOAT8 is sure to.
const sheetDigits = 15

// float4Digits is how many a FLOAT4 is sure to keep.
const float4Digits = 6

// maxExponent bounds the digits that a number is written out to.
const maxExponent = 9999

// parsePlain reads a number as programs write it, unless it is too long to write out.
func parsePlain(text []byte) (decimal.Number, bool) {
	n, ok := decimal.Parse(text)
	return n, ok && n.Exponent >= -maxExponent && n.Exponent <= maxExponent
}

var (
	errNotNumber        = errors.New("is not a number")
	errCutBySpreadsheet = errors.New("has passed through a spreadsheet, which keeps only the first digits of a long number; store the column as text there")
)

// number reads a cell by the conventions of its file and column.
func (f *field) number(cell Cell) (decimal.Number, error) {
	n, plain := parsePlain(cell.Text)
	if plain && len(n.Fraction) == 0 {
		f.longestWhole = max(f.longestWhole, len(n.Whole))
	}
	switch {
	case cell.Kind == SheetTime:
		return n, errors.New("is a date or a time in the workbook, not a number")
	case plain && cell.Kind == SheetNumber && f.Family != sqltype.Float:
		return asShown(cell.Text, n)
	case plain && (cell.Kind == JSON || cell.Kind == SheetNumber || len(n.Fraction) == 0):
		return n, nil
	case plain && (n.Exponent != 0 || !mayBeThousands(n.Whole, n.Fraction)) && f.conventions.DecimalMark != ',':
		f.mark.show('.')
		return n, nil
	case plain && f.chooseMark('.') == '.':
		return n, nil
	}
	return f.localNumber(cell.Text)
}

// asShown is a workbook's number without the noise of its float: 0.3 for 0.30000000000000004.
func asShown(text []byte, n decimal.Number) (decimal.Number, error) {
	const exactBelow = 1 << 53
	value, _ := strconv.ParseFloat(string(text), 64) // an overflow has too many digits below
	digits, point := n.Significant()
	switch {
	case point > sheetDigits && (len(digits) < point || max(value, -value) >= exactBelow):
		return n, errCutBySpreadsheet
	case point <= sheetDigits && len(digits) > sheetDigits:
		n, _ = parsePlain(strconv.AppendFloat(nil, value, 'g', sheetDigits, 64))
	}
	return n, nil
}

// mayBeThousands reports digits such as those of 1.234 and 1,234.
func mayBeThousands(before, after []byte) bool {
	return len(after) == 3 && len(before) >= 1 && len(before) <= 3 && before[0] != '0'
}

// localNumber reads a number that may have a decimal comma, or marks between thousands.
func (f *field) localNumber(typed []byte) (decimal.Number, error) {
	text := []byte(spelling.ASCIIForms(string(typed)))
	withPoint, pointFits := readWith('.', text)
	withComma, commaFits := readWith(',', text)
	mark, last := f.conventions.DecimalMark, bytes.LastIndexAny(text, ".,")
	switch {
	case last < 0 || mark != 0:
	case pointFits && commaFits:
		if mark = f.chooseMark(text[last]); mark == 0 {
			return decimal.Number{}, doubt{fmt.Errorf(`could be %s or %s; set decimal_mark to "point" or "comma"`, withPoint.AppendPlain(nil), withComma.AppendPlain(nil)), "decimal_mark"}
		}
	case pointFits:
		mark = '.'
		f.mark.show(mark)
	case commaFits:
		mark = ','
		f.mark.show(mark)
	}
	n, fits := withPoint, pointFits
	if mark == ',' {
		n, fits = withComma, commaFits
	}
	switch {
	case !fits:
		return decimal.Number{}, errNotNumber
	case last >= 0 && text[last] != mark:
		f.remark(thousands, typed)
	case last >= 0 && mark == ',':
		f.remark(decimalComma, typed)
	}
	return n, nil
}

// readWith reads a number whose decimal mark is known. Thousands may be set apart by the other mark, a space or an apostrophe.
func readWith(mark byte, text []byte) (decimal.Number, bool) {
	if n, ok := parsePlain(text); ok && mark == '.' {
		return n, true
	}
	whole, fraction, hasMark := bytes.Cut(text, []byte{mark})
	unsigned := bytes.TrimLeft(whole, "+-")
	plain := slices.Clone(whole[:len(whole)-len(unsigned)])
	if first := decimal.LeadingDigits(unsigned); first < len(unsigned) && strings.IndexByte(".,' ", unsigned[first]) >= 0 {
		groups := bytes.Split(unsigned, unsigned[first:first+1])
		for _, group := range groups[1:] {
			if !mayBeThousands(groups[0], group) || decimal.LeadingDigits(group) < len(group) {
				return decimal.Number{}, false
			}
		}
		unsigned = bytes.Join(groups, nil)
	}
	if plain = append(plain, unsigned...); hasMark {
		plain = append(append(plain, '.'), fraction...)
	}
	return parsePlain(plain)
}

// presumedMarkFor is the decimal mark that a lone mark before three digits suggests in such a file, or 0.
func (f *field) presumedMarkFor(found byte) byte {
	switch delimiter := f.conventions.Delimiter; {
	case delimiter == ';' && found == ',' && f.Family != sqltype.Integer, delimiter != ';' && found == '.':
		return found
	case delimiter == ',' && f.Family == sqltype.Integer:
		return '.'
	}
	return 0
}

// chooseMark gives the decimal mark for a number that can be read in both ways, or 0.
func (f *field) chooseMark(found byte) byte {
	if f.mark.taken != 0 || f.markIsContested {
		return f.mark.taken
	}
	presumed := f.presumedMarkFor(found)
	if presumed == 0 {
		f.neededMark = true
	} else {
		f.presumedMark = presumed
	}
	return presumed
}

// settleMark takes the marks that unambiguous numbers show, and reports whether a number is now read otherwise.
// One stray 1,5 must not make thousands of every 1.234, so evidence against a presumption decides nothing.
func (f *field) settleMark(shown []byte) (changed bool) {
	if len(shown) > 1 || f.presumedMark != 0 && f.presumedMark != shown[0] {
		f.markIsContested = true
		return f.presumedMark != 0
	}
	f.mark.taken = shown[0]
	return f.neededMark
}

// doubtComma is for a file in which no number shows its mark. Beside 19 and 391, 1,026 may well be a thousand and 26.
func (f *field) doubtComma() (changed bool) {
	const digitsOfAGroup = 3
	f.markIsContested = f.presumedMark == ',' && f.longestWhole > 0 && f.longestWhole <= digitsOfAGroup
	return f.markIsContested
}
