package undo

import (
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
)

// Sink is a result.Sink that saves the rows of one read. Use one at a time.
type Sink struct {
	result.EachRow
	// Devices says that the rows are the tags of a time-series table's devices.
	Devices bool
	// Keeps, unless it is nil, picks the rows to save.
	Keeps func(row [][]byte) bool
	// Repeats says that another read may give some of the same rows. Each then takes memory.
	Repeats bool
	// Found is how many rows were picked, with those that another read gave too.
	Found int64

	writer *Writer
	table  schema.Entry
	began  bool
	body   []byte
	// sizeBefore and rowsBefore are where a read that is tried again starts over.
	sizeBefore, rowsBefore int64
}

// Table takes whole rows of a table: its columns and tags under their own names, in any order.
func (w *Writer) Table(table schema.Entry) *Sink {
	s := &Sink{writer: w, table: table, sizeBefore: w.size, rowsBefore: w.rows}
	s.Start, s.Take = s.start, s.save
	return s
}

func (s *Sink) start(columns []result.Column) {
	if s.began {
		s.writer.rewind(s.sizeBefore, s.rowsBefore)
	}
	s.began, s.Found = true, 0
	section := Section{Table: [3]string{s.table.Database, s.table.Schema, s.table.Name}, Devices: s.Devices}
	for _, column := range columns {
		section.Columns = append(section.Columns, column.Name)
	}
	s.writer.startSection(section)
}

func (s *Sink) save(row [][]byte) error {
	if s.Keeps != nil && !s.Keeps(row) {
		return nil
	}
	s.Found++
	s.body = appendRow(s.body[:0], exactText(s.Columns, row))
	if s.Repeats {
		s.writer.addOnce(s.table.Path(), s.body)
	} else {
		s.writer.addRow(s.body)
	}
	return s.writer.err
}
