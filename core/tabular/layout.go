package tabular

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/spelling"
)

// Layout says where in a file each of a table's columns is.
type Layout struct {
	// Mapping has an entry for each column of the file.
	Mapping []Mapped
	// Notes say what was concluded without being asked for.
	Notes []string

	constants []constant
	unpivot   *unpivot
	// isKeyed says that each record names its own cells, as in JSON Lines.
	hasHeader, isKeyed bool
}

// Mapped is a column of the file, and the table's column that it fills.
type Mapped struct {
	Heading string `json:"heading"`
	// Column is "" for one that is left out.
	Column string `json:"column"`
	// mustBeBlank marks a column that has no heading, and that nobody asked to leave out.
	mustBeBlank bool
	// isBeyondHeader marks a position that only some rows reach, such as that of a note.
	isBeyondHeader bool
	isUnpivoted    bool
	part           timePart
}

// Brief is the mapping with one entry for all the unpivoted headings.
func (l Layout) Brief() []Mapped {
	brief := lists.Filter(l.Mapping, func(m Mapped) bool { return !m.isUnpivoted && !m.mustBeBlank })
	if spread := lists.Filter(l.Mapping, func(m Mapped) bool { return m.isUnpivoted }); len(spread) > 0 {
		brief = append(brief, Mapped{Heading: spread[0].Heading + " … " + spread[len(spread)-1].Heading, Column: spread[0].Column})
	}
	return brief
}

// Additions are what fills columns, beside the headings that name one.
type Additions struct {
	// Set has items such as "feeder=11" and "dev={file}".
	Set []string
	// Unpivot is the column whose values stand under all the other headings, or "".
	Unpivot string
}

// constant is a column that has one value in all the rows of a file.
type constant struct{ column, value string }

func (m *Matcher) constants(set []string, fileName string) (constants []constant, _ error) {
	for _, pair := range set {
		named, value, ok := strings.Cut(strings.Replace(pair, "＝", "=", 1), "=")
		if !ok {
			return nil, fmt.Errorf(`set takes "column=value", or "column={file}" for the file's name; %.60q is neither`, pair)
		}
		column, err := m.columnFor("set", strings.TrimSpace(named))
		if err != nil {
			return nil, err
		}
		constants = append(constants, constant{column, strings.ReplaceAll(strings.TrimSpace(value), "{file}", fileName)})
	}
	return constants, nil
}

// placing is a Layout in the making.
type placing struct {
	Layout
	*Matcher
	header Record
	// filledBy has the positions that fill each column, and -1 for what is not in a cell.
	filledBy map[string][]int
	// renamed has the index of each position's rename, or -1.
	renamed []int
}

// Lay gives each heading its column. None is left out unasked. fileName is what "{file}" stands for.
func (m *Matcher) Lay(header Record, more Additions, fileName string) (_ Layout, err error) {
	p := m.place(header)
	if p.Layout.constants, err = m.constants(more.Set, fileName); err != nil {
		return Layout{}, err
	}
	for _, c := range p.Layout.constants {
		if by := p.filledBy[c.column]; len(by) > 0 && by[0] >= 0 {
			return Layout{}, fmt.Errorf(`set gives %.60q, and so does the file; leave one out, as in columns: ["%s="]`, c.column, positionName(by[0]))
		} else if len(by) > 0 {
			return Layout{}, fmt.Errorf("set gives %.60q twice", c.column)
		}
		p.filledBy[c.column] = []int{-1}
	}
	if p.hasHeader {
		p.findTime()
	} else if err := p.takeTablesOrder(); err != nil {
		return Layout{}, err
	}
	if err := p.joinTimes(); err != nil {
		return Layout{}, err
	}
	if more.Unpivot != "" {
		column, err := m.columnFor("unpivot", more.Unpivot)
		if err == nil {
			err = p.unpivotRest(column)
		}
		if err != nil {
			return Layout{}, err
		}
	}
	if p.hasHeader && !p.isKeyed && m.knownNames(header) == 0 && len(m.byPosition) > 0 {
		p.note("The header is taken to be %s; if that is data, set header to 0.", NameRows([]Record{header}))
	}
	return p.Layout, p.checkCoverage()
}

