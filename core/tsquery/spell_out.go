package tsquery

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// spellOut writes in standard SQL what only the engine knows, where the engine cannot be trusted with it. It reports
// whether it did, and the statement must then be decided anew.
func (r *rewriter) spellOut() (changed bool, err error) {
	for _, s := range r.scans {
		s.readConditions()
		changed = s.spellOutStars() || changed
	}
	if changed { // one thing at a time, as a window's edits cover the outputs too
		return true, nil
	}
	for _, s := range r.scans {
		if window, ok := s.groupWindow(); ok && !window.isProved() {
			if err := window.spellOut(); err != nil {
				return false, err
			}
			changed = true
		}
	}
	return changed, nil
}

// spellOutStars turns last(*) and its like into a call for each column, under the names that KWDB gives them.
func (s *scan) spellOutStars() (changed bool) {
	for _, item := range s.block.Items {
		if !picksEveryColumn(item) || len(s.block.Sources) > 1 {
			continue
		}
		function, inside := item.Value.Call()
		arguments := inside.List()
		var calls []string
		for _, o := range outputsOfTable(s.table) {
			rest := inside.Tokens.Text(arguments[0].To, inside.To)
			calls = append(calls, function+"("+sqltext.QuoteName(o.name)+rest+") AS "+sqltext.QuoteName(function+"("+o.name+")"))
		}
		s.edits.Set(item.Range, strings.Join(calls, ", "))
		changed = true
	}
	return changed
}

func picksEveryColumn(item sqltext.Item) bool {
	function, inside := item.Value.Call()
	arguments := inside.List()
	return slices.Contains(orderedAggregates, function) && item.Alias == "" && len(arguments) > 0 &&
		isPlainStar(sqltext.Item{Range: arguments[0], Value: arguments[0]})
}

// decideAnew decides the statement as it stands after its edits.
func (r *rewriter) decideAnew() (Decision, error) {
	r.keepColumnNames()
	statement, err := sqltext.ParseStatement(r.edits.Text(r.statement.Range), sqltext.KWDB)
	if err != nil {
		return Decision{}, Refusal("the statement could not be put into standard SQL: " + err.Error())
	}
	decision, err := Decide(statement.Outline(), r.params, r.db)
	decision.Method = max(decision.Method, Adjusted)
	decision.HasComputedBounds = decision.HasComputedBounds || len(r.computed) > 0
	return decision, err
}
