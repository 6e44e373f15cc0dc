package sqltext

import (
	"slices"
	"strings"
)

// Operation is the outermost step of an expression.
type Operation uint8

// The operations, from the one that binds most loosely.
const (
	Listing    Operation = iota // commas, AND, OR, NOT, and the words of a clause such as ORDER BY
	Comparing                   // with the keywords of BETWEEN, IN, IS, LIKE and ANY
	Adding                      // + and -
	Scaling                     // any other operator
	Zoning                      // AT TIME ZONE
	Casting                     // :: and CAST
	Choosing                    // CASE
	Bracketing                  // calls and brackets, whose insides are the operands, and what has no operands
)

var (
	listingWords   = strings.Fields("or when then else where partition order by asc desc nulls as rows range groups")
	comparingWords = strings.Fields("is not in between symmetric and distinct from any some all like ilike similar")
)

// Operation takes an expression apart at its outermost step. A subquery has no operands.
func (r Range) Operation() (Operation, []Range) {
	t := r.Tokens
	if r.IsQuery() {
		return Bracketing, nil
	}
	inBetween, lastZone := false, -1
	separators := [...]func(i int) bool{
		Listing: func(i int) bool {
			word := t.Keyword(i)
			if word == "between" || word == "and" {
				endsBetween := inBetween
				inBetween = word == "between"
				return word == "and" && !endsBetween
			}
			isPrefix := (word == "not" || word == "distinct") && i == r.From || word == "from" && t.Keyword(i-1) != "distinct"
			return t.Symbol(i) == ',' || isPrefix || slices.Contains(listingWords, word) && !t.isColumnCalled(i, r)
		},
		Comparing: func(i int) bool {
			return strings.IndexByte("=<>!", t.Symbol(i)) >= 0 || slices.Contains(comparingWords, t.Keyword(i))
		},
		Adding:  func(i int) bool { return t.Symbol(i) == '+' || t.Symbol(i) == '-' },
		Scaling: func(i int) bool { return strings.IndexByte("*/%^|&#~", t.Symbol(i)) >= 0 },
		Zoning: func(i int) bool {
			if t.Words(i, "at", "time", "zone") {
				lastZone = i
			}
			return false
		},
	}
	for operation, separates := range separators {
		if parts := r.splitOutsideCases(separates); len(parts) > 1 || len(parts) == 1 && parts[0] != r {
			return Operation(operation), parts
		}
	}
	if lastZone >= 0 {
		return Zoning, []Range{t.Range(r.From, lastZone), t.Range(lastZone+3, r.To)}
	}
	if value, typeName := r.Uncast(); typeName != "" && !r.InBrackets() {
		return Casting, []Range{value}
	}
	if r.Begins("case") && t.Keyword(r.To-1) == "end" {
		return Choosing, t.Range(r.From+1, r.To-1).splitOutsideCases(func(i int) bool {
			return t.Keyword(i) == "when" || t.Keyword(i) == "then" || t.Keyword(i) == "else"
		})
	}
	var insides []Range
	for i := r.From; i < r.To; i = t.Next(i) {
		if t.Next(i) > i+1 {
			insides = append(insides, t.Inside(i))
		}
	}
	return Bracketing, insides
}

// isColumnCalled tells a name such as range from the keyword, which no operator stands beside.
func (t *Tokens) isColumnCalled(i int, within Range) bool {
	isOperator := func(j int) bool { return strings.IndexByte("=<>!+-*/:", t.Symbol(j)) >= 0 }
	return !t.IsReserved(i) && t.Keyword(i) != "by" && (within.Len() == 1 || isOperator(i-1) || isOperator(i+1))
}

// splitOutsideCases is Split, but leaves each CASE whole and gives no empty part.
func (r Range) splitOutsideCases(separates func(i int) bool) []Range {
	openCases := 0
	parts := r.Split(func(i int) bool {
		switch r.Tokens.Keyword(i) {
		case "case":
			openCases++
		case "end":
			openCases--
		default:
			return openCases == 0 && separates(i)
		}
		return false
	})
	return slices.DeleteFunc(parts, Range.Empty)
}

// maxOperationDepth bounds the work of Subexpressions, which reads each token once for every step around it.
const maxOperationDepth = 400

// Subexpressions lists all that an expression is built from outside its subqueries, each before what holds it.
// It reports false if it stopped short, at a depth that no real query has.
func (r Range) Subexpressions() (all []Range, isWhole bool) {
	var visit func(expression Range, depth int) bool
	visit = func(expression Range, depth int) bool {
		if expression.Empty() {
			return true
		}
		_, operands := expression.Operation()
		if depth > maxOperationDepth || slices.ContainsFunc(operands, func(operand Range) bool { return !visit(operand, depth+1) }) {
			return false
		}
		all = append(all, expression)
		return true
	}
	isWhole = visit(r, 0)
	return all, isWhole
}

// WithoutWindow is a call without the FILTER and the OVER that follow it. Any other expression stays whole.
func (r Range) WithoutWindow() Range {
	t := r.Tokens
	if r.Len() < 2 || t.Symbol(r.From+1) != '(' {
		return r
	}
	called := t.Range(r.From, t.Next(r.From+1))
	end := called.To
	for _, word := range []string{"filter", "over"} {
		if end+1 < r.To && t.Word(end) == word {
			end = t.Next(end + 1)
		}
	}
	if end != r.To {
		return r
	}
	return called
}
