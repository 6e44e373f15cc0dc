package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// phrase is the tokens [from, to) of a query, or of a condition in its plan.
type phrase struct {
	t        *sqltext.Tokens
	from, to int
}

func (p phrase) String() string           { return p.t.Text(p.from, p.to) }
func (p phrase) len() int                 { return p.to - p.from }
func (p phrase) after(n int) phrase       { return phrase{p.t, min(p.from+n, p.to), p.to} }
func (p phrase) part(from, to int) phrase { return phrase{p.t, min(from, to), to} }

func (p phrase) bytes() (start, end int) {
	start, _ = p.t.Span(p.from)
	_, end = p.t.Span(p.to - 1)
	return start, end
}

// bare is the phrase without brackets around the whole of it.
func (p phrase) bare() phrase {
	for p.len() > 1 && p.t.Symbol(p.from) == '(' && p.t.Next(p.from) == p.to {
		p = p.part(p.from+1, p.to-1)
	}
	return p
}

func (p phrase) has(keywords ...string) bool { return p.t.Find(p.from, p.to, keywords...) < p.to }

// split cuts at the separators outside brackets.
func (p phrase) split(separates func(i int) bool) (parts []phrase) {
	start := p.from
	for i := p.from; i < p.to; i = p.t.Next(i) {
		if separates(i) {
			parts, start = append(parts, p.part(start, i)), i+1
		}
	}
	if start < p.to {
		parts = append(parts, p.part(start, p.to))
	}
	return parts
}

func (p phrase) list() []phrase { return p.split(func(i int) bool { return p.t.Symbol(i) == ',' }) }

// conjuncts is the conditions that must all hold.
func (p phrase) conjuncts() (all []phrase) {
	if bare := p.bare(); bare != p {
		return bare.conjuncts()
	}
	if p.has("or", "case", "select") {
		return []phrase{p}
	}
	inBetween := false
	parts := p.split(func(i int) bool {
		word := p.t.Keyword(i)
		separates := word == "and" && !inBetween
		inBetween = word == "between" || inBetween && word != "and"
		return separates
	})
	if len(parts) == 1 {
		return parts
	}
	for _, part := range parts {
		all = append(all, part.conjuncts()...)
	}
	return all
}

// path is the parts of the name that the phrase is, or nil if it is anything more.
func (p phrase) path() []string {
	bare := p.bare()
	if parts, next := p.t.Path(bare.from); next == bare.to {
		return parts
	}
	return nil
}

// name is the last part of path, or "".
func (p phrase) name() string {
	if parts := p.path(); parts != nil {
		return parts[len(parts)-1]
	}
	return ""
}

// names lists the dotted names that are neither called nor a type, outside subqueries.
func (p phrase) names() (names []phrase) {
	for i := p.from; i < p.to; i++ {
		if p.t.Symbol(i) == '(' && p.t.Keyword(i+1) == "select" {
			i = p.t.Next(i) - 1
		} else if parts, next := p.t.Path(i); parts != nil {
			if p.t.Symbol(next) != '(' && p.t.Symbol(i-1) != ':' {
				names = append(names, p.part(i, next))
			}
			i = next - 1
		}
	}
	return names
}

func (p phrase) mentions(column string) bool {
	return slices.ContainsFunc(p.names(), func(name phrase) bool { return name.name() == column })
}

// uncast takes one ::type off the end. The type is "" if there is none.
func (p phrase) uncast() (value phrase, typeName string) {
	p = p.bare()
	if n := p.to; p.len() > 3 && p.t.Symbol(n-3) == ':' && p.t.Symbol(n-2) == ':' {
		return p.part(p.from, n-3), p.t.Word(n - 1)
	}
	return p, ""
}

// call takes a function call apart. The name is "" if the phrase is something else.
func (p phrase) call() (name string, arguments phrase) {
	if p = p.bare(); p.t.Symbol(p.from+1) == '(' && p.t.Next(p.from+1) == p.to {
		return p.t.Word(p.from), p.part(p.from+2, p.to-1)
	}
	return "", p
}

// text is the value of a string with no escapes, if the phrase is just that.
func (p phrase) text() (string, bool) {
	if p.len() != 1 || p.t.Kind(p.from) != sqltext.String {
		return "", false
	}
	inner, ok := strings.CutPrefix(p.String(), "'")
	inner = strings.TrimSuffix(inner, "'")
	return inner, ok && !strings.ContainsAny(inner, `'\`)
}

// comparison cuts a condition at its operator, which is "" if it is no plain comparison.
func (p phrase) comparison() (left phrase, operator string, right phrase) {
	if p.has("or", "case", "not") {
		return p, "", p
	}
	for i := p.from; i < p.to; i = p.t.Next(i) {
		end := i
		for end < p.to && strings.IndexByte("=<>!~@", p.t.Symbol(end)) >= 0 {
			end++
		}
		if end > i {
			return p.part(p.from, i), p.t.Text(i, end), p.part(end, p.to)
		}
		if word := p.t.Keyword(i); word == "in" || word == "like" || word == "between" {
			return p.part(p.from, i), word, p.part(i+1, p.to)
		}
	}
	return p, "", p
}
