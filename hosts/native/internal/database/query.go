package database

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// VetOwn vets SQL that the server wrote itself, which must be a read like any other.
func (t *Tenant) VetOwn(ctx context.Context, sql string, params [][]byte) (Vetted, error) {
	engine, err := t.Engine(ctx)
	if err != nil {
		return Vetted{}, err
	}
	read, err := sqltext.Checked(sql, engine.Dialect)
	if err != nil {
		return Vetted{}, err
	}
	return t.Vet(ctx, read, params)
}

// Scan streams a read of the server's own, of any size, into sink.
func (t *Tenant) Scan(ctx context.Context, sql string, params [][]byte, sink result.Sink) error {
	vetted, err := t.VetOwn(ctx, sql, params)
	if err != nil {
		return err
	}
	return t.ReadVetted(ctx, vetted, params, sink)
}

// Query runs a small read of the server's own.
func (t *Tenant) Query(ctx context.Context, sql string, params ...string) (result.Rows, error) {
	wire := make([][]byte, len(params))
	for i, param := range params {
		wire[i] = []byte(param)
	}
	vetted, err := t.VetOwn(ctx, sql, wire)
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

const typeNamesSQL = `SELECT oid, pg_catalog.format_type(oid, NULL) FROM pg_catalog.pg_type WHERE oid = ANY ($1::oid[])`

// NameTypes looks up the names of a result's enums and other user-defined types, which only PostgreSQL
// has. If that fails the rows are still good, so the types keep their numbers.
func (t *Tenant) NameTypes(ctx context.Context, table *result.Table) {
	var oids []string
	for _, oid := range table.UnknownTypes() {
		oids = append(oids, strconv.FormatUint(uint64(oid), 10))
	}
	if len(oids) == 0 {
		return
	}
	if engine, err := t.Engine(ctx); err != nil || engine.Dialect != sqltext.PostgreSQL {
		return
	}
	found, _ := t.Query(ctx, typeNamesSQL, "{"+strings.Join(oids, ",")+"}")
	names := map[uint32]string{}
	for _, row := range found.Values {
		if oid, err := strconv.ParseUint(row[0], 10, 32); err == nil {
			names[uint32(oid)] = row[1]
		}
	}
	table.NameTypes(names)
}
