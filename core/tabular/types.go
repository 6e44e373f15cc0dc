package tabular

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/parameter"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// converters has the families that are read here. Any other is opaque.
var converters = map[sqltype.Family]func(*field, Cell) ([]byte, error){
	sqltype.Integer:   (*field).integer,
	sqltype.Float:     (*field).float,
	sqltype.Decimal:   (*field).decimal,
	sqltype.Boolean:   (*field).boolean,
	sqltype.Text:      (*field).text,
	sqltype.Timestamp: (*field).timestamp,
	sqltype.Date:      (*field).timestamp,
	sqltype.Bytes:     (*field).bytes,
	sqltype.JSON:      (*field).json,
	sqltype.Array:     (*field).array,
	sqltype.Geometry:  (*field).geometry,
	sqltype.Clock:     (*field).duration,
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
		text = n.AppendPlain(nil)
		if missing := int(cell.Digits) - len(text); missing > 0 && decimal.LeadingDigits(text) == len(text) {
			text = append(bytes.Repeat([]byte("0"), missing), text...)
		}
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errNUL
	}
	if f.Size >= 0 && len(text) > f.Size {
		length, unit := utf8.RuneCount(text), "characters"
		if f.timeSeries && (f.Name == "char" || f.Name == "varchar") {
			length, unit = len(text), "bytes"
		}
		if length > f.Size {
			return nil, fmt.Errorf("has %d %s, too many for %s", length, unit, f.column.Type)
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
	if len(text) == 0 {
		return []byte{}
	}
	if isDelimited := cell.Kind == Bare || cell.Kind == Quoted; isDelimited && text[0] == '\'' && result.LooksLikeFormula(text[1:]) {
		f.remark(formulaGuardDropped, text)
		return text[1:]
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
	if f.Size >= 0 && len(value) > f.Size {
		return nil, fmt.Errorf("has %d bytes, too many for %s", len(value), f.column.Type)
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
	bound, err := parameter.Bind([][]byte{cell.Text}, []string{strings.ToLower(f.column.Type)}, sqltext.PostgreSQL)
	if err != nil {
		return nil, errors.New("holds a number where a time is needed")
	}
	return f.opaque(Cell{Text: bound.Values[0], Kind: Text})
}

var wellKnownText = lazy.Regexp(`^(?i:POINT|LINESTRING|POLYGON) ?\([-+0-9.eE ,()]+\)$`)

func (f *field) geometry(cell Cell) ([]byte, error) {
	if !f.timeSeries {
		return f.opaque(cell)
	}
	if !wellKnownText().Match(cell.Text) || bytes.Count(cell.Text, []byte("(")) != bytes.Count(cell.Text, []byte(")")) {
		return nil, errors.New("is not a POINT, LINESTRING or POLYGON such as POINT(1 2)")
	}
	return cell.Text, nil
}

// duration is for a time of day or an interval, which the database reads, and would round.
func (f *field) duration(cell Cell) ([]byte, error) {
	if at := bytes.LastIndexByte(cell.Text, '.'); at >= 0 && bytes.IndexByte(cell.Text[:at], ':') >= 0 {
		fraction := cell.Text[at+1:]
		if len(bytes.TrimRight(fraction[:decimal.LeadingDigits(fraction)], "0")) > f.SecondDigits(f.timeSeries) {
			return nil, f.tooFine()
		}
	}
	return f.opaque(cell)
}

func (f *field) opaque(cell Cell) ([]byte, error) {
	if bytes.IndexByte(cell.Text, 0) >= 0 {
		return nil, errNUL
	}
	isFixedWidth := f.Name == "bit"
	if f.Family == sqltype.BitString && f.Size >= 0 && (len(cell.Text) > f.Size || isFixedWidth && len(cell.Text) < f.Size) {
		return nil, errors.New("has the wrong number of bits for " + f.column.Type) // a cast would cut or pad it
	}
	return f.unwrapped(cell), nil
}

// columnType is a column, with its type taken apart once and not for each value.
type columnType struct {
	sqltype.Type
	column     schema.Column
	timeSeries bool
}

func typeOf(table *schema.Table, c schema.Column) columnType {
	t := columnType{c.ValueType(), c, table.Type == schema.TimeSeries}
	t.Zoned = t.Zoned || t.timeSeries && c.Name == table.TimeColumn()
	if t.Name == "char" {
		t.Size = t.Width(-1)
	}
	return t
}

// takesAnyText reports a type for which an empty string, or the word NULL, is a value.
func (t *columnType) takesAnyText() bool {
	return t.Family == sqltype.Text || t.Family == sqltype.Bytes || t.Family == sqltype.BitString && t.Name != "bit"
}

// isOpaque reports a type whose values are not checked here.
func (t *columnType) isOpaque() bool {
	switch t.Family {
	case sqltype.Boolean, sqltype.Text, sqltype.Bytes, sqltype.JSON:
		return false
	default:
		return !t.Family.IsNumber() && !t.Family.IsTime() && !t.timeSeries
	}
}

func (t *columnType) tooFine() error {
	return errors.New("would be rounded: " + t.column.Type + " keeps " + strconv.Itoa(t.SecondDigits(t.timeSeries)) + " digits of a second")
}
