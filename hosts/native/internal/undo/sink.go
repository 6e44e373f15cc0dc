package undo

import (
	"slices"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
)

// Sink is a database.Sink that saves the rows of one read. Use one at a time.
type Sink struct {
	// Devices says that the rows are the tags of a time-series table's devices.
	Devices bool
	// Keeps, unless it is nil, picks the rows to save.
	Keeps func(row [][]byte) bool
	// Repeats says that another read may give some of the same rows. Each then takes memory.
	Repeats bool
	// Found is how many rows were picked, with those that another read gave too.
	Found int64

	writer  *Writer
	table   schema.Entry
	columns []result.Column
	body    []byte
	// sizeBefore and rowsBefore are where a read that is tried again starts over.
	sizeBefore, rowsBefore int64
}

// Table takes whole rows of a table: its columns and tags under their own names, in any order.
func (w *Writer) Table(table schema.Entry) *Sink {
	return &Sink{writer: w, table: table, sizeBefore: w.size, rowsBefore: w.rows}
}

// Begin implements database.Sink.
func (s *Sink) Begin(columns []result.Column) {
	if s.columns != nil {
		s.writer.rewind(s.sizeBefore, s.rowsBefore)
	}
	s.columns, s.Found = columns, 0
	section := Section{Table: [3]string{s.table.Database, s.table.Schema, s.table.Name}, Devices: s.Devices}
	for _, column := range columns {
		section.Columns = append(section.Columns, column.Name)
	}
	s.writer.startSection(section)
}

// Add implements database.Sink.
func (s *Sink) Add(row [][]byte) bool {
	if s.Keeps != nil && !s.Keeps(row) {
		return true
	}
	s.Found++
	s.body = appendRow(s.body[:0], exactText(s.columns, slices.Clone(row)))
	if s.Repeats {
		s.writer.addOnce(s.table.Path(), s.body)
	} else {
		s.writer.addRow(s.body)
	}
	return s.writer.err == nil
}
