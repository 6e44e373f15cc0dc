package sqltext

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
)

// splitAt cuts a condition at each AND, or at each OR, that joins two of its parts.
func (r Range) splitAt(connective string) []Range {
	inBetween := false
	return r.splitOutsideCases(func(i int) bool {
		switch word := r.Tokens.Keyword(i); {
		case word == "between":
			inBetween = true
		case word == "and" && inBetween:
			inBetween = false
		default:
			return word == connective
		}
		return false
	})
}

// Conjuncts are the conditions that must all hold.
func (r Range) Conjuncts() []Range {
	bare := r.Unbracketed()
	if bare.IsQuery() || len(bare.splitAt("or")) > 1 {
		return []Range{r}
	}
	parts := bare.splitAt("and")
	if len(parts) == 1 {
		return parts
	}
	return slices.Concat(lists.Map(parts, Range.Conjuncts)...)
}

// Alternatives are the conditions of which one must hold.
func (r Range) Alternatives() []Range {
	bare := r.Unbracketed()
	parts := bare.splitAt("or")
	if bare.IsQuery() || len(parts) == 1 {
		return []Range{r}
	}
	return slices.Concat(lists.Map(parts, Range.Alternatives)...)
}

// Tests are the conditions that AND and OR join, at any depth.
func (r Range) Tests() (tests []Range) {
	for _, test := range r.Conjuncts() {
		if alternatives := test.Alternatives(); len(alternatives) > 1 {
			tests = append(tests, slices.Concat(lists.Map(alternatives, Range.Tests)...)...)
		} else {
			tests = append(tests, test)
		}
	}
	return tests
}

// IsQuery reports a range that begins as a query does.
func (r Range) IsQuery() bool {
	word := r.Tokens.Keyword(r.From)
	return !r.Empty() && (word == "select" || word == "with" || word == "table" || word == "values")
}

// Path is the parts of the dotted name that the range is, or nil if it is anything more.
func (r Range) Path() []string {
	bare := r.Unbracketed()
	if parts, next := r.Tokens.Path(bare.From); next == bare.To && !bare.Empty() {
		return parts
	}
	return nil
}

// LastName is the last part of Path, or "".
func (r Range) LastName() string {
	parts := r.Path()
	return lists.At(parts, len(parts)-1)
}

// Names lists the dotted names that are neither called nor a type, outside subqueries. Keywords are among them.
func (r Range) Names() (names []Range) {
	t := r.Tokens
	for i := r.From; i < r.To; i++ {
		if t.Symbol(i) == '(' && t.Inside(i).IsQuery() {
			i = t.Next(i) - 1
		} else if parts, next := t.Path(i); parts != nil {
			if t.Symbol(next) != '(' && !t.isCastAt(i-2) {
				names = append(names, t.Range(i, next))
			}
			i = next - 1
		}
	}
	return names
}

func (t *Tokens) isCastAt(i int) bool { return t.Symbol(i) == ':' && t.Symbol(i+1) == ':' }

// Uncast takes a CAST, or the last ::type, off an expression. The type is its first word, or "" if there is no cast.
func (r Range) Uncast() (value Range, typeName string) {
	r = r.Unbracketed()
	t := r.Tokens
	if name, inside := r.Call(); name == "cast" && inside.Has("as") {
		operand, written := inside.Cut("as")
		return operand, t.typeNamed(written)
	}
	cast := -1
	for i := r.From + 1; i < r.To; i = t.Next(i) {
		if t.isCastAt(i) {
			cast = i
		}
	}
	if cast < 0 {
		return r, ""
	}
	if typeName = t.typeNamed(t.Range(cast+2, r.To)); typeName == "" {
		return r, ""
	}
	return t.Range(r.From, cast), typeName
}

// typeNamed is "" unless the range is a type's name, perhaps with a width.
func (t *Tokens) typeNamed(r Range) string {
	switch {
	case r.Len() == 1, r.After(1).InBrackets():
		return t.Word(r.From)
	case r.Len() == 2 && r.Begins("double", "precision"):
		return "float8"
	case r.Len() == 4 && r.Begins("timestamp", "with", "time", "zone"):
		return "timestamptz"
	case r.Len() == 4 && r.Begins("timestamp", "without", "time", "zone"):
		return "timestamp"
	}
	return ""
}

// IsOperand reports an expression that no operator beside it can split: a name, a literal, a call, a CASE or
// a bracket, perhaps with casts.
func (r Range) IsOperand() bool {
	t := r.Tokens
	if name, _ := r.Call(); name != "" || r.Len() == 1 || r.InBrackets() || r.Path() != nil {
		return true
	}
	if value, typeName := r.Uncast(); typeName != "" {
		return value.IsOperand()
	}
	return r.Begins("case") && r.Find("end") == r.To-1 && !t.Range(r.From+1, r.To).Has("case")
}

// Call takes a function call apart. The name is "" if the range is something else.
func (r Range) Call() (name string, arguments Range) {
	if r = r.Unbracketed(); r.Len() > 2 && r.Tokens.Symbol(r.From+1) == '(' && r.Tokens.Next(r.From+1) == r.To {
		return r.Tokens.Name(r.From), r.Tokens.Inside(r.From + 1)
	}
	return "", r
}

// Comparison cuts a condition at its first operator, such as "<=", "in", "not in", "like", "between" or "is".
// That is "" if it is no plain comparison.
func (r Range) Comparison() (left Range, operator string, right Range) {
	t := r.Tokens
	if r = r.Unbracketed(); r.Has("or", "case") || r.Begins("not") || r.IsQuery() {
		return r, "", r
	}
	for i := r.From; i < r.To; i = t.Next(i) {
		end := i
		for end < r.To && strings.IndexByte("=<>!~@", t.Symbol(end)) >= 0 {
			end++
		}
		if end > i {
			return t.Range(r.From, i), t.Text(i, end), t.Range(end, r.To)
		}
		switch word := t.Keyword(i); word {
		case "in", "like", "ilike", "between", "is":
			return t.Range(r.From, i), word, t.Range(i+1, r.To)
		case "not":
			return t.Range(r.From, i), "not " + t.Word(i+1), t.Range(i+2, r.To)
		}
	}
	return r, "", r
}

// Mirrored is the operator that says the same when its sides change places, or "".
func Mirrored(operator string) string { return mirrored[operator] }

var mirrored = map[string]string{"=": "=", "<>": "<>", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// SortKey is an item of ORDER BY without its direction.
func (r Range) SortKey() Range { return r.Tokens.Range(r.From, r.Find("asc", "desc", "nulls")) }

// SameAs reports two ranges with the same tokens, whatever their case and spacing.
func (r Range) SameAs(other Range) bool {
	t, a, b := r.Tokens, r.Unbracketed(), other.Unbracketed()
	for n := 0; n < a.Len() && a.Len() == b.Len(); n++ {
		i, j := a.From+n, b.From+n
		if t.Name(i) != t.Name(j) || !t.IsName(i) && t.Text(i, i+1) != t.Text(j, j+1) {
			return false
		}
	}
	return a.Len() == b.Len()
}

// Holds reports whether part lies within the range.
func (r Range) Holds(part Range) bool { return r.From <= part.From && part.To <= r.To }
