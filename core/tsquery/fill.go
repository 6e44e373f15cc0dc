package tsquery

import (
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// checkFill lets a FILL go as written. It takes only one instant and the primary tags, and KWDB refuses the rest
// itself. But it looks devices up as any scan does, and cannot stand behind the fence.
func (s *scan) checkFill() error {
	block := s.block
	if !s.isAlone() || !block.GroupBy.Empty() || block.Distinct || !block.DistinctOn.Empty() || slices.ContainsFunc(callsOf(block), call.isWindow) {
		return Refusal("FILL can be trusted only in a plain SELECT of one time-series table. Run that by itself, and use its values in the next query")
	}
	tagLists := lists.Filter(block.Where.Conjuncts(), s.holdsSeveralValues)
	if len(tagLists) > 1 {
		return Refusal("with lists for several primary tags, FILL can miss devices. Send a call for each value of " + quoted(tagLists[0]))
	}
	// One device gives one row, and the planner of KWDB 3.2 would spin on its order until the node is restarted.
	if len(tagLists) == 0 && !block.OrderBy.Empty() {
		s.edits.Set(block.Tokens.Range(block.OrderBy.From-2, block.OrderBy.To), "")
	}
	return nil
}

// holdsSeveralValues reports that a condition holds two constants that cannot be the same value.
func (s *scan) holdsSeveralValues(test sqltext.Range) bool {
	var values []string
	for _, literal := range test.Literals() {
		if value, ok := s.constantOf(literal); ok {
			values = append(values, canonical(value.text))
		}
	}
	_, operator, _ := test.Comparison()
	return (operator == "in" || len(test.Alternatives()) > 1) && len(slices.Compact(values)) > 1
}

// canonical is the same for two texts that a column may take for one value.
func canonical(text string) string {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return strings.TrimSpace(text)
}
