package tabular

import (
	"bytes"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/sqltype"
)

// nullWords are NULL with no argument, in any column but one of text.
var nullWords = []string{"null", "n/a", "na", "#n/a", "none", "nil", `\n`, "-", "--", "—", "–"}

// missingWords are what else loggers write for no value. A proposal puts them in null_values.
var missingWords = []string{"nan", "?", "unavailable", "unknown", "missing", "---", "n.a.", "err", "error", "no data", "undefined"}

func isNullWord(text []byte) bool {
	const longest = 4
	return len(text) <= longest && slices.Contains(nullWords, strings.ToLower(string(text)))
}

func isMissingWord(text []byte) bool {
	const longest = len("unavailable")
	return len(text) <= longest && !decimal.IsDigit(text[0]) && slices.Contains(missingWords, strings.ToLower(string(text)))
}

// isMissingCode reports -999, -9999.0, -999.9 and the like.
func isMissingCode(text []byte) bool {
	if len(text) < len("-999") || text[0] != '-' || text[1] != '9' || text[2] != '9' || text[3] != '9' {
		return false
	}
	rest := bytes.TrimLeft(text[1:], "9")
	return len(rest) == 0 || (rest[0] == '.' || rest[0] == ',') && len(bytes.TrimLeft(bytes.TrimLeft(rest[1:], "9"), "0")) == 0
}

func (f *field) meansNull(cell Cell) bool {
	switch {
	case decimal.IsDigit(cell.Text[len(cell.Text)-1]):
		return false
	case f.isOpaque() || f.Family == sqltype.JSON: // an enum may have "none", and JSON has null
		return string(cell.Text) == "NULL"
	}
	return isNullWord(cell.Text)
}

// nullValuesOf picks the items of null_values that hold for a column.
func nullValuesOf(column string, items []string) (values []string) {
	for _, item := range items {
		if named, value, ok := strings.Cut(item, "="); ok && fold(named) == fold(column) {
			item = strings.TrimSpace(value)
		}
		values = append(values, item)
	}
	return values
}

// isAmong also takes -9999.00 for -9999.
func isAmong(cell Cell, values []string) bool {
	text := trimSpace(cell.Text)
	return slices.ContainsFunc(values, func(value string) bool {
		if len(text) < len(value) || string(text[:len(value)]) != value {
			return false
		}
		rest := text[len(value):]
		if len(rest) == 0 {
			return true
		}
		digits := strings.TrimPrefix(value, "-")
		return digits != "" && decimal.LeadingDigits(digits) == len(digits) && (rest[0] == '.' || rest[0] == ',' && len(rest) != len(",000")) && len(bytes.TrimLeft(rest[1:], "0")) == 0
	})
}

// nullValueFor is the item of null_values for a refused cell that may stand for no value, or "".
// Where the file has text, which may hold the same word, the item names its column.
func (c *Converter) nullValueFor(f *field, cell Cell) string {
	const longest = 24
	text := trimSpace(cell.Text)
	isWord := !hasDigit(text) || text[0] == '#'
	if !isWord || len(text) == 0 || len(text) > longest || !f.column.Nullable || f.constant != nil || f.joined != nil || f.takesAnyText() && cell.Kind != Broken {
		return ""
	}
	if slices.ContainsFunc(c.fields, func(other *field) bool { return other.takesAnyText() && other.constant == nil }) {
		return f.column.Name + "=" + string(text)
	}
	return string(text)
}
