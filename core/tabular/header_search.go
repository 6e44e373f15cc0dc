package tabular

import (
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

// FindHeader picks the header among a file's first records, past any title. If the data has none, the header
// is a blank record on the line before it. Of two readings of a file, the one with the higher score is the likelier.
func (m *Matcher) FindHeader(records []Record) (header Record, score int) {
	if len(records) == 0 {
		return header, 0
	}
	typical := shapesOf(typicalRow(records))
	switch {
	case m.HeaderLine == nil:
		header = m.likeliestHeader(records, typical)
	case *m.HeaderLine == 0:
		header = blankHeader(records)
	default:
		header = records[0]
	}
	return header, m.score(header, records, typical)
}

func (m *Matcher) likeliestHeader(records []Record, typical []shape) Record {
	header := headerByShape(records, typical)
	var named Record
	mostKnown := 0
	for _, r := range records {
		known := m.knownNames(r)
		isBetter := known > mostKnown || known == mostKnown && known > 0 && r.filledCells() > named.filledCells()
		isSheetOfNoDays := len(records) == 1 && lists.Count(typical, func(s shape) bool { return s == clockShape }) > 1 && !slices.Contains(typical, dateShape)
		if isBetter && (2*known > r.filledCells() || !isLike(r, typical) || isSheetOfNoDays) {
			named, mostKnown = r, known
		}
	}
	// One known name can be chance, as in the line "Meter,M-1" above the header, or the unit "TS" under it.
	if mostKnown > 1 || mostKnown == 1 && (header.IsBlank() && 2*named.filledCells() > len(header.Cells) || header.filledCells() < named.filledCells()) {
		return named
	}
	return header
}

// score ranks by known names, then by a time that stands alone, by the rows that fit the header, and by the cells that are numbers.
func (m *Matcher) score(header Record, records []Record, typical []shape) int {
	const step = 1 << 7
	score := min(m.knownNames(header), step-1) * 2
	if len(header.Cells) < 2 {
		return score * step * step
	}
	if slices.Contains(typical, dateShape) {
		score++
	}
	fitting := lists.Count(records, func(r Record) bool { return len(r.Cells) == len(header.Cells) })
	numbers := lists.Count(typical, func(s shape) bool { return s >= numberShape })
	return (score*step+fitting)*step + numbers*(step-1)/max(len(typical), 1)
}

// usualWidth is the number of cells that most of the cells' rows have.
func usualWidth(records []Record) (width int) {
	rows := map[int]int{}
	for _, r := range records {
		if rows[len(r.Cells)]++; rows[len(r.Cells)]*rows[len(r.Cells)]*len(r.Cells) > rows[width]*rows[width]*width {
			width = len(r.Cells)
		}
	}
	return width
}

// blankHeader stands for none. Its cells are Bare where the first rows have a value, and Empty elsewhere.
func blankHeader(data []Record) Record {
	width := usualWidth(data)
	for _, r := range data {
		if isRagged := slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Kind != Bare && c.Kind != Quoted }); isRagged { // a sheet's rows end at their last value
			width = max(width, len(r.Cells))
		}
	}
	header := Record{Line: data[0].Line - 1, Cells: make([]Cell, width)}
	for i := range header.Cells {
		if slices.ContainsFunc(data, func(r Record) bool { return !lists.At(r.Cells, i).isBlank() }) {
			header.Cells[i].Kind = Bare
		}
	}
	return header
}

// headerByShape takes the likeliest of the rows above the first that reads as data.
func headerByShape(records []Record, typical []shape) Record {
	first := firstOfData(records, typical)
	if first < 0 { // all is text
		width := usualWidth(records)
		header, _ := lists.Find(records, func(r Record) bool { n := r.filledCells(); return n >= width || n > 1 && n == width-1 })
		if header.Cells == nil {
			return records[0]
		}
		return header
	}
	header, best := blankHeader(records[first:]), 0
	width, timeAt := len(header.Cells), slices.Index(typical, dateShape)
	for _, r := range records[:first] {
		filled := r.filledCells()
		if leavesIndexUnnamed := filled == width-1 && r.Cells[0].isBlank(); 2*filled <= width && !leavesIndexUnnamed {
			continue // a title
		}
		points := 4*min(filled, width) - min(max(filled-width, 0), 2)*2
		if namesTime(headingOf(lists.At(r.Cells, timeAt))) {
			points += 6
		}
		if !slices.Contains(shapesOf(r), numberShape) {
			points++
		}
		if points = max(points, 1); points > best {
			header, best = r, points
		}
	}
	return header
}

// firstOfData passes over a line such as "Exported,2026-03-13" if headings follow it. It is -1 if no row tells.
func firstOfData(records []Record, typical []shape) int {
	const cellsOfALabelAndValue = 2
	for i, r := range records {
		isHeaderBelow := func(below Record) bool {
			return below.filledCells() > cellsOfALabelAndValue && !isLike(below, typical)
		}
		isLabelled := r.filledCells() <= cellsOfALabelAndValue && shapeOf(lists.At(r.Cells, 0)) == wordShape &&
			slices.ContainsFunc(records[i:max(i, len(records)/2+1)], isHeaderBelow)
		if !isLabelled && isLike(r, typical) {
			return i
		}
	}
	return -1
}
