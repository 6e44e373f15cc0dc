package tabular

import (
	"errors"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltype"
)

// field converts the cells of one column.
type field struct {
	columnType
	heading  string
	position int
	// constant is the cell of every row, if the file has none for the column.
	constant *Cell
	// joined is set if several cells make up a time.
	joined      *joinedTime
	nullValues  []string
	clock       clock
	conventions *Conventions
	convert     func(f *field, cell Cell) ([]byte, error)
	// out holds the latest value, where that is not the cell's own text.
	out []byte
	// mark and order are how its ambiguous numbers and dates are read.
	mark, order choice
	givenOrder  byte
	orderClues  orderClues
	// presumedMark is the mark that was assumed for an ambiguous number.
	presumedMark byte
	// markIsContested says that the unambiguous numbers disagree with that, or with each other.
	markIsContested bool
	// longestWhole is the most digits in a number that has no mark.
	longestWhole int
	// neededMark and neededOrder say that a value was refused as ambiguous.
	neededMark, neededOrder bool
	// latestTime is the cell that out was made from: neighbouring rows often share theirs.
	latestTime []byte
	remarks    [remarkCount]occurrence
	line       int
}

func newField(t columnType, heading string, position int, conventions *Conventions) *field {
	f := &field{columnType: t, heading: heading, position: position, conventions: conventions, convert: converters[t.Family]}
	f.clock.zone, f.mark.taken, f.nullValues = conventions.Zone, conventions.DecimalMark, nullValuesOf(t.column.Name, conventions.NullValues)
	if f.convert == nil {
		f.convert = (*field).opaque
	}
	if conventions.DateOrder != "" {
		f.givenOrder = conventions.DateOrder[0]
	}
	return f
}

func (f *field) cellIn(r Record) Cell {
	if f.constant != nil {
		return *f.constant
	}
	return lists.At(r.Cells, f.position)
}

var errNeedsValue = errors.New("is no value, and the column is NOT NULL")

func (f *field) value(cell Cell) ([]byte, error) {
	if f.nullValues != nil && f.constant == nil && isAmong(cell, f.nullValues) {
		cell = Cell{}
	}
	if cell.Kind == Bare && f.Family == sqltype.Float && f.isWireFloat(cell.Text) {
		return cell.Text, nil
	}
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
		if isMissingCode(cell.Text) && f.Family.IsNumber() || cell.Kind == Bare && string(cell.Text) == `\N` {
			f.remark(missingCode, cell.Text)
		}
		return f.convert(f, cell)
	case !f.column.Nullable:
		return nil, errNeedsValue
	}
	return nil, nil
}
