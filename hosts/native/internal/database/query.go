package database

import (
	"context"
	"errors"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

const (
	// maxQueryBytes bounds a result that is held whole.
	maxQueryBytes     = 32 << 20
	stringHeaderBytes = 16
)

// Rows is a whole result as text, in the notation of tool results. NULL is "".
type Rows struct {
	Columns []result.Column
	Values  [][]string
	bytes   int
}

// Begin implements Sink.
func (r *Rows) Begin(columns []result.Column) { *r = Rows{Columns: columns} }

// Add implements Sink.
func (r *Rows) Add(row [][]byte) bool {
	values := make([]string, len(row))
	for i, wire := range row {
		// A value that is cut fills the room that was left, so the result counts as too large.
		values[i], _ = result.CutText(r.Columns[i], wire, maxQueryBytes-r.bytes)
		r.bytes += len(values[i]) + stringHeaderBytes
	}
	r.Values = append(r.Values, values)
	return r.bytes <= maxQueryBytes
}

// Value is the first column of the first row, or "".
func (r Rows) Value() string {
	if len(r.Values) == 0 || len(r.Values[0]) == 0 {
		return ""
	}
	return r.Values[0][0]
}

// Checked classifies SQL that the server wrote itself, which must be a read like any other.
func (t *Tenant) Checked(ctx context.Context, sql string) (sqltext.Read, error) {
	engine, err := t.Engine(ctx)
	if err != nil {
		return sqltext.Read{}, err
	}
	return sqltext.Checked(sql, engine.Dialect)
}

// Query runs a small read of the server's own.
func (t *Tenant) Query(ctx context.Context, sql string, params ...string) (Rows, error) {
	read, err := t.Checked(ctx, sql)
	if err != nil {
		return Rows{}, err
	}
	wire := make([][]byte, len(params))
	for i, param := range params {
		wire[i] = []byte(param)
	}
	vetted, err := t.Vet(ctx, read, wire)
	if err != nil {
		return Rows{}, err
	}
	return t.collect(ctx, vetted, wire)
}

func (t *Tenant) collect(ctx context.Context, read Vetted, params [][]byte) (Rows, error) {
	var rows Rows
	if err := t.ReadVetted(ctx, read, params, &rows); err != nil {
		return Rows{}, err
	}
	if rows.bytes > maxQueryBytes {
		return Rows{}, errors.New("the database's answer is over 32 MiB")
	}
	return rows, nil
}
