package tsquery

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// keepLatestOnly recognises SELECT DISTINCT ON (tags) … ORDER BY tags, time DESC, which can only keep the latest
// reading of a device. The engine then gives just those. It reports false, and changes nothing, for any other SELECT.
func (s *scan) keepLatestOnly() bool {
	keys, order := s.block.DistinctOn.List(), s.block.OrderBy.List()
	if len(keys) == 0 || len(order) != len(keys)+1 || !s.isOnlySource() || len(s.unproved) > 0 || !s.block.GroupBy.Empty() || !s.canAggregateInEngine() {
		return false
	}
	sortedBy := func(key sqltext.Range) (schema.Column, bool) {
		if item := outputMeant(s.block, key.SortKey()); item != nil {
			return s.column(item.Value)
		}
		return s.column(key.SortKey())
	}
	isTag := func(key sqltext.Range) bool {
		column, ok := sortedBy(key)
		return ok && column.Tag
	}
	last := order[len(keys)]
	column, ok := sortedBy(last)
	seesOtherRows := slices.ContainsFunc(callsOf(s.block), func(c call) bool { return !c.looksAtOneRow() })
	if !ok || !s.isTime(column) || !last.Has("desc") || seesOtherRows || slices.ContainsFunc(keys, func(key sqltext.Range) bool { return !isTag(key) }) {
		return false
	}
	columns := s.neededColumns()
	var outputs []string
	for _, name := range columns {
		output := sqltext.QuoteName(name)
		if !slices.Contains(s.table.PrimaryKey, name) {
			output = "last_row(" + output + ") AS " + output
		}
		outputs = append(outputs, output)
	}
	s.method = max(s.method, Summarised)
	query := "SELECT " + strings.Join(outputs, ", ") + s.provedFrom() + " GROUP BY " + schema.QuotedList(s.table.PrimaryKey) + hasReadings
	s.replaceTable(s.fencedGroups(query, columns))
	return true
}
