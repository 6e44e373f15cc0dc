package tsquery

import (
	"slices"
	"strconv"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// mendFloat4Comparisons compares a FLOAT4 exactly, with the constant as the column would store it. KWDB takes two
// such values for equal if they are within 5e-7, so that 1.1e-7 <= 0 holds.
func (r *rewriter) mendFloat4Comparisons(block *sqltext.Select, compared []sqltext.Range) {
	values := lists.Filter(compared, func(value sqltext.Range) bool { return r.isFloat4(block, value) })
	constants := lists.Filter(compared, func(value sqltext.Range) bool {
		_, isConstant := r.constantOf(value)
		return isConstant
	})
	if len(values) == 0 || slices.ContainsFunc(constants, func(c sqltext.Range) bool { return r.asFloat4(c) == "" }) {
		return
	}
	for _, value := range values {
		r.edits.Append(value, "::FLOAT8")
	}
	for _, c := range constants {
		r.edits.Set(c, r.asFloat4(c))
	}
}

// isFloat4 reports a column of that type, or a function that picks one of its values.
func (r *rewriter) isFloat4(block *sqltext.Select, value sqltext.Range) bool {
	return r.resolve(block, pickedFrom(value)).isFloat4
}

func (r *rewriter) mendFloat4Order(block *sqltext.Select) {
	for _, key := range r.float4SortKeys(block) {
		r.edits.Set(key.written, key.column.String()+"::FLOAT8")
	}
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
