package database

import (
	"context"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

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
