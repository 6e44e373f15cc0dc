package undo

import (
	"encoding/binary"
	"time"
)

const (
	magic   = "kwdb-mcp-undo "
	version = "1"
	// maxBytes is the most that one write may save.
	maxBytes = 1 << 30
)

// A record is its kind, the length of its body, and the body.
const (
	headerRecord  = 'H'
	sectionRecord = 'S'
	rowRecord     = 'R'
)

// Header says whose rows a file holds, and what putting them back leaves as it is.
type Header struct {
	Owner
	SavedAt   time.Time `json:"saved_at"`
	NotUndone []string  `json:"not_undone,omitempty"`
}

// Section introduces the rows of one table.
type Section struct {
	// Table is the database, the schema and the name.
	Table [3]string `json:"table"`
	// Devices says that the rows are the tags of a time-series table's devices, not its readings.
	Devices bool     `json:"devices,omitempty"`
	Columns []string `json:"columns"`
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

// parseRow gives values that share body's memory, or nil if it is malformed.
func parseRow(body []byte) (row [][]byte) {
	for len(body) > 0 {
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
