package result

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/core/timetext"
)

// CellReader keeps its scratch space from one value to the next.
type CellReader struct{ text []byte }

// Number is NaN for NULL and for an infinity. It is infinite for a decimal that is too large for a float.
func (r *CellReader) Number(column Column, wire []byte) float64 {
	if column.Binary {
		r.text = AppendText(r.text[:0], column, wire)
		wire = r.text
	}
	if len(wire) == 0 {
		return math.NaN()
	}
	v, err := strconv.ParseFloat(string(wire), 64)
	if isFinite := err == nil && !math.IsInf(v, 0); isFinite || errors.Is(err, strconv.ErrRange) {
		return v
	}
	return math.NaN()
}

// Time is in UTC, and reads a time that has no zone as such. It reports false for NULL, infinity and years outside 1 to 9999.
func (r *CellReader) Time(column Column, wire []byte) (t time.Time, ok bool) {
	at, ok := timetext.ParseCommon(wire)
	if !ok {
		if r.text = AppendText(r.text[:0], column, wire); len(r.text) == len(time.DateOnly) {
			r.text = append(r.text, "T00:00:00"...)
		}
		at, ok = timetext.ParseCommon(r.text)
	}
	return at.Wall.Add(-time.Duration(at.Offset) * time.Second), ok
}

// FindColumn gives the index of a column, or -1. It also takes a name as it was typed in the SQL: quoted, qualified or in another case.
func FindColumn(names []string, typed string) int {
	if at := slices.Index(names, typed); at >= 0 {
		return at
	}
	bare := strings.Trim(typed[strings.LastIndexByte(typed, '.')+1:], "\"'` ")
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, bare) })
}

// ListColumns names the columns and their types, for a message.
func ListColumns(columns []Column) string {
	const maxNameBytes, maxListBytes = 200, 600
	list := lists.Map(columns, func(c Column) string { return Cut(c.Name, maxNameBytes) + " (" + TypeName(c.OID) + ")" })
	return Cut(strings.Join(list, ", "), maxListBytes)
}

// AppendKey makes one key of several values. It ends each with a byte that no text holds, and marks NULL with another.
func AppendKey(key []byte, values [][]byte) []byte {
	for _, value := range values {
		if value == nil {
			key = append(key, 0xff)
		}
		key = append(append(key, value...), 0)
	}
	return key
}

// CompareRows orders two rows of the database's text: NULL first, numbers by size, and the rest by bytes.
func CompareRows(columns []Column, a, b [][]byte) int {
	for i, column := range columns {
		if order := compareText(column, a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

func compareText(column Column, a, b []byte) int {
	switch family := column.Type().Family; {
	case a == nil && b != nil:
		return -1
	case a != nil && b == nil:
		return 1
	case family == sqltype.Integer: // far quicker to read than a float
		x, _ := strconv.Atoi(string(a))
		y, _ := strconv.Atoi(string(b))
		return cmp.Or(cmp.Compare(x, y), bytes.Compare(a, b))
	case family.IsNumber():
		x, _ := strconv.ParseFloat(string(a), 64)
		y, _ := strconv.ParseFloat(string(b), 64)
		return cmp.Or(cmp.Compare(x, y), bytes.Compare(a, b))
	}
	return bytes.Compare(a, b)
}
