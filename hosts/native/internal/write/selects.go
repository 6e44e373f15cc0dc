package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
)

// maxQueries bounds the SELECTs for one write.
const maxQueries = 500

var errTooManyQueries = fmt.Errorf("it would take over %d queries; preview it in parts", maxQueries)

func (s *script) countQuery() error {
	if s.queries.Add(1) > maxQueries {
		return errTooManyQueries
	}
	return nil
}

func (s *script) read(ctx context.Context, sql string, limit int, sink result.Sink) error {
	if err := s.countQuery(); err != nil {
		return err
	}
	read, params, err := preview.Bind(sql, s.Dialect, s.query.Params)
	if err != nil {
		return err
	}
	return s.tenant.Read(ctx, read.Limit(limit).Read, params, sink)
}

func (s *script) readCount(ctx context.Context, sql string) (*int64, error) {
	var rows result.Rows
	if err := s.read(ctx, sql, 0, &rows); err != nil {
		return nil, err
	}
	if len(rows.Values) != 1 {
		return nil, fmt.Errorf("the count gave %d rows", len(rows.Values))
	}
	count, err := strconv.ParseInt(rows.Value(), 10, 64)
	if err != nil {
		return nil, err
	}
	return &count, nil
}

// hasRow errs towards yes once the queries are used up.
func (s *script) hasRow(ctx context.Context, sql string) (found bool, err error) {
	if err = s.eachRow(ctx, sql, func([][]byte) error { found = true; return nil }); errors.Is(err, errTooManyQueries) {
		return true, nil
	}
	return found, err
}

// outputsOf names the columns of a query.
func (s *script) outputsOf(ctx context.Context, sql string) (names []string, err error) {
	first := &result.EachRow{Take: func([][]byte) error { return io.EOF }}
	err = s.read(ctx, sql, 1, first)
	for _, column := range first.Columns {
		names = append(names, column.Name)
	}
	return names, err
}

// sample is nil where the rows are no valid SELECT, as with DEFAULT among the values.
func (s *script) sample(ctx context.Context, sql string) *result.Table {
	const maxSampleBytes = 8 << 10
	maxBytes := min(s.query.Returned.Budget.Bytes/3, maxSampleBytes)
	sink := &result.TableSink{Format: result.Objects, Budget: result.Budget{Rows: preview.SampleRows, Bytes: maxBytes}}
	if s.read(ctx, sql, preview.SampleRows, sink) != nil {
		return nil
	}
	return sink.Table
}

// eachRow gives every row of a SELECT to add, up to its first error.
func (s *script) eachRow(ctx context.Context, sql string, add func(row [][]byte) error) error {
	sink := &result.EachRow{Take: add}
	err := s.read(ctx, sql, 0, sink)
	return cmp.Or(sink.Err, err)
}
