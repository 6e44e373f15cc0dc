package tabular

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/parameter"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

func (f *field) converter() func(*field, Cell) ([]byte, error) {
	switch {
	case f.family == schema.Integer:
		return (*field).integer
	case f.family == schema.Fraction && f.bits > 0:
		return (*field).float
	case f.family == schema.Fraction:
		return (*field).decimal
	case f.family == schema.Boolean:
		return (*field).boolean
	case f.family == schema.Text:
		return (*field).text
	case f.family == schema.Timestamp, f.base == "date":
		return (*field).timestamp
	case f.isBytes():
		return (*field).bytes
	case f.isJSON():
		return (*field).json
	case f.base == "array":
		return (*field).array
	case f.base == "geometry" && f.timeSeries:
		return (*field).geometry
	case f.base == "time", f.base == "timetz", f.base == "interval":
		return (*field).duration
	}
	return (*field).opaque
}

func (f *field) boolean(cell Cell) ([]byte, error) {
	switch strings.ToLower(string(cell.Text)) {
	case "true", "t", "yes", "y", "on", "1", "是", "真":
		f.out = append(f.out[:0], "true"...)
	case "false", "f", "no", "n", "off", "0", "否", "假":
		f.out = append(f.out[:0], "false"...)
	default:
		return nil, errors.New("is not true or false")
	}
	return f.out, nil
}

var errNUL = errors.New("holds a NUL character, which text in the database cannot")

func (f *field) text(cell Cell) ([]byte, error) {
	text := f.unwrapped(cell)
	if cell.Kind == SheetNumber {
		n, err := f.number(cell)
		if err != nil {
			return nil, err
		}
		text = n.appendPlain(nil)
		if missing := int(cell.Digits) - len(text); missing > 0 && leadingDigits(text) == len(text) {
			text = append(bytes.Repeat([]byte("0"), missing), text...)
		}
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errNUL
	}
	if f.size >= 0 && len(text) > f.size {
		length, unit := utf8.RuneCount(text), "characters"
		if f.timeSeries && (f.base == "char" || f.base == "varchar") {
			length, unit = len(text), "bytes"
		}
		if length > f.size {
			return nil, fmt.Errorf("has %d %s, too many for %s", length, unit, f.Type)
		}
	}
	return text, nil
}

// unwrapped is a cell's text, never nil, without what a delimited file puts around it.
func (f *field) unwrapped(cell Cell) []byte {
	text := cell.Text
	if cell.Kind == Bare {
		if text = trimSpace(text); len(text) < len(cell.Text) {
			f.remark(trimmed, cell.Text)
		}
	}
	switch {
	case len(text) == 0:
		return []byte{}
	case cell.Kind != Bare && cell.Kind != Quoted:
	case text[0] == '\'':
		if _, guarded := result.AppendCSVRow(nil, make([]result.Column, 1), [][]byte{text[1:]}); guarded {
			f.remark(formulaGuardDropped, text)
			return text[1:]
		}
	}
	return text
}

func (f *field) bytes(cell Cell) ([]byte, error) {
	value := f.unwrapped(cell)
	if digits, isHex := bytes.CutPrefix(value, []byte(`\x`)); isHex {
		var err error
		if value, err = hex.AppendDecode(nil, digits); err != nil {
			return nil, errors.New(`is not \x and pairs of hex digits`)
		}
	}
	if f.size >= 0 && len(value) > f.size {
		return nil, fmt.Errorf("has %d bytes, too many for %s", len(value), f.Type)
	}
	f.out = hex.AppendEncode(append(f.out[:0], `\x`...), value)
	return f.out, nil
}

func (f *field) json(cell Cell) ([]byte, error) {
	text := f.unwrapped(cell)
	switch {
	case json.Valid(text):
		return text, nil
	case cell.Kind == Text && !bytes.ContainsAny(text[:1], "{["):
		return result.AppendString(nil, text), nil
	}
	return nil, errors.New("is not JSON")
}

// array takes a JSON array, as an export writes it, or the database's own notation.
func (f *field) array(cell Cell) ([]byte, error) {
	if cell.Text[0] != '[' || !json.Valid(cell.Text) {
		return f.opaque(cell)
	}
	bound, err := parameter.Bind([][]byte{cell.Text}, []string{strings.ToLower(f.Type)}, sqltext.PostgreSQL)
	if err != nil {
		return nil, errors.New("holds a number where a time is needed")
	}
	return f.opaque(Cell{Text: bound.Values[0], Kind: Text})
}

var wellKnownText = lazy.Regexp(`^(?i:POINT|LINESTRING|POLYGON) ?\([-+0-9.eE ,()]+\)$`)

func (f *field) geometry(cell Cell) ([]byte, error) {
	if !wellKnownText().Match(cell.Text) || bytes.Count(cell.Text, []byte("(")) != bytes.Count(cell.Text, []byte(")")) {
		return nil, errors.New("is not a POINT, LINESTRING or POLYGON such as POINT(1 2)")
	}
	return cell.Text, nil
}

// duration is for a time of day or an interval, which the database reads, and would round.
func (f *field) duration(cell Cell) ([]byte, error) {
	if at := bytes.LastIndexByte(cell.Text, '.'); at >= 0 && bytes.IndexByte(cell.Text[:at], ':') >= 0 {
		fraction := cell.Text[at+1:]
		if len(bytes.TrimRight(fraction[:leadingDigits(fraction)], "0")) > f.secondDigits() {
			return nil, f.tooFine()
		}
	}
	return f.opaque(cell)
}

func (f *field) opaque(cell Cell) ([]byte, error) {
	if bytes.IndexByte(cell.Text, 0) >= 0 {
		return nil, errNUL
	}
	isBits := f.base == "bit" || f.base == "varbit"
	isFixedWidth := f.base == "bit" && !strings.Contains(f.Type, "varying")
	if isBits && f.size >= 0 && (len(cell.Text) > f.size || isFixedWidth && len(cell.Text) < f.size) {
		return nil, errors.New("has the wrong number of bits for " + f.Type) // a cast would cut or pad it
	}
	return f.unwrapped(cell), nil
}
