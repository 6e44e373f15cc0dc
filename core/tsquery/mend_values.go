package tsquery

import (
	"cmp"
	"slices"

	"kwdb-mcp-server/core/sqltext"
)

// checkDepth bounds the work of all that follows an expression inwards.
func (r *rewriter) checkDepth() error {
	for _, block := range r.reading.Selects {
		for _, part := range expressions(block) {
			if _, isWhole := part.Subexpressions(); !isWhole {
				return Refusal("an expression is nested too deeply to be checked; compute a part of it in a subquery")
			}
		}
	}
	return nil
}

// mendValues visits each expression of a SELECT, inner ones first, so that a later change goes around an earlier one.
func (r *rewriter) mendValues(block *sqltext.Select) error {
	for _, part := range expressions(block) {
		all, _ := part.Subexpressions() // checkDepth has passed it
		for _, expression := range slices.DeleteFunc(all, sqltext.Range.InBrackets) {
			r.mendShift(block, expression)
			if err := cmp.Or(r.mendWallClock(block, expression), r.mendInnerOrder(block, expression)); err != nil {
				return err
			}
			for _, compared := range comparedIn(expression) {
				r.mendWallClockComparisons(block, compared)
				r.mendFloat4Comparisons(block, compared)
			}
		}
	}
	r.mendFloat4Order(block)
	return r.mendWallClockOrder(block)
}

// comparedIn gives the groups of values that an expression itself compares with each other.
func comparedIn(expression sqltext.Range) [][]sqltext.Range {
	t := expression.Tokens
	operation, operands := expression.Operation()
	switch {
	case len(operands) < 2:
		return nil
	case operation == sqltext.Choosing && !expression.Begins("case", "when"):
		return [][]sqltext.Range{slices.DeleteFunc(operands, func(part sqltext.Range) bool {
			return t.Keyword(part.From-1) == "then" || t.Keyword(part.From-1) == "else"
		})}
	case operation != sqltext.Comparing || expression.Has("is") && !expression.Has("distinct"):
		return nil
	}
	if last := operands[len(operands)-1]; t.Keyword(last.From-1) == "in" && last.InBrackets() && !last.Unbracketed().IsQuery() {
		operands = append(operands[:len(operands)-1], t.Inside(last.From).List()...)
	}
	width := len(operands[0].Unbracketed().List())
	if width < 2 || operands[0].Unbracketed().IsQuery() {
		return [][]sqltext.Range{operands}
	}
	// Rows are compared member by member.
	groups := make([][]sqltext.Range, width)
	for _, row := range operands {
		members := row.Unbracketed().List()
		if len(members) != width || row.Unbracketed().IsQuery() {
			return nil
		}
		for i, member := range members {
			groups[i] = append(groups[i], member)
		}
	}
	return groups
}
