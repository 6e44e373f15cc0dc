package sqltext

import (
	"slices"
	"strings"
)

// Range is the tokens [From, To) of one text. The zero value is empty.
type Range struct {
	Tokens   *Tokens
	From, To int
}

// Range gives the tokens [from, to), which are none if from is past to.
func (t *Tokens) Range(from, to int) Range { return Range{t, min(from, to), to} }

// String is the source of the range, with the comments inside it.
func (r Range) String() string { return r.Tokens.Text(r.From, r.To) }

// Len is the number of tokens.
func (r Range) Len() int { return r.To - r.From }

// Empty reports a range with no tokens, such as a clause that a statement lacks.
func (r Range) Empty() bool { return r.From >= r.To }

// After is the range without its first n tokens.
func (r Range) After(n int) Range { return r.Tokens.Range(r.From+n, r.To) }

// Inside is what the brackets that open at i hold.
func (t *Tokens) Inside(i int) Range { return t.Range(i+1, t.Next(i)-1) }

// InBrackets reports whether one pair of round brackets holds the whole range.
func (r Range) InBrackets() bool {
	return r.Len() > 1 && r.Tokens.Symbol(r.From) == '(' && r.Tokens.Next(r.From) == r.To
}

// Unbracketed is the range without any brackets around the whole of it.
func (r Range) Unbracketed() Range {
	for r.InBrackets() {
		r = r.Tokens.Inside(r.From)
	}
	return r
}

// Begins reports whether the range starts with these lower-case words.
func (r Range) Begins(words ...string) bool {
	return r.Len() >= len(words) && r.Tokens.Words(r.From, words...)
}

// Without is the range after these words if it begins with them, and otherwise all of it.
func (r Range) Without(words ...string) Range {
	if r.Begins(words...) {
		return r.After(len(words))
	}
	return r
}

// Find is the first of the keywords outside brackets, or To.
func (r Range) Find(keywords ...string) int { return r.Tokens.Find(r.From, r.To, keywords...) }

// Has reports whether one of the keywords stands outside brackets.
func (r Range) Has(keywords ...string) bool { return r.Find(keywords...) < r.To }

// Cut divides the range at the first of the keywords outside brackets, which belongs to neither part.
func (r Range) Cut(keywords ...string) (before, after Range) {
	at := r.Find(keywords...)
	return r.Tokens.Range(r.From, at), r.Tokens.Range(at+1, r.To)
}

// usualParts is room for most lists in one allocation, which counts in an INSERT of many rows.
const usualParts = 8

// Split cuts the range at the separators outside brackets. Nothing follows a last separator.
func (r Range) Split(separates func(i int) bool) (parts []Range) {
	start := r.From
	for i := r.From; i < r.To; i = r.Tokens.Next(i) {
		if separates(i) {
			if parts == nil {
				parts = make([]Range, 0, min(r.Len()/2+1, usualParts))
			}
			parts, start = append(parts, r.Tokens.Range(start, i)), i+1
		}
	}
	if start < r.To {
		parts = append(parts, r.Tokens.Range(start, r.To))
	}
	return parts
}

// List cuts the range at its commas outside brackets.
func (r Range) List() []Range {
	return r.Split(func(i int) bool { return r.Tokens.Symbol(i) == ',' })
}

// Calls reports whether a function whose name matches is called, inside brackets too.
func (r Range) Calls(matches func(function string) bool) bool {
	for i := r.From; i < r.To; i++ {
		if r.Tokens.Symbol(i+1) == '(' && matches(r.Tokens.Name(i)) {
			return true
		}
	}
	return false
}

// Literals lists each string, number and placeholder, inside brackets too.
func (r Range) Literals() (literals []Range) {
	for i := r.From; i < r.To; i++ {
		if kind := r.Tokens.Kind(i); kind == String || kind == Number || kind == Placeholder {
			literals = append(literals, r.Tokens.Range(i, i+1))
		}
	}
	return literals
}

// HasPlaceholder reports a parameter such as $1, inside brackets too.
func (r Range) HasPlaceholder() bool {
	return slices.ContainsFunc(r.Literals(), func(literal Range) bool { return r.Tokens.Kind(literal.From) == Placeholder })
}

// PlainString is the value of the range if it is just one '…' string, on one line and with no prefix.
func (r Range) PlainString() (string, bool) {
	if r.Len() != 1 || r.Tokens.Kind(r.From) != String {
		return "", false
	}
	quoted := r.String()
	if quoted[0] != '\'' || strings.ContainsAny(quoted, "\r\n") {
		return "", false
	}
	return strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'"), true
}
