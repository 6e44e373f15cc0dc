// Package cell reads the numbers and times of a result, for code that computes with them.
package cell

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
)

// Kind is what a column is good for.
type Kind uint8

// The kinds.
const (
	Other Kind = iota
	Number
	Timestamp
	Date
)

// KindOf goes by the column's type.
func KindOf(c result.Column) Kind {
	switch result.TypeName(c.OID) {
	case "int1", "int2", "int4", "int8", "float4", "float8", "numeric":
		return Number
	case "timestamp", "timestamptz":
		return Timestamp
	case "date":
		return Date
	}
	return Other
}

// Reader keeps its scratch space from one value to the next.
type Reader struct{ text []byte }

// Number is NaN for NULL and for an infinity. It is infinite for a decimal that is too large for a float.
func (r *Reader) Number(column result.Column, wire []byte) float64 {
	if column.Binary {
		r.text = result.AppendText(r.text[:0], column, wire)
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

// Time reads a time that has no zone as UTC. It reports false for NULL, infinity and years outside 1 to 9999.
func (r *Reader) Time(column result.Column, wire []byte) (t time.Time, ok bool) {
	const date = len(time.DateOnly)
	switch r.text = result.AppendText(r.text[:0], column, wire); {
	case len(r.text) == date:
		r.text = append(r.text, "T00:00:00Z"...)
	case len(r.text) > date && !bytes.ContainsAny(r.text[date:], "Z+-"):
		r.text = append(r.text, 'Z')
	}
	err := t.UnmarshalText(r.text)
	return t, err == nil
}

// FindName gives the index of a column, or -1. It also takes a name as it was typed in the SQL: quoted, qualified or in another case.
func FindName(names []string, typed string) int {
	if at := slices.Index(names, typed); at >= 0 {
		return at
	}
	bare := strings.Trim(typed[strings.LastIndexByte(typed, '.')+1:], "\"'` ")
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, bare) })
}

// List names the columns and their types, for a message.
func List(columns []result.Column) string {
	const maxNameBytes, maxListBytes = 200, 600
	var list []string
	for _, c := range columns {
		list = append(list, result.Cut(c.Name, maxNameBytes)+" ("+result.TypeName(c.OID)+")")
	}
	return result.Cut(strings.Join(list, ", "), maxListBytes)
}
