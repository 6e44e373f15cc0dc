package plot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltype"
)

// maxSplitColumns bounds the search for a table's series, which tries every set of so many columns.
const maxSplitColumns = 8

// SeriesColumns chooses the columns that name a table's series, or none. Along a time they are those among keys, which
// may be nil. If rows still share an x, the text and integer columns are added that part them into the fewest series.
func (table Table) SeriesColumns(x string, keys func() []string) []string {
	columns, rows, err := table.onTheWire()
	if err != nil {
		return nil
	}
	r, err := chooseRoles(columns, Request{X: x})
	if err != nil || r.x == none {
		return nil
	}
	var texts, integers []int
	for i, column := range columns {
		switch {
		case i == r.x:
		case scaleOf(column) == Labels:
			texts = append(texts, i)
		case sqltype.Parse(table.Types[i]).Family == sqltype.Integer:
			integers = append(integers, i)
		}
	}
	s, candidates := splitter{rows, r.x, r.values}, slices.Concat(texts, integers)
	var chosen []int
	if keys != nil && candidates != nil && scaleOf(columns[r.x]).isTime() {
		names := keys()
		chosen = slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return !slices.Contains(names, columns[i].Name) })
	}
	if !s.leavesValues(chosen) {
		chosen = nil
	}
	if !s.partsRows(chosen) {
		chosen = s.withLeadingConstants(s.withFewestSeries(chosen, candidates), integers)
	}
	return lists.Map(slices.Sorted(slices.Values(chosen)), func(i int) string { return columns[i].Name })
}

// splitter tries sets of columns, by their indexes, as the names of series.
type splitter struct {
	rows   [][][]byte
	x      int
	values []int
}

func (s splitter) countDistinct(columns []int, more ...int) int {
	columns = slices.Concat(columns, more)
	seen := map[string]bool{}
	var key []byte
	for _, row := range s.rows {
		key = key[:0]
		for _, i := range columns {
			key = append(append(key, row[i]...), nullKey...)
		}
		seen[string(key)] = true
	}
	return len(seen)
}

// partsRows reports whether no series would have two rows at one x.
func (s splitter) partsRows(split []int) bool { return s.countDistinct(split, s.x) == len(s.rows) }

func (s splitter) leavesValues(split []int) bool {
	return slices.ContainsFunc(s.values, func(i int) bool { return !slices.Contains(split, i) })
}

// withFewestSeries adds the candidates that part the rows, if any do. Of equal sets it takes the earlier columns.
func (s splitter) withFewestSeries(chosen, candidates []int) []int {
	others := lists.First(slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return slices.Contains(chosen, i) }), maxSplitColumns)
	best, fewest := chosen, MaxSeries+1
	for set := 1; set < 1<<len(others); set++ {
		split := slices.Clone(chosen)
		for bit, column := range others {
			if set&(1<<bit) != 0 {
				split = append(split, column)
			}
		}
		if count := s.countDistinct(split); count < fewest && s.leavesValues(split) && s.partsRows(split) {
			best, fewest = split, count
		}
	}
	return best
}

// withLeadingConstants adds the integers that stand before the first value which varies, as a feeder does before its slot.
func (s splitter) withLeadingConstants(split, integers []int) []int {
	series := s.countDistinct(split)
	firstVarying := slices.IndexFunc(s.values, func(i int) bool { return s.countDistinct(split, i) > series })
	if split == nil || firstVarying == none {
		return split
	}
	for _, i := range s.values[:firstVarying] {
		if slices.Contains(integers, i) {
			split = lists.AppendNew(split, i)
		}
	}
	return split
}

// joinColumns replaces the named columns by a last one, whose values read as "north, slot 2".
func joinColumns(columns []result.Column, rows [][][]byte, names []string) ([]result.Column, [][][]byte, error) {
	var joined []int
	for _, name := range names {
		i := result.FindColumn(result.UniqueNames(columns), name)
		if i == none {
			return nil, nil, fmt.Errorf("series_by: the query has no column %q", result.Cut(name, maxEchoBytes))
		}
		joined = append(joined, i)
	}
	rows = lists.Map(rows, func(row [][]byte) [][]byte {
		parts := lists.Map(joined, func(i int) string { return partOfName(columns[i], row[i]) })
		return append(without(row, joined), []byte(strings.Join(parts, ", ")))
	})
	return append(without(columns, joined), result.Column{Name: joinNames(names), OID: sqltype.Parse("text").OID}), rows, nil
}

func partOfName(column result.Column, wire []byte) string {
	text := cmp.Or(string(wire), "(empty)")
	if wire == nil {
		text = "(null)"
	}
	if !column.Type().Family.IsFreeText() { // a bare 7 says nothing
		return column.Name + " " + text
	}
	return text
}

func without[T any](items []T, indexes []int) (left []T) {
	for i, item := range items {
		if !slices.Contains(indexes, i) {
			left = append(left, item)
		}
	}
	return left
}
