package mcpserver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
)

const (
	textOID = 25
	// maxComparedBytes is the longest value that is compared by its text rather than by its hash.
	maxComparedBytes = 4 << 10
)

// hashingSink gives its sink a hash in the place of a long value, which is never held whole.
type hashingSink struct {
	sink result.Sink
	// cancelled stops the work on a value that stands for gigabytes.
	cancelled func() error
	columns   []result.Column
	arrays    []bool
	row       [][]byte
	// err is why the rows were not all taken.
	err error
}

func newHashingSink(ctx context.Context, sink result.Sink) *hashingSink {
	return &hashingSink{sink: sink, cancelled: func() error { return context.Cause(ctx) }}
}

// Begin announces arrays as text, which is how Add passes them on.
func (h *hashingSink) Begin(columns []result.Column) {
	h.columns, h.arrays = columns, make([]bool, len(columns))
	columns = slices.Clone(columns)
	for i, c := range columns {
		if h.arrays[i] = strings.HasSuffix(result.TypeName(c.OID), "[]"); h.arrays[i] {
			columns[i] = result.Column{Name: c.Name, OID: textOID}
		}
	}
	h.sink.Begin(columns)
}

func (h *hashingSink) Add(row [][]byte) bool {
	h.row = append(h.row[:0], row...)
	for i, wire := range row {
		// A number stays as it is, since 1.50 must still equal 1.5.
		isLongText := len(wire) > maxComparedBytes && result.TypeName(h.columns[i].OID) != "numeric"
		if isLongText || wire != nil && h.arrays[i] {
			h.row[i] = h.textOrHash(h.columns[i], wire)
		}
	}
	return h.err == nil && h.sink.Add(h.row)
}

func (h *hashingSink) textOrHash(column result.Column, wire []byte) []byte {
	if text, cut := result.CutText(column, wire, maxComparedBytes); !cut {
		return []byte(text)
	}
	hash := sha256.New()
	stream := result.Stream{Drain: func(piece []byte) bool {
		hash.Write(piece)
		h.err = h.cancelled()
		return h.err == nil
	}}
	stream.Text(column, wire)
	stream.Flush()
	// The NUL keeps a column that holds hashes as text from matching one that holds what was hashed.
	return fmt.Appendf(nil, "\x00sha256 %x", hash.Sum(nil))
}
