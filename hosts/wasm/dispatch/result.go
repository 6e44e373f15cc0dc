package dispatch

import (
	"cmp"
	"fmt"

	"kwdb-mcp-server/core/result"
)

// ShapeResult asks for read-query's envelope around rows from the wire.
type ShapeResult struct {
	Columns []result.Column `json:"columns"`
	// Rows are base64 in JSON, since a wire value need not be text. A nil value is NULL.
	Rows     [][][]byte    `json:"rows"`
	Format   result.Format `json:"format,omitempty"`
	MaxRows  int           `json:"max_rows,omitempty"`
	MaxBytes int           `json:"max_bytes,omitempty"`

	Query         string `json:"query,omitempty"`
	OriginalQuery string `json:"original_query,omitempty"`
	AutoLimited   bool   `json:"auto_limited,omitempty"`
}

func (s *ShapeResult) run() ([]byte, error) {
	format, err := result.ParseFormat(string(cmp.Or(s.Format, result.Objects)))
	if err != nil {
		return nil, err
	}
	if s.MaxBytes != 0 && s.MaxBytes < result.MinBytes {
		return nil, fmt.Errorf("max_bytes is %d; give at least %d, or 0 for no cap", s.MaxBytes, result.MinBytes)
	}
	table := &result.TableSink{Format: format, Budget: result.Budget{Rows: s.MaxRows, Bytes: s.MaxBytes}}
	if err := fill(table, s.Columns, s.Rows); err != nil {
		return nil, err
	}
	return table.QueryResult(result.Query{Sent: s.Query, Original: cmp.Or(s.OriginalQuery, s.Query), AutoLimited: s.AutoLimited}), nil
}

func fill(sink result.Sink, columns []result.Column, rows [][][]byte) error {
	sink.Begin(columns)
	for i, row := range rows {
		if len(row) != len(columns) {
			return fmt.Errorf("row %d has %d values for %d columns", i+1, len(row), len(columns))
		}
		sink.Add(row)
	}
	return nil
}
