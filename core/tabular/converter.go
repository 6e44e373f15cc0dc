package tabular

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltype"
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
}

// Problem is a value, or a row, that cannot be loaded.
type Problem struct {
	Line    int
	Heading string
	Value   string
	Cause   string
}

func (p Problem) String() string {
	if p.Heading == "" {
		return fmt.Sprintf("line %d: %s", p.Line, p.Cause)
	}
	return fmt.Sprintf("line %d, column %.60q: %.60q %s", p.Line, p.Heading, p.Value, p.Cause)
}

// Converter reads the records under one header.
type Converter struct {
	conventions Conventions
	mapping     []Mapped
	fields      []*field
	row         [][]byte
	problems    []Problem
}

// field converts the cells of one column.
type field struct {
	columnType
	heading     string
	position    int
	clock       *clock
	conventions *Conventions
	convert     func(f *field, cell Cell) ([]byte, error)
	// out holds the latest value, where that is not the cell's own text.
	out []byte
	// mark and order are how its ambiguous numbers and dates are read.
	mark, order choice
	givenOrder  byte
	// presumedMark is the mark that was assumed for an ambiguous number.
	presumedMark byte
	// markIsContested says that the unambiguous numbers disagree with that, or with each other.
	markIsContested bool
	// neededMark and neededOrder say that a value was refused as ambiguous.
	neededMark, neededOrder bool
	// latestTime is the cell that out was made from: neighbouring rows often share theirs.
	latestTime []byte
	remarks    [remarkCount]occurrence
	line       int
}

// choice is how a column's ambiguous values are read.
type choice struct {
	// taken is a decimal mark, or the first letter of a date order. It is 0 until one is chosen.
	taken byte
	// shown are the ways that its unambiguous values show.
	shown []byte
}

func (c *choice) show(way byte) { c.shown = lists.AppendNew(c.shown, way) }

// NewConverter converts to the table's columns, as mapping assigns them.
func NewConverter(table *schema.Table, mapping []Mapped, conventions Conventions) *Converter {
	c := &Converter{conventions: conventions, mapping: mapping}
	zone := &clock{zone: conventions.Zone}
	for position, m := range mapping {
		if column, ok := table.Column(m.Column); ok {
			f := &field{columnType: typeOf(table, column), heading: m.Heading, position: position, clock: zone}
			f.convert, f.mark.taken, f.conventions = converters[f.Family], conventions.DecimalMark, &c.conventions
			if f.convert == nil {
				f.convert = (*field).opaque
			}
			if conventions.DateOrder != "" {
				f.givenOrder = conventions.DateOrder[0]
			}
			c.fields = append(c.fields, f)
		}
	}
	c.row = make([][]byte, len(c.fields))
	return c
}

// Columns name the values of a converted row.
func (c *Converter) Columns() []string {
	return lists.Map(c.fields, func(f *field) string { return f.column.Name })
}

// Unchecked are the positions in a row of the values that only the database can judge.
func (c *Converter) Unchecked() (positions []int) {
	for i, f := range c.fields {
		if f.isOpaque() {
			positions = append(positions, i)
		}
	}
	return positions
}

// Convert gives a record as wire text, in which nil is NULL, or its problems. Both are valid until the next call.
func (c *Converter) Convert(r Record) ([][]byte, []Problem) {
	c.problems = c.problems[:0]
	if cause := c.shapeProblem(r); cause != "" {
		return nil, append(c.problems, Problem{Line: r.Line, Cause: cause})
	}
	for i, f := range c.fields {
		cell := lists.At(r.Cells, f.position)
		var err error
		f.line = r.Line
		if c.row[i], err = f.value(cell); err != nil {
			c.problems = append(c.problems, Problem{r.Line, f.heading, string(cell.Text), err.Error()})
		}
	}
	return c.row, c.problems
}

// shapeProblem says how a record does not fit under the header, or is "".
func (c *Converter) shapeProblem(r Record) string {
	const counts = "it has %d cells and the header has %d"
	for i := range max(len(r.Cells), len(c.mapping)) {
		switch {
		case i >= len(r.Cells):
			if c.conventions.Delimiter != 0 && !c.mapping[i].mustBeBlank {
				return fmt.Sprintf(counts+"; the row is cut short, or is no data", len(r.Cells), len(c.mapping))
			}
		case i >= len(c.mapping):
			if !r.Cells[i].isBlank() {
				return fmt.Sprintf(counts+"; a value that holds the delimiter needs quotes", len(r.Cells), len(c.mapping))
			}
		case c.mapping[i].mustBeBlank && !r.Cells[i].isBlank():
			return fmt.Sprintf(`cell %d has a value and no heading; map it with columns: ["#%[1]d=column"], or leave it out with "#%[1]d="`, i+1)
		}
	}
	return ""
}

// RepeatsHeader reports the header again, as in files that were joined.
func (c *Converter) RepeatsHeader(r Record) bool {
	isHeading := func(cell Cell, m Mapped) bool { return headingOf(cell) == m.Heading }
	return len(c.mapping) >= 2 && c.conventions.Delimiter != 0 && slices.EqualFunc(r.Cells, c.mapping, isHeading)
}

var errNeedsValue = errors.New("is no value, and the column is NOT NULL")

func (f *field) value(cell Cell) ([]byte, error) {
	if cell.Kind == Broken {
		return nil, errors.New("is no value that can be loaded")
	}
	if !f.takesAnyText() {
		if cell.Text = trimSpace(cell.Text); len(cell.Text) == 0 {
			cell.Kind = Empty
		} else if f.meansNull(cell) {
			f.remark(nullWord, cell.Text)
			cell.Kind = Empty
		}
	} else if cell.Kind == Bare && cell.isBlank() {
		cell.Kind = Empty
	}
	switch {
	case cell.Kind != Empty:
		return f.convert(f, cell)
	case !f.column.Nullable:
		return nil, errNeedsValue
	}
	return nil, nil
}

var nullWords = []string{"null", "n/a", "na", "#n/a", "none", "nil", `\n`, "-", "--", "—", "–"}

func (f *field) meansNull(cell Cell) bool {
	const longest = 4
	if len(cell.Text) > longest || decimal.IsDigit(cell.Text[len(cell.Text)-1]) {
		return false
	}
	if f.isOpaque() || f.Family == sqltype.JSON { // an enum may have "none", and JSON has null
		return string(cell.Text) == "NULL"
	}
	return slices.Contains(nullWords, strings.ToLower(string(cell.Text)))
}

// Settle decides the ambiguous numbers and dates by all that has been converted. If it reports true,
// some are now read otherwise, and every record must be converted again.
func (c *Converter) Settle() (changed bool) {
	var marksOfFile []byte
	for _, f := range c.fields {
		marksOfFile = lists.AppendNew(marksOfFile, f.mark.shown...)
	}
	for _, f := range c.fields {
		if c.conventions.DateOrder == "" && len(f.order.shown) == 1 {
			changed = changed || f.neededOrder
			f.order.taken = f.order.shown[0]
		}
		shown := f.mark.shown
		if shown == nil {
			shown = marksOfFile
		}
		if c.conventions.DecimalMark == 0 && shown != nil {
			changed = f.settleMark(shown) || changed
		}
	}
	return changed
}

// Restart forgets the remarks, before the records are converted again.
func (c *Converter) Restart() {
	for _, f := range c.fields {
		f.remarks, f.latestTime = [remarkCount]occurrence{}, nil
	}
}
