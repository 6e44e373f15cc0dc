package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// bytesOf is the part of the source that a range takes. It must not be empty.
func bytesOf(p sqltext.Range) (start, end int) {
	start, _ = p.Tokens.Span(p.From)
	_, end = p.Tokens.Span(p.To - 1)
	return start, end
}

// conjunctsOf is the conditions that must all hold.
func conjunctsOf(p sqltext.Range) (all []sqltext.Range) {
	if bare := p.Unbracketed(); bare != p {
		return conjunctsOf(bare)
	}
	if p.Has("or", "case", "select") {
		return []sqltext.Range{p}
	}
	inBetween := false
	parts := p.Split(func(i int) bool {
		word := p.Tokens.Keyword(i)
		separates := word == "and" && !inBetween
		inBetween = word == "between" || inBetween && word != "and"
		return separates
	})
	if len(parts) == 1 {
		return parts
	}
	for _, part := range parts {
		all = append(all, conjunctsOf(part)...)
	}
	return all
}

// pathOf is the parts of the name that p is, or nil if it is anything more.
func pathOf(p sqltext.Range) []string {
	bare := p.Unbracketed()
	if parts, next := p.Tokens.Path(bare.From); next == bare.To {
		return parts
	}
	return nil
}

// nameOf is the last part of pathOf, or "".
func nameOf(p sqltext.Range) string {
	if parts := pathOf(p); parts != nil {
		return parts[len(parts)-1]
	}
	return ""
}

// namesIn lists the dotted names that are neither called nor a type, outside subqueries.
func namesIn(p sqltext.Range) (names []sqltext.Range) {
	for i := p.From; i < p.To; i++ {
		if p.Tokens.Symbol(i) == '(' && p.Tokens.Keyword(i+1) == "select" {
			i = p.Tokens.Next(i) - 1
		} else if parts, next := p.Tokens.Path(i); parts != nil {
			if p.Tokens.Symbol(next) != '(' && p.Tokens.Symbol(i-1) != ':' {
				names = append(names, p.Tokens.Range(i, next))
			}
			i = next - 1
		}
	}
	return names
}

func mentions(p sqltext.Range, column string) bool {
	return slices.ContainsFunc(namesIn(p), func(name sqltext.Range) bool { return nameOf(name) == column })
}

// uncast takes one ::type off the end. The type is "" if there is none.
func uncast(p sqltext.Range) (value sqltext.Range, typeName string) {
	p = p.Unbracketed()
	if n := p.To; p.Len() > 3 && p.Tokens.Symbol(n-3) == ':' && p.Tokens.Symbol(n-2) == ':' {
		return p.Tokens.Range(p.From, n-3), p.Tokens.Word(n - 1)
	}
	return p, ""
}

// asCall takes a function call apart. The name is "" if p is something else.
func asCall(p sqltext.Range) (name string, arguments sqltext.Range) {
	if p = p.Unbracketed(); p.Tokens.Symbol(p.From+1) == '(' && p.Tokens.Next(p.From+1) == p.To {
		return p.Tokens.Word(p.From), p.Tokens.Inside(p.From + 1)
	}
	return "", p
}

// unescapedString is the value of a string with no escapes, if p is just that.
func unescapedString(p sqltext.Range) (string, bool) {
	text, ok := p.PlainString()
	return text, ok && !strings.ContainsAny(text, `'\`)
}

// asComparison cuts a condition at its operator, which is "" if it is no plain comparison.
func asComparison(p sqltext.Range) (left sqltext.Range, operator string, right sqltext.Range) {
	if p.Has("or", "case", "not") {
		return p, "", p
	}
	for i := p.From; i < p.To; i = p.Tokens.Next(i) {
		end := i
		for end < p.To && strings.IndexByte("=<>!~@", p.Tokens.Symbol(end)) >= 0 {
			end++
		}
		if end > i {
			return p.Tokens.Range(p.From, i), p.Tokens.Text(i, end), p.Tokens.Range(end, p.To)
		}
		if word := p.Tokens.Keyword(i); word == "in" || word == "like" || word == "between" {
			return p.Tokens.Range(p.From, i), word, p.Tokens.Range(i+1, p.To)
		}
	}
	return p, "", p
}
