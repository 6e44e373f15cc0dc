package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/core/sqltype"
)

// sheetDigits is how many digits of a number a spreadsheet keeps, and a FLOAT8 is sure to.
const sheetDigits = 15

// float4Digits is how many a FLOAT4 is sure to keep.
const float4Digits = 6

// maxExponent bounds the digits that a number is written out to.
const maxExponent = 9999

// number is ±whole.fraction × 10^exponent.
type number struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

// parsePlain reads a number as programs write it: with a point, and nothing between thousands.
func parsePlain(text []byte) (n number, ok bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	end := leadingDigits(text)
	n.whole, text = text[:end], text[end:]
	if len(text) > 0 && text[0] == '.' {
		end = 1 + leadingDigits(text[1:])
		n.fraction, text = text[1:end], text[end:]
	}
	if len(text) > 0 {
		var err error
		n.exponent, err = strconv.Atoi(string(text[1:]))
		if hasExponent := text[0] == 'e' || text[0] == 'E'; !hasExponent || err != nil || max(n.exponent, -n.exponent) > maxExponent {
			return n, false
		}
	}
	return n, len(n.whole)+len(n.fraction) > 0
}

// significant gives the digits from the first to the last that is not zero, and how many places stand before the point.
func (n number) significant() (digits []byte, point int) {
	all := slices.Concat(n.whole, n.fraction)
	digits = bytes.TrimLeft(all, "0")
	if len(digits) == 0 {
		return nil, 0
	}
	return bytes.TrimRight(digits, "0"), len(n.whole) - (len(all) - len(digits)) + n.exponent
}

// appendPlain writes the number without an exponent.
func (n number) appendPlain(out []byte) []byte {
	if n.negative {
		out = append(out, '-')
	}
	if n.exponent == 0 && len(n.whole) > 0 {
		if out = append(out, n.whole...); len(n.fraction) > 0 {
			out = append(append(out, '.'), n.fraction...)
		}
		return out
	}
	switch digits, point := n.significant(); {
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

var (
	errNotNumber        = errors.New("is not a number")
	errCutBySpreadsheet = errors.New("has passed through a spreadsheet, which keeps only the first digits of a long number; store the column as text there")
)

// number reads a cell by the conventions of its file and column.
func (f *field) number(cell Cell) (number, error) {
	n, plain := parsePlain(cell.Text)
	switch {
	case cell.Kind == SheetTime:
		return n, errors.New("is a date or a time in the workbook, not a number")
	case plain && cell.Kind == SheetNumber && f.Family != sqltype.Float:
		return asShown(cell.Text, n)
	case plain && (cell.Kind == JSON || cell.Kind == SheetNumber || len(n.fraction) == 0):
		return n, nil
	case plain && (n.exponent != 0 || !mayBeThousands(n.whole, n.fraction)) && f.conventions.DecimalMark != ',':
		f.mark.show('.')
		return n, nil
	case plain && f.chooseMark('.') == '.':
		return n, nil
	}
	return f.localNumber(cell.Text)
}

// asShown is a workbook's number without the noise of its float: 0.3 for 0.30000000000000004.
func asShown(text []byte, n number) (number, error) {
	const exactBelow = 1 << 53
	value, _ := strconv.ParseFloat(string(text), 64) // an overflow has too many digits below
	digits, point := n.significant()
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

func otherMark(mark byte) byte {
	if mark == '.' {
		return ','
	}
	return '.'
}

// localNumber reads a number that may have a decimal comma, or marks between thousands.
func (f *field) localNumber(typed []byte) (number, error) {
	text := []byte(spelling.ASCIIForms(string(typed)))
	withPoint, pointFits := readWith('.', text)
	withComma, commaFits := readWith(',', text)
	mark, last := f.conventions.DecimalMark, bytes.LastIndexAny(text, ".,")
	switch {
	case last < 0 || mark != 0:
	case pointFits && commaFits:
		if mark = f.chooseMark(text[last]); mark == 0 {
			return number{}, fmt.Errorf(`could be %s or %s; set decimal_mark to "point" or "comma"`, withPoint.appendPlain(nil), withComma.appendPlain(nil))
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
		return number{}, errNotNumber
	case last >= 0 && text[last] != mark:
		f.remark(thousands, typed)
	case last >= 0 && mark == ',':
		f.remark(decimalComma, typed)
	}
	return n, nil
}

// readWith reads a number whose decimal mark is known. Thousands may be set apart by the other mark, a space or an apostrophe.
func readWith(mark byte, text []byte) (number, bool) {
	if n, ok := parsePlain(text); ok && mark == '.' {
		return n, true
	}
	whole, fraction, hasMark := bytes.Cut(text, []byte{mark})
	unsigned := bytes.TrimLeft(whole, "+-")
	plain := slices.Clone(whole[:len(whole)-len(unsigned)])
	if first := leadingDigits(unsigned); first < len(unsigned) && strings.IndexByte(string(otherMark(mark))+" '", unsigned[first]) >= 0 {
		groups := bytes.Split(unsigned, unsigned[first:first+1])
		for _, group := range groups[1:] {
			if !mayBeThousands(groups[0], group) || leadingDigits(group) < len(group) {
				return number{}, false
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
	case delimiter == ';' && found == ',', delimiter != ';' && found == '.':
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