// place fills the columns that the renames and the headings name.
func (m *Matcher) place(header Record) *placing {
	p := &placing{Matcher: m, header: header, filledBy: map[string][]int{}}
	p.hasHeader = !header.IsBlank()
	p.isKeyed = p.hasHeader && header.Line == 0
	width := len(header.Cells)
	for position := range m.byPosition {
		if position < MaxColumns && !p.isKeyed {
			width = max(width, position+1)
		}
	}
	p.Mapping = make([]Mapped, width)
	for position := range p.Mapping {
		heading, isBeyond := headingOf(lists.At(header.Cells, position)), position >= len(header.Cells)
		at := m.renameOf(heading, position)
		p.renamed, p.Mapping[position] = append(p.renamed, at), Mapped{Heading: heading, mustBeBlank: heading == "" && at < 0, isBeyondHeader: isBeyond}
		if !p.hasHeader || isBeyond {
			p.Mapping[position].Heading = positionName(position)
		}
		if at >= 0 {
			m.used[at] = true
			p.fill(position, m.renames[at].column)
		} else if heading != "" {
			p.fill(position, m.column(heading))
		}
	}
	return p
}

func (p *placing) fill(position int, column string) {
	if column != "" {
		p.Mapping[position].Column, p.Mapping[position].mustBeBlank = column, false
		p.filledBy[column] = append(p.filledBy[column], position)
	}
}

func (p *placing) isFilled(column string) bool { return len(p.filledBy[column]) > 0 }

func (p *placing) note(format string, values ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, values...))
}

// unknown are the positions of the headings that have no column yet.
func (p *placing) unknown() (positions []int) {
	for position, m := range p.Mapping {
		if m.Column == "" && !m.mustBeBlank && p.renamed[position] < 0 {
			positions = append(positions, position)
		}
	}
	return positions
}

func (p *placing) headingsAt(positions []int) []string {
	return lists.Map(positions, func(position int) string { return p.Mapping[position].Heading })
}

// free are the columns that nothing fills, but for one.
func (p *placing) free(except string) []string {
	return lists.Filter(p.table.ColumnNames(), func(name string) bool { return !p.isFilled(name) && name != except })
}

// findTime gives the table's time column the headings such as "Date" and "Time" that name no column.
func (p *placing) findTime() {
	column := p.table.TimeColumn()
	filling := p.filledBy[column]
	found := lists.Filter(p.unknown(), func(position int) bool { _, isTime := partNamed(p.Mapping[position].Heading); return isTime })
	if column == "" || len(found) == 0 || slices.ContainsFunc(filling, func(position int) bool { return position < 0 || p.renamed[position] >= 0 }) {
		return
	}
	headings := p.headingsAt(slices.Concat(filling, found))
	if _, ok := partsNamed(headings); ok || len(headings) == 1 && namesTime(headings[0]) {
		for _, position := range found {
			p.fill(position, column)
		}
		p.note("The time in %.60q is taken from %s.", column, quotedList(headings))
	}
}

