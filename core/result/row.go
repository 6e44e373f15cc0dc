package result

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"kwdb-mcp-server/core/internal/lists"
)

// Format is the shape of a result's rows.
type Format string

// The row formats.
const (
	Objects Format = "objects"
	Arrays  Format = "arrays"
	CSV     Format = "csv"
)

// ParseFormat reads a format's name, in any case and with any space around it.
func ParseFormat(s string) (Format, error) {
	switch f := Format(strings.ToLower(strings.TrimSpace(s))); f {
	case Objects, Arrays, CSV:
		return f, nil
	}
	return "", fmt.Errorf("unknown format %q: use objects, arrays or csv", Cut(s, 40))
}

// UniqueNames returns the columns' names, with a repeated one numbered (id, id_2) past any name that is in use.
func UniqueNames(cols []Column) []string {
	taken := make(map[string]bool, len(cols))
	for _, c := range cols {
		taken[c.Name] = true
	}
	names := make([]string, len(cols))
	lastNumber := make(map[string]int, len(cols))
	for i, c := range cols {
		name, number := c.Name, lastNumber[c.Name]
		for number > 0 && taken[name] {
			number++
			name = c.Name + "_" + strconv.Itoa(number)
		}
		names[i], taken[name], lastNumber[c.Name] = name, true, max(number, 1)
	}
	return names
}

// FormulaNotice goes with CSV in which a cell was guarded.
const FormulaNotice = "A leading ' was added to cells that a spreadsheet would run as formulas; it is not in the data."

// AppendCSVHeader appends a line of column names, guarded like the text in Stream.CSVRow.
func AppendCSVHeader(dst []byte, names []string) (out []byte, guarded bool) {
	s := Stream{Buffer: dst}
	guarded = s.CSVRow(make([]Column, len(names)), lists.Map(names, func(name string) []byte { return []byte(name) }))
	return s.Buffer, guarded
}

func (c codec) appendCSV(dst, wire []byte) (out []byte, guarded bool) {
	if wire == nil {
		return dst, false
	}
	start := len(dst)
	if guarded = c.family.IsFreeText() && LooksLikeFormula(wire); guarded {
		dst = append(dst, '\'')
	}
	dst = c.appendText(dst, wire)
	if !needsQuotes(dst[start:]) {
		return dst, guarded
	}
	// The quoted copy is built after the text, then moved over it.
	end := len(dst)
	dst = appendQuotesDoubled(append(dst, '"'), dst[start:end])
	return append(append(dst[:start], dst[end:]...), '"'), guarded
}

func appendQuotesDoubled(dst, text []byte) []byte {
	for {
		end := bytes.IndexByte(text, '"') + 1
		if end == 0 {
			return append(dst, text...)
		}
		dst, text = append(append(dst, text[:end]...), '"'), text[end:]
	}
}

// Some spreadsheets split cells at semicolons and tabs too, and some readers trim unquoted spaces.
func needsQuotes(text []byte) bool {
	for _, b := range text {
		switch b {
		case '"', ',', ';', '\t', '\n', '\r':
			return true
		}
	}
	return len(text) == 0 || len(bytes.TrimSpace(text)) < len(text)
}

// LooksLikeFormula looks past apostrophes, so that a guarded cell is never the same as one that had its own.
func LooksLikeFormula(text []byte) bool {
	text = bytes.TrimLeft(text, "'")
	switch first, _ := utf8.DecodeRune(bytes.TrimSpace(text)); first {
	case '=', '+', '@', '＝', '＋', '－', '＠':
		return true
	case '-':
		_, _, rest, isNumber := splitNumber(text)
		return !isNumber || len(rest) > 0
	}
	return false
}
