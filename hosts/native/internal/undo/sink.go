package undo

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/core/timetext"
)

// Sink is a result.Sink that saves the rows of one read. Use one at a time.
type Sink struct {
	result.EachRow
	// Keeps, unless it is nil, picks the rows to save.
	Keeps func(row [][]byte) bool
	// Repeats says that another read may give some of the same rows. Each then takes memory.
	Repeats bool
	// InOneStatement says that the rows could only go back together.
	InOneStatement bool
	// Found is how many rows were picked, with those that another read gave too.
	Found int64

	writer *Writer
	layout preview.Layout
	// literals write each column's values as an undo would on KWDB, where some have no literal.
	literals      []sqltype.Literal
	began         bool
	body, literal []byte
	// before is where a read that is tried again starts over.
	before position
}

// maxStatementRowBytes keeps an INSERT, with its quotes, within what KWDB takes in one message.
const maxStatementRowBytes = 4 << 20

// Rows takes rows with the columns of a layout.
func (w *Writer) Rows(layout preview.Layout) *Sink {
	s := &Sink{writer: w, layout: layout, before: w.position}
	s.Start, s.Take = s.start, s.save
	if layout.Table.Dialect == sqltext.KWDB && layout.Role != preview.AddedKeys {
		for _, name := range layout.Columns {
			column, _ := layout.Table.Column(name)
			s.literals = append(s.literals, layout.Table.LiteralFor(column))
		}
	}
	return s
}

// Given is Rows for rows that no read gives. A time among them must have its offset.
func (w *Writer) Given(layout preview.Layout) (add func(row [][]byte) error) {
	s := w.Rows(layout)
	s.start(nil)
	return s.save
}

func (s *Sink) start([]result.Column) {
	if s.began {
		s.writer.rewind(s.before)
	}
	s.began, s.Found = true, 0
	s.writer.startSection(sectionOf(s.layout))
}

func (s *Sink) save(row [][]byte) error {
	if s.Keeps != nil && !s.Keeps(row) {
		return nil
	}
	s.Found++
	s.writer.err = cmp.Or(s.writer.err, s.check(exactText(s.Columns, row)))
	if s.body = appendRow(s.body[:0], row); s.Repeats {
		s.writer.addOnce(fmt.Sprint(s.layout.Table.Path(), s.layout.Role, s.layout.Columns), s.body)
	} else {
		s.writer.addRow(s.body)
	}
	return s.writer.err
}

// check fails for a row with which an undo would fail.
func (s *Sink) check(row [][]byte) (err error) {
	table := s.layout.Table
	switch {
	case s.layout.Role == preview.AddedKeys && slices.ContainsFunc(row, func(value []byte) bool { return value == nil }) && !table.NullsAreEqual(s.layout.Key):
		return Unsavable("a row that it adds has NULL in its key, and could not be found again")
	case s.InOneStatement && s.writer.size > maxStatementRowBytes:
		return Unsavable("the rows of " + table.SQLName() + " may refer to each other, and are too many to put back in one statement")
	}
	for i, literal := range s.literals {
		if s.literal, err = literal(s.literal[:0], row[i]); err != nil {
			return Unsavable("KWDB would not take back a value of " + sqltext.QuoteName(s.layout.Columns[i]) + ", such as text with a NUL in it")
		}
	}
	return nil
}

var quotedElement = regexp.MustCompile(`"[^"]*"`)

// float4Text turns JSON into the notation of arrays. It spells out the largest FLOAT4, whose shortest
// form KWDB refuses as out of range.
var float4Text = strings.NewReplacer("[", "{", "]", "}", `"`, "", "null", "NULL", "3.4028235e+38", "3.4028234663852886e+38")

// exactText turns a row from a result.EachRow into text that the database reads back as the same values, and
// that is the same in every time zone. It reuses row.
func exactText(columns []result.Column, row [][]byte) [][]byte {
	for i, column := range columns {
		switch {
		case row[i] == nil:
		case column.Binary: // FLOAT4, or an array of them
			row[i] = []byte(float4Text.Replace(string(row[i])))
		case result.TypeName(column.OID) == "timestamptz":
			row[i] = inUTC(row[i])
		case result.TypeName(column.OID) == "timestamptz[]":
			row[i] = quotedElement.ReplaceAllFunc(row[i], func(element []byte) []byte {
				return []byte(`"` + string(inUTC(element[1:len(element)-1])) + `"`)
			})
		}
	}
	return row
}

// inUTC leaves alone what has no place in Go's calendar, such as infinity.
func inUTC(text []byte) []byte {
	if isSoAlready := bytes.HasSuffix(text, []byte("+00:00")) && !bytes.Contains(text, []byte(".")); isSoAlready {
		return text
	}
	if at, ok := timetext.ParseISO(string(text), time.UTC); ok && at.UTC().Year() > 0 {
		return at.UTC().AppendFormat(nil, timetext.UTCLayout)
	}
	return text
}