// takeTablesOrder fills the free columns from those of a file without a header, if there are as many of each.
func (p *placing) takeTablesOrder() error {
	var open []int
	for position, m := range p.Mapping {
		if m.mustBeBlank && !m.isBeyondHeader {
			open = append(open, position)
		}
	}
	free := p.free("")
	for len(open) > len(free) && p.header.Cells[open[len(open)-1]].Kind == Empty { // as after a delimiter that ends each row
		open = open[:len(open)-1]
	}
	switch {
	case len(open) > 0 && len(open) == len(free) && (len(p.byPosition) == 0 || len(open) > 1):
		for i, position := range open {
			p.fill(position, free[i])
		}
		p.note("The file has no header, so its cells are taken in the table's order: %s.", quotedList(free))
	case len(p.renames) > 0:
		p.note("The file has no header, so its first row is loaded too.")
	default:
		return fmt.Errorf(`the first row reads as data, and its %d cells do not match the table's %d columns, %s. Map them by position, as in columns: ["#1=%s", "#2="], and give any other with set. If that row is the header, set header to %d`,
			len(open), len(free), quotedList(free), lists.At(free, 0), p.header.Line+1)
	}
	return nil
}

// joinTimes lets several headings fill a column only as the parts of a time.
func (p *placing) joinTimes() error {
	for _, column := range p.table.Columns {
		positions := slices.Clone(p.filledBy[column.Name])
		if len(positions) < 2 {
			continue
		}
		slices.SortStableFunc(positions, func(a, b int) int { return cmp.Compare(p.renamed[a], p.renamed[b]) })
		headings := p.headingsAt(positions)
		parts, ok := partsOf(headings)
		switch {
		case !column.Family().IsTime() || fold(headings[0]) == fold(headings[1]) && fold(headings[0]) != "":
			return fmt.Errorf(`the headings %.60q and %.60q both fill %.60q; send one elsewhere or leave it out, as in columns: ["%s="]`, headings[0], headings[1], column.Name, positionName(positions[1]))
		case !ok:
			return fmt.Errorf("the headings %s do not make one time for %.60q. It takes a date and a time of day, or year, month, day, hour, minute and second, in that order", quotedList(headings), column.Name)
		}
		for i, position := range positions {
			p.Mapping[position].part = parts[i]
		}
	}
	return nil
}

// needsValue reports a column that no row can do without.
func (p *placing) needsValue(name string) bool {
	c, _ := p.table.Column(name)
	return !c.Nullable && c.Default == nil && c.Generation == ""
}

func (p *placing) checkCoverage() error {
	free, unknown := p.free(""), p.headingsAt(p.unknown())
	needed := lists.Filter(free, p.needsValue)
	switch {
	case len(unknown) > 0:
		return fmt.Errorf("the table has no column for %s, in the header on line %d. %s Columns not yet filled: %s", quotedList(unknown), p.header.Line, p.adviceOn(unknown, free), quotedList(free))
	case len(needed) > 0:
		return fmt.Errorf(`the table needs a value for %s, and the file has no such heading. If all rows have the same, give it with set: ["%.60s=VALUE"], or "%.60[2]s={file}" for the file's name`, quotedList(needed), needed[0])
	case !slices.ContainsFunc(p.Mapping, func(m Mapped) bool { return m.Column != "" }):
		return fmt.Errorf("no heading on line %d fills a column", p.header.Line)
	}
	return nil
}

func (p *placing) adviceOn(unknown, free []string) string {
	values := lists.Filter(free, func(name string) bool {
		c, _ := p.table.Column(name)
		return c.Family().IsNumber() && !p.table.InKey(c) && !c.Tag
	})
	if len(values) > 0 && lists.Count(unknown, isClockHeading) > 1 {
		return fmt.Sprintf("They are times of day, so name the column that their values fill, as in unpivot: %.60q.", values[0])
	}
	example := append(spelling.Nearest(unknown[0], free, 1), "column")[0]
	advice := fmt.Sprintf(`Map each, as in columns: ["%.60s=%s"], or leave it out with "%.60[1]s=".`, unknown[0], example)
	if len(values) > 0 && len(unknown) > len(values) && len(p.missingKeys(values[0])) == 1 {
		advice += fmt.Sprintf(" If they are values of %.60q, set unpivot: %.60q.", p.missingKeys(values[0])[0], values[0])
	}
	if len(unknown) == len(p.Mapping) {
		advice += " If that line is data, set header to 0."
	}
	return advice
}
