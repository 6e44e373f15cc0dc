package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/timetext"
)

// Conventions say how a file spells its values.
type Conventions struct {
	// Zone is that of the times that name none.
	Zone *time.Location
	// DateOrder is "dmy", "mdy", "ymd", or "" to go by the dates that can be read in one way only.
	DateOrder string
	// DecimalMark is '.', ',', or 0 to go by the delimiter and the numbers that can be read in one way only.
	DecimalMark byte
	// Delimiter is 0 for a file that has none.
	Delimiter byte
	// NullValues stand for a missing value: "-9999" in every column, and "kw=-9999" in that one.
	NullValues []string
}

// Converter reads the records under one header.
type Converter struct {
	conventions Conventions
	mapping     []Mapped
	fields      []*field
	row         [][]byte
	problems    []Problem
	// time is the field of the table's time column, or nil.
	time    *field
	unpivot *unpivoting
	record  Record
	// widest is the most cells in a record so far.
	widest int
	// hasHeader and isKeyed are as in the Layout.
	hasHeader, isKeyed bool
}

// NewConverter converts to the table's columns, as the layout assigns them.
func NewConverter(table *schema.Table, layout Layout, conventions Conventions) *Converter {
	c := &Converter{conventions: conventions, mapping: layout.Mapping, hasHeader: layout.hasHeader, isKeyed: layout.isKeyed}
	byColumn := map[string]*field{}
	fieldFor := func(name, heading string, position int) *field {
		if column, ok := table.Column(name); ok && byColumn[name] == nil {
			byColumn[name] = newField(typeOf(table, column), heading, position, &c.conventions)
			c.fields = append(c.fields, byColumn[name])
		}
		return byColumn[name]
	}
	for position, m := range layout.Mapping {
		f := fieldFor(m.Column, m.Heading, position)
		if f == nil || m.isUnpivoted {
			continue
		}
		if m.part != wholeTime {
			f.join(m, position)
		}
		if f.Zoned && fold(m.Heading) != fold(m.Column) { // an export names a column such as time_utc, whatever its own zone
			f.clock.takeOffsetOf(m.Heading)
		}
	}
	for _, set := range layout.constants {
		fieldFor(set.column, "set "+set.column, -1).constant = &Cell{Text: []byte(set.value), Kind: Bare}
	}
	if u := layout.unpivot; u != nil {
		c.unpivot = c.newUnpivoting(u, byColumn[u.valueColumn], fieldFor(u.headingColumn, "the header", -1))
	}
	c.time, c.row = byColumn[table.TimeColumn()], make([][]byte, len(c.fields))
	c.tellDevicesApart(table)
	return c
}

// Heading is what the file calls one of the Columns.
func (c *Converter) Heading(column string) string { return c.fieldOf(column).heading }

// ZoneOf is the zone in which a column's local times are read.
func (c *Converter) ZoneOf(column string) *time.Location { return c.fieldOf(column).clock.zone }

// fieldOf gives a column that the file lacks a field that reads nothing.
func (c *Converter) fieldOf(column string) *field {
	f, _ := lists.Find(c.fields, func(f *field) bool { return f.column.Name == column })
	return cmp.Or(f, &field{heading: column, clock: clock{zone: c.conventions.Zone}})
}

// Columns name the values of a converted row.
func (c *Converter) Columns() []string {
	return lists.Map(c.fields, func(f *field) string { return f.column.Name })
}

// IsUnchecked reports a column whose values only the database can judge.
func IsUnchecked(table *schema.Table, column schema.Column) bool {
	t := typeOf(table, column)
	return t.isOpaque()
}

// Records gives take each record of a file in turn, up to its first error.
type Records func(take func(Record) error) error

// Sink takes what a file's records become. A row is wire text, in which nil is NULL, and is valid during the call.
type Sink struct {
	Row     func(line int, row [][]byte) error
	Problem func(Problem) error
}

// Read converts all the records under the header, and says which of them were no data.
func (c *Converter) Read(records Records, sink Sink) (PassedOver, error) {
	for _, f := range c.fields {
		f.clock.rewind()
		f.orderClues = orderClues{}
		if f.latestTime = f.latestTime[:0]; f.joined != nil {
			f.joined.latestDate = nil
		}
	}
	if c.unpivot != nil {
		c.unpivot.emptyCells = 0
	}
	s := sieve{isAside: c.isAside, width: c.headerWidth()}
	if c.hasHeader && c.conventions.Delimiter != 0 {
		s.headings = lists.Map(c.mapping[:c.headerWidth()], func(m Mapped) string { return m.Heading })
	}
	return s.run(records, func(r Record) error {
		row, problems := c.convert(r)
		switch {
		case len(problems) > 0:
			return sink.report(problems)
		case c.unpivot != nil:
			return c.spread(r, sink)
		}
		return sink.Row(r.Line, row)
	})
}

