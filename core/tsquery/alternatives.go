package tsquery

import (
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// commonConditions finds what holds whichever side of an OR does: a list for each tag that every side
// names, and the span of time that covers them all.
func (s *scan) commonConditions(alternatives []sqltext.Range) (common []condition) {
	sides := make([][]condition, len(alternatives))
	isOneTest := true
	for i, alternative := range alternatives {
		tests := alternative.Conjuncts()
		sides[i] = slices.Concat(lists.Map(tests, s.conditionsIn)...)
		isOneTest = isOneTest && len(tests) == 1 && len(sides[i]) == 1 && !sides[i][0].onlyNarrows
	}
	for _, column := range s.table.Columns {
		if list, ok := unionOfLists(column, sides); ok && !s.isTime(column) {
			list.onlyNarrows = !isOneTest
			common = append(common, list)
		}
	}
	if from, to := coveringSpan(sides); !from.IsZero() || !to.IsZero() {
		span := s.spanCondition(from, to)
		span.onlyNarrows = true
		common = append(common, span)
	}
	return common
}

func unionOfLists(column schema.Column, sides [][]condition) (condition, bool) {
	var values []string
	for _, side := range sides {
		list, ok := listFor(column.Name, side)
		if !ok {
			return condition{}, false
		}
		values = append(values, list.values...)
	}
	return listCondition(column, values), true
}

func listCondition(column schema.Column, values []string) condition {
	slices.Sort(values)
	values = slices.Compact(values)
	return condition{column: column, values: values, isReworded: true,
		sql: sqltext.QuoteName(column.Name) + " IN (" + strings.Join(values, ", ") + ")"}
}

// coveringSpan has a zero end wherever one of the sides is open.
func coveringSpan(sides [][]condition) (from, to time.Time) {
	from, to = spanOf(sides[0])
	for _, side := range sides[1:] {
		start, end := spanOf(side)
		if start.IsZero() || start.Before(from) {
			from = start
		}
		if end.IsZero() || !to.IsZero() && end.After(to) {
			to = end
		}
	}
	return from, to
}

// spanOf is the span of time that conditions keep together.
func spanOf(conditions []condition) (from, to time.Time) {
	for _, c := range conditions {
		if c.from.After(from) {
			from = c.from
		}
		if !c.to.IsZero() && (to.IsZero() || c.to.Before(to)) {
			to = c.to
		}
	}
	return from, to
}

// tupleConditions narrows (a, b) IN ((1, 2), (3, 4)) by a list for each tag.
func (s *scan) tupleConditions(left, right sqltext.Range) (narrowing []condition) {
	rows := operandsOf("in", right)
	for i, name := range left.Unbracketed().List() {
		column, ok := s.column(name)
		var values []string
		for _, row := range rows {
			if cells := row.Unbracketed().List(); ok && column.Tag && i < len(cells) && s.fits(column, cells[i]) {
				values = append(values, cells[i].String())
			}
		}
		if len(values) > 0 && len(values) == len(rows) {
			list := listCondition(column, values)
			list.onlyNarrows = true
			narrowing = append(narrowing, list)
		}
	}
	return narrowing
}
