package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// selectBlock is one SELECT of a query, with the table of each of its sources. That is nil for a subquery,
// a function, a view, and a table whose columns are renamed.
type selectBlock struct {
	*sqltext.Select
	tables []*PlanTable
}

// maxSelects bounds the work on a generated query.
const maxSelects = 200

func (r *review) findSelects(outline *sqltext.Outline) {
	all := outline.Reading().Selects
	for _, found := range all[:min(len(all), maxSelects)] {
		b := &selectBlock{found, make([]*PlanTable, len(found.Sources))}
		for i, source := range found.Sources {
			if !source.Renamed {
				b.tables[i] = FindTable(r.tables, source.Path...)
			}
		}
		r.selects = append(r.selects, b)
	}
}

// onlyTable is nil unless the SELECT reads one table and nothing else.
func (b *selectBlock) onlyTable() *PlanTable {
	if len(b.tables) != 1 {
		return nil
	}
	return b.tables[0]
}

// tableOfColumn is the table of the column that p names, or nil.
func (b *selectBlock) tableOfColumn(p sqltext.Range) (found *PlanTable) {
	path := p.Path()
	if path == nil {
		return nil
	}
	for i, table := range b.tables {
		namesAnotherSource := len(path) > 1 && path[len(path)-2] != b.Sources[i].Alias
		if table == nil || namesAnotherSource || table.column(p.LastName()).Name == "" {
			continue
		}
		if found != nil {
			return nil
		}
		found = table
	}
	return found
}

func mentions(p sqltext.Range, column string) bool {
	return slices.ContainsFunc(p.Names(), func(name sqltext.Range) bool { return name.LastName() == column })
}

// unescapedString is the value of a string with no escapes, if p is just that.
func unescapedString(p sqltext.Range) (string, bool) {
	text, ok := p.PlainString()
	return text, ok && !strings.ContainsAny(text, `'\`)
}
