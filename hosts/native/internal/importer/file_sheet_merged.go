package importer

import (
	"cmp"
	"slices"
	"strings"

	"kwdb-mcp-server/core/tabular"
)

const maxMerges = 1 << 20

// merge is the first column of a range of cells that is merged over several rows. The other columns
// stay empty, or a title would read as a row of headings.
type merge struct{ column, firstRow, lastRow int32 }

// readMerges gives a sheet's merges from the top down. They are listed after the rows, so this takes a pass of its own.
func (w *workbook) readMerges(part string) (merges []merge, err error) {
	const tag = "mergeCell"
	if found, err := w.parts.mentions(part, tag); !found {
		return nil, err
	}
	err = w.parts.walk(part, maxUnpackedBytes, func(_ *xmlPart, e element) (err error) {
		if e.is(tag) {
			merges, err = appendMerge(merges, e.attribute("ref"))
		}
		return err
	})
	slices.SortFunc(merges, func(a, b merge) int { return cmp.Compare(a.firstRow, b.firstRow) })
	return merges, err
}

// appendMerge takes a range such as B2:B4.
func appendMerge(merges []merge, cells string) ([]merge, error) {
	first, last, _ := strings.Cut(cells, ":")
	m := merge{int32(columnOf(first)), rowOf(first), rowOf(last)}
	switch {
	case m.column < 0 || m.lastRow <= m.firstRow:
		return merges, nil
	case len(merges) == maxMerges:
		return nil, errOverLimit("a sheet has more than %d merged cells", maxMerges)
	}
	return append(merges, m), nil
}

// mergeFiller repeats the value of a merged cell, which only its first row holds, in its other rows.
type mergeFiller struct {
	// ahead are the merges that have not begun.
	ahead []merge
	// byColumn ends with the last column that has a value to repeat.
	byColumn []mergedValue
}

type mergedValue struct {
	cell    tabular.Cell
	lastRow int
}

// fill takes the rows in order. One with no value of its own stays blank: it only makes the row above it taller.
func (m *mergeFiller) fill(r *tabular.Record) {
	if len(m.ahead) == 0 && len(m.byColumn) == 0 || r.IsBlank() {
		return
	}
	width := 0
	for column, value := range m.byColumn {
		if value.lastRow < r.Line {
			m.byColumn[column] = mergedValue{}
			continue
		}
		width = column + 1
		if r.Cells = padded(r.Cells, width); len(r.Cells[column].Text) == 0 {
			r.Cells[column] = value.cell
		}
	}
	m.byColumn = m.byColumn[:width]
	for ; len(m.ahead) > 0 && int(m.ahead[0].firstRow) <= r.Line; m.ahead = m.ahead[1:] {
		begun := m.ahead[0]
		if column := int(begun.column); int(begun.firstRow) == r.Line && column < len(r.Cells) {
			m.byColumn = padded(m.byColumn, column+1)
			m.byColumn[column] = mergedValue{r.Cells[column], int(begun.lastRow)}
		}
	}
}

// padded appends zero values until the list has at least that length.
func padded[T any](list []T, length int) []T {
	had := len(list)
	if length <= had {
		return list
	}
	list = slices.Grow(list, length-had)[:length]
	clear(list[had:])
	return list
}
