package undo

import (
	"encoding/binary"
	"time"

	"kwdb-mcp-server/core/preview"
)

const (
	magic = "kwdb-mcp-undo "
	// A file is written in the latest version. It adds to the first, so one reader takes both.
	firstVersion, version = "1", "2"
)

// A record is its kind, the length of its body, and the body.
const (
	headerRecord     = 'H'
	definitionRecord = 'D'
	sectionRecord    = 'S'
	rowRecord        = 'R'
)

// Header says whose write a file is about, and what undoing it leaves as it is.
type Header struct {
	Owner
	SavedAt time.Time `json:"saved_at"`
	// ExpiresAt, Statement and the counts are not in the first version. The Statement has its secrets masked.
	ExpiresAt time.Time `json:"expires_at"`
	Statement string    `json:"statement"`
	Rows      int64     `json:"rows"`
	AddedRows int64     `json:"added_rows"`
	NotUndone []string  `json:"not_undone,omitempty"`
}

// Section introduces the rows of one table.
type Section struct {
	// Table is the database, the schema and the name.
	Table [3]string `json:"table"`
	// Devices says that the rows are the tags of a time-series table's devices, not its readings.
	Devices bool         `json:"devices,omitempty"`
	Role    preview.Role `json:"role,omitempty"`
	// Keyless says that the table had no key, so that a row is known only by all of its values.
	Keyless bool     `json:"keyless,omitempty"`
	Columns []string `json:"columns"`
}

func sectionOf(layout preview.Layout) Section {
	return Section{Table: layout.Table.FullPath(), Devices: layout.Devices, Role: layout.Role, Keyless: len(layout.Key) == 0, Columns: layout.Columns}
}

// appendRow writes each value after its length plus one, and NULL as a length of zero.
func appendRow(out []byte, row [][]byte) []byte {
	for _, value := range row {
		if value == nil {
			out = append(out, 0)
		} else {
			out = append(binary.AppendUvarint(out, uint64(len(value))+1), value...)
		}
	}
	return out
}

// parseRow puts a body's values into row, where they share its memory. It gives nil if the body is malformed.
func parseRow(row [][]byte, body []byte) [][]byte {
	for row = row[:0]; len(body) > 0; {
		length, n := binary.Uvarint(body)
		switch {
		case n <= 0 || length > uint64(len(body)-n)+1:
			return nil
		case length == 0:
			row, body = append(row, nil), body[n:]
		default:
			end := n + int(length) - 1
			row, body = append(row, body[n:end:end]), body[end:]
		}
	}
	return row
}

func cloneRow(row [][]byte) [][]byte {
	return parseRow(make([][]byte, 0, len(row)), appendRow(nil, row))
}
