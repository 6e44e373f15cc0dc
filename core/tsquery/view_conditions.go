package tsquery

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// narrow repeats inside a view the conditions that its reader puts on it. Nothing passes the fence, so without
// this an hour of one device would cost the whole table.
func (s *scan) narrow(query *storedQuery) {
	keepsEveryRow := s.source.Optional || s.source.Numbered || s.block.Tangled
	hasOtherNames := s.source.Renamed || slices.ContainsFunc(s.block.Sources, func(other *sqltext.Source) bool { return other.Merged })
	if keepsEveryRow || hasOtherNames || s.block.Where.Empty() || !query.givesRowsOneByOne() {
		return
	}
	var tests []string
	for _, test := range s.block.Where.Conjuncts() {
		if inside, ok := s.inTermsOf(query.first, test); ok {
			tests = append(tests, "("+inside+")")
		}
	}
	switch inner, added := query.first, strings.Join(tests, " AND "); {
	case added == "":
	case inner.Where.Empty():
		query.edits.Append(inner.From, " WHERE "+added)
	default:
		query.edits.Set(inner.Where, "("+inner.Where.String()+") AND "+added)
	}
}

// givesRowsOneByOne reports a query in which no row depends on which others there are.
func (q *storedQuery) givesRowsOneByOne() bool {
	block := q.first
	hasOtherClauses := slices.ContainsFunc([]sqltext.Range{block.DistinctOn, block.GroupBy, block.Having, block.Window, block.Fill, block.Limit},
		func(clause sqltext.Range) bool { return !clause.Empty() })
	return block.Range == q.outline.Range && !block.Distinct && !hasOtherClauses &&
		!slices.ContainsFunc(block.Items, func(item sqltext.Item) bool { return item.Value.Calls(mayVary) })
}

// mayVary is false for what stands before a bracket and gives the same wherever it is worked out.
func mayVary(function string) bool {
	return function != "" && !slices.Contains(conditionWords, function) &&
		!slices.Contains([]string{"now", "cast", "coalesce", "round", "abs", "lower", "upper", "timestamptz"}, function)
}

var conditionWords = []string{"and", "or", "not", "in", "between", "is", "null", "true", "false", "like"}

// inTermsOf words a condition on the view's columns as one on the columns that they stand for. It reports false
// if the condition depends on anything else.
func (s *scan) inTermsOf(inner *sqltext.Select, test sqltext.Range) (string, bool) {
	t, columns := test.Tokens, s.table.ColumnNames()
	for i := test.From; i < test.To; i++ {
		if t.Symbol(i) == '[' || t.Symbol(i) == '(' && t.Inside(i).IsQuery() {
			return "", false
		}
	}
	var edits sqltext.Edits
	for _, name := range test.Names() {
		// As in INTERVAL '1 hour' and 1h.
		isPartOfLiteral := t.Kind(name.To) == sqltext.String || t.Kind(name.From-1) == sqltext.Number
		if isPartOfLiteral || name.Len() == 1 && slices.Contains(conditionWords, t.Keyword(name.From)) {
			continue
		}
		column, isColumn := s.mayMean(name)
		position := slices.Index(columns, column.Name)
		if !isColumn || position < 0 || inner.Items[position].Value.Path() == nil {
			return "", false
		}
		edits.Set(name, inner.Items[position].Value.String())
	}
	return edits.Text(test), !edits.Empty() && !test.Calls(mayVary)
}
