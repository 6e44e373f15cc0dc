package tsquery

import (
	"slices"
	"strconv"

	"kwdb-mcp-server/core/sqltext"
)

// mendFloat4Comparisons compares a FLOAT4 exactly, with the constant as the column would store it. KWDB takes two
// such values for equal if they are within 5e-7, so that 1.1e-7 <= 0 holds.
func (r *rewriter) mendFloat4Comparisons(block *sqltext.Select) {
	for _, part := range expressions(block) {
		values := part.Names()
		for _, c := range callsIn(part) {
			values = append(values, c.Range)
		}
		for _, value := range values {
			if r.isFloat4(block, value) && !isArithmetic(part.Tokens, value.From-1) {
				r.compareExactly(value, part)
			}
		}
	}
	for _, key := range r.float4SortKeys(block) {
		r.edits.Set(key.written, key.column.String()+"::FLOAT8")
	}
}

func (r *rewriter) compareExactly(value, within sqltext.Range) {
	constants := slices.Concat(constantsComparedAfter(value, within), constantComparedBefore(value, within))
	constants = slices.DeleteFunc(constants, func(c sqltext.Range) bool {
		_, isConstant := r.constantOf(c)
		return !isConstant
	})
	isCompared := isComparing(value.Tokens, value.To) || len(constants) > 0
	if !isCompared || slices.ContainsFunc(constants, func(c sqltext.Range) bool { return r.asFloat4(c) == "" }) {
		return
	}
	r.edits.Append(value, "::FLOAT8")
	for _, c := range constants {
		r.edits.Set(c, r.asFloat4(c))
	}
}

// isFloat4 reports a column of that type, or an aggregate that picks one of its values.
func (r *rewriter) isFloat4(block *sqltext.Select, value sqltext.Range) bool {
	return r.resolve(block, pickedFrom(value)).isFloat4
}

type sortKey struct{ written, column sqltext.Range }

// float4SortKeys are the keys by which the engine would sort readings. A LIMIT takes a sort through the fence, unless its key is computed.
func (r *rewriter) float4SortKeys(block *sqltext.Select) (keys []sortKey) {
	if block.Distinct || !block.DistinctOn.Empty() || !block.GroupBy.Empty() || slices.ContainsFunc(callsOf(block), call.isAggregate) {
		return nil
	}
	for _, written := range block.OrderBy.List() {
		key := sortKey{written.SortKey(), written.SortKey()}
		if item := outputMeant(block, key.written); item != nil {
			key.column = item.Value
		}
		if r.resolve(block, key.column).isFloat4 {
			keys = append(keys, key)
		}
	}
	return keys
}

// constantComparedBefore gives the left side of a comparison that ends with a name, if that is a signed constant.
func constantComparedBefore(name, within sqltext.Range) []sqltext.Range {
	t, operator := name.Tokens, name.From
	for isComparing(t, operator-1) {
		operator--
	}
	left := t.Range(operator-1, operator)
	if t.Symbol(left.From-1) == '-' && (t.IsReserved(left.From-2) || t.Symbol(left.From-2) == '(') {
		left.From--
	}
	if operator == name.From || left.From < within.From || isArithmetic(t, left.From-1) || isArithmetic(t, name.To) {
		return nil
	}
	return []sqltext.Range{left}
}

// isComparing reports a token of a comparison's operator, IS [NOT] DISTINCT FROM included.
func isComparing(t *sqltext.Tokens, i int) bool {
	for _, words := range [][]string{{"is", "distinct", "from"}, {"is", "not", "distinct", "from"}} {
		for before := range words {
			if t.Words(i-before, words...) {
				return true
			}
		}
	}
	return slices.Contains([]byte("=<>!"), t.Symbol(i))
}

func isArithmetic(t *sqltext.Tokens, i int) bool {
	return slices.Contains([]byte("+-*/%^:"), t.Symbol(i))
}

// constantsComparedAfter gives the right side of the comparison that follows a name, if that is only signed constants.
func constantsComparedAfter(name, within sqltext.Range) []sqltext.Range {
	t := name.Tokens
	signedAt := func(i int) sqltext.Range {
		if t.Symbol(i) == '-' {
			return t.Range(i, i+2)
		}
		return t.Range(i, i+1)
	}
	rest := t.Range(name.To, within.To).Without("not")
	var constants []sqltext.Range
	switch operator := rest.From; {
	case rest.Begins("in"):
		return t.Inside(operator + 1).List()
	case rest.Begins("between"):
		low := signedAt(operator + 1)
		if constants = []sqltext.Range{low, signedAt(low.To + 1)}; t.Keyword(low.To) != "and" {
			return nil
		}
	default:
		for isComparing(t, operator) {
			operator++
		}
		if constants = []sqltext.Range{signedAt(operator)}; operator == rest.From {
			return nil
		}
	}
	if end := constants[len(constants)-1].To; end > within.To || isArithmetic(t, end) {
		return nil
	}
	return constants
}

// asFloat4 is a number as a FLOAT4 holds it, or "". A parameter cannot be rounded, so it must be one already.
func (r *rewriter) asFloat4(expression sqltext.Range) string {
	given, ok := r.constantOf(expression)
	rounded, err := strconv.ParseFloat(given.text, 32)
	exact, _ := strconv.ParseFloat(given.text, 64)
	switch {
	case !ok || err != nil || !given.isNumber || rounded != exact && expression.HasPlaceholder():
		return ""
	case rounded == exact:
		return expression.String()
	}
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}
