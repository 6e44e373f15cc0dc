package undo

import (
	"regexp"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/timetext"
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
	if at, ok := timetext.ParseISO(string(text), time.UTC); ok && at.UTC().Year() > 0 {
		return at.UTC().AppendFormat(nil, time.DateTime+".999999999+00:00")
	}
	return text
}
