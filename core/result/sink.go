package result

import (
	"errors"

	"kwdb-mcp-server/core/internal/lists"
)

// Sink takes a result as it arrives.
type Sink interface {
	// Begin starts a result, in place of any earlier one: a read may be tried again.
	Begin(columns []Column)
	// Add takes one row, whose bytes are valid only during the call, and says whether more are wanted.
	Add(row [][]byte) bool
}

// TableSink streams a result into JSON under a budget.
type TableSink struct {
	*Table
	Format Format
	Budget Budget
}

// Begin implements Sink.
func (t *TableSink) Begin(columns []Column) { t.Table = newTable(columns, t.Format, t.Budget) }

// ErrConnectionLost is the failure of a statement whose connection broke.
var ErrConnectionLost = errors.New("the connection to the database was lost")

// EachRow is a Sink that gives each row to a function, in the database's text: a FLOAT4 that came in binary is
// turned into text first.
type EachRow struct {
	// Start is called before each try of the read, and forgets the rows of an earlier try. Without it, a second
	// try would give some rows twice, so it ends in ErrConnectionLost.
	Start func(columns []Column)
	// Take may replace the row's values. Its first error ends the read, and is kept in Err.
	Take func(row [][]byte) error

	Columns []Column
	Err     error
	row     [][]byte
}

// Begin implements Sink.
func (e *EachRow) Begin(columns []Column) {
	e.Columns = columns
	if hasTakenRows := e.row != nil; e.Start != nil {
		e.Start(columns)
	} else if hasTakenRows {
		e.Err = ErrConnectionLost
	}
}

// Add implements Sink.
func (e *EachRow) Add(row [][]byte) bool {
	if e.Err != nil {
		return false
	}
	e.row = append(e.row[:0], row...)
	for i, column := range e.Columns {
		if column.Binary && row[i] != nil {
			e.row[i] = AppendText(nil, column, row[i])
		}
	}
	e.Err = e.Take(e.row)
	return e.Err == nil
}

// maxHeldBytes bounds a result that is held whole.
const maxHeldBytes = 32 << 20

// Rows is a Sink that holds a whole result as text, in the notation of tool results. NULL is "".
type Rows struct {
	// MaxRows bounds the result, unless it is 0.
	MaxRows int

	Columns []Column
	Values  [][]string
	// TooLarge says that the last of Values went past MaxRows or maxHeldBytes, and the rest was left unread.
	TooLarge bool
	bytes    int
}

// Begin implements Sink.
func (r *Rows) Begin(columns []Column) { *r = Rows{MaxRows: r.MaxRows, Columns: columns} }

// Add implements Sink.
func (r *Rows) Add(row [][]byte) bool {
	const stringHeaderBytes = 16
	values := make([]string, len(row))
	for i, wire := range row {
		// A value that is cut fills the room that was left, so the result counts as too large.
		values[i], _ = CutText(r.Columns[i], wire, maxHeldBytes-r.bytes)
		r.bytes += len(values[i]) + stringHeaderBytes
	}
	r.Values = append(r.Values, values)
	r.TooLarge = r.bytes > maxHeldBytes || r.MaxRows > 0 && len(r.Values) > r.MaxRows
	return !r.TooLarge
}

// First is the first row, or nil.
func (r Rows) First() []string { return lists.At(r.Values, 0) }

// Value is the first column of the first row, or "".
func (r Rows) Value() string { return lists.At(r.First(), 0) }