func (s Sink) report(problems []Problem) error {
	for _, p := range problems {
		if err := s.Problem(p); err != nil {
			return err
		}
	}
	return nil
}

// convert gives a record as a row, but for what is unpivoted, or its problems. Both are valid until the next call.
func (c *Converter) convert(r Record) ([][]byte, []Problem) {
	c.problems, c.record, c.widest = c.problems[:0], r, max(c.widest, len(r.Cells))
	if cause := c.shapeProblem(r); cause != "" {
		return nil, append(c.problems, Problem{Line: r.Line, Cause: cause})
	}
	for i, f := range c.fields {
		f.line = r.Line
		cell := f.cellIn(r)
		var err error
		switch {
		case c.unpivot != nil && c.unpivot.fills(f):
			cell, err = c.unpivot.begin(f, r)
		case f.joined != nil:
			c.row[i], cell, err = f.joinedValue(r)
		default:
			c.row[i], err = f.value(cell)
		}
		if err != nil {
			c.problems = append(c.problems, c.problem(f, f.heading, cell, err))
		} else if f.orderClues.dates > 0 && c.row[i] != nil { // a date such as 10/10/2026 can join two that are in doubt
			f.orderClues.add(cell.Text)
		}
	}
	return c.row, c.problems
}

func (c *Converter) problem(f *field, heading string, cell Cell, err error) Problem {
	p := Problem{Line: f.line, Heading: heading, Value: string(cell.Text), Cause: err.Error()}
	if d, ok := errors.AsType[doubt](err); ok {
		p.Argument = d.argument
	}
	if errors.Is(err, timetext.ErrDateOrder) || errors.Is(err, timetext.ErrShortYear) {
		f.orderClues.add(cell.Text)
	}
	p.NullValue = c.nullValueFor(f, cell)
	return p
}

// isAside reports a row such as one of units or totals: it has no time, and it is no row of the table.
func (c *Converter) isAside(r Record) bool {
	if c.time == nil || c.time.position < 0 || c.isKeyed || !isNoTime(c.time.timeText(r), r) {
		return false
	}
	if c.time.timeSeries {
		return true
	}
	if c.time.column.Nullable && isDataWithoutTime(c.time.timeText(r), r) {
		return false
	}
	_, problems := c.convert(r) // a relational table may take NULL or infinity
	return len(problems) > 0
}

func (c *Converter) headerWidth() int {
	return lists.Count(c.mapping, func(m Mapped) bool { return !m.isBeyondHeader })
}

// CheckPositions fails if a column is mapped by a position that neither a header nor a row of the files has reached.
func CheckPositions(files ...*Converter) error {
	mapped, widest := 0, 0
	for _, c := range files {
		mapped, widest = max(mapped, len(c.mapping)), max(widest, c.widest, c.headerWidth())
	}
	if mapped > widest {
		return fmt.Errorf("columns: the file has no column %q; its rows have %d cells", positionName(mapped-1), widest)
	}
	return nil
}

// shapeProblem says how a record does not fit under the header, or is "".
func (c *Converter) shapeProblem(r Record) string {
	const counts = "it has %d cells and the header has %d"
	for i := range max(len(r.Cells), len(c.mapping)) {
		switch {
		case i >= len(r.Cells):
			if c.conventions.Delimiter != 0 && !c.mapping[i].mustBeBlank && !c.mapping[i].isBeyondHeader {
				return fmt.Sprintf(counts+"; the row is cut short, or is no data", len(r.Cells), c.headerWidth())
			}
		case i >= len(c.mapping):
			if !r.Cells[i].isBlank() {
				return fmt.Sprintf(counts+"; a value that holds the delimiter needs quotes. If cell %d is a note, leave it out with columns: [\"#%[3]d=\"]", len(r.Cells), c.headerWidth(), i+1)
			}
		case c.mapping[i].mustBeBlank && !r.Cells[i].isBlank():
			return fmt.Sprintf(`cell %d has a value and no heading; map it with columns: ["#%[1]d=column"], or leave it out with "#%[1]d="`, i+1)
		}
	}
	return ""
}
