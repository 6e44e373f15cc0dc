package database

import (
	"context"
	"errors"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// Checked classifies SQL that the server wrote itself, which must be a read like any other.
func (t *Tenant) Checked(ctx context.Context, sql string) (sqltext.Read, error) {
	engine, err := t.Engine(ctx)
	if err != nil {
		return sqltext.Read{}, err
	}
	return sqltext.Checked(sql, engine.Dialect)
}

// Query runs a small read of the server's own.
func (t *Tenant) Query(ctx context.Context, sql string, params ...string) (result.Rows, error) {
	read, err := t.Checked(ctx, sql)
	if err != nil {
		return result.Rows{}, err
	}
	wire := make([][]byte, len(params))
	for i, param := range params {
		wire[i] = []byte(param)
	}
	vetted, err := t.Vet(ctx, read, wire)
	if err != nil {
		return result.Rows{}, err
	}
	return t.collect(ctx, vetted, wire)
}

func (t *Tenant) collect(ctx context.Context, read Vetted, params [][]byte) (result.Rows, error) {
	var rows result.Rows
	if err := t.ReadVetted(ctx, read, params, &rows); err != nil {
		return result.Rows{}, err
	}
	if rows.TooLarge {
		return result.Rows{}, errors.New("the database's answer is over 32 MiB")
	}
	return rows, nil
}
