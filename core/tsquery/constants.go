package tsquery

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// constant is a literal, or a parameter that is not NULL.
type constant struct {
	text string
	// isNumber and isString say how a literal was written. A parameter is both.
	isNumber, isString bool
}

func (r *rewriter) constantOf(expression sqltext.Range) (constant, bool) {
	t := expression.Tokens
	expression = expression.Unbracketed()
	if text, ok := expression.PlainString(); ok {
		return constant{text: text, isString: true}, true
	}
	switch kind := t.Kind(expression.To - 1); {
	case expression.Len() == 2 && t.Symbol(expression.From) == '-' && kind == sqltext.Number:
		return constant{text: "-" + expression.After(1).String(), isNumber: true}, true
	case expression.Len() != 1:
	case kind == sqltext.Number:
		return constant{text: expression.String(), isNumber: true}, true
	case kind == sqltext.Placeholder:
		if n, err := strconv.Atoi(expression.String()[1:]); err == nil && n >= 1 && n <= len(r.params) && r.params[n-1] != nil {
			return constant{string(r.params[n-1]), true, true}, true
		}
	}
	return constant{}, false
}

// fits reports a constant that the engine compares rightly with a tag or a value: one that the column could hold.
func (r *rewriter) fits(column schema.Column, expression sqltext.Range) bool {
	if column.Family() == sqltype.Boolean && expression.Len() == 1 && (expression.Begins("true") || expression.Begins("false")) {
		return true
	}
	const usualWidth = 63 // the bytes that a column of text with no declared width holds for certain
	value, ok := r.constantOf(expression)
	switch t := column.ValueType(); {
	case !ok:
		return false
	case t.Family == sqltype.Integer:
		_, err := strconv.ParseInt(value.text, 10, t.Bits)
		return err == nil
	case t.Family == sqltype.Float:
		return value.isNumber && isPlainNumber(value.text) && (!t.IsFloat4() || r.asFloat4(expression) == expression.String())
	case isPlainText(column):
		return value.isString && isPlainString(value.text) && len(value.text) <= t.Width(usualWidth)
	}
	return false
}

// isPlainNumber leaves out exponents and long digits, which the engine is handed as text and reads again.
func isPlainNumber(text string) bool {
	const mostDigits = 15
	number, err := strconv.ParseFloat(text, 64)
	const smallest = 1e-4
	return err == nil && len(text) <= mostDigits && strings.Trim(text, "-.0123456789") == "" && (number == 0 || math.Abs(number) >= smallest)
}

func isPlainText(column schema.Column) bool {
	return slices.Contains([]string{"varchar", "nvarchar", "char", "nchar"}, column.ValueType().Name)
}

// isPlainString leaves out what would be escaped on its way to the engine, and padding.
func isPlainString(text string) bool {
	return text != "" && strings.TrimSpace(text) == text &&
		!strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) || c == '\'' || c == '\\' || c == '"' })
}
