package diagnose

import (
	"context"
	"strconv"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// postgresTablesSQL counts a partition in its parent. A table's
// time column is one that leads an index, if any does, since only then is its least value quick to find.
const postgresTablesSQL = `SELECT n.nspname, c.relname, CASE c.relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'BASE TABLE' END,
  pg_table_is_visible(c.oid), c.oid::int8,
  CASE c.relkind WHEN 'p' THEN (SELECT coalesce(sum(pg_total_relation_size(relid)), 0)::int8 FROM pg_partition_tree(c.oid))
    ELSE pg_total_relation_size(c.oid) END,
  (SELECT attname FROM pg_catalog.pg_attribute
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND atttypid IN ('timestamptz'::regtype, 'timestamp'::regtype, 'date'::regtype)
    ORDER BY EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = c.oid AND indkey[0] = attnum) DESC, attnum LIMIT 1),
  has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'm') AND NOT c.relispartition AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'`

// StorageOfPostgres reads the connection's database.
func StorageOfPostgres(ctx context.Context, tenant *database.Tenant) (storage.Evidence, error) {
	e := storage.Evidence{Dialect: sqltext.PostgreSQL, Missing: []string{"Free space and growth: PostgreSQL does not give them through SQL."}}
	rows, err := catalog.QueryDecoded(ctx, tenant, postgresTablesSQL)
	if err != nil {
		return e, err
	}
	forbidden := 0
	for _, row := range rows {
		r := row.Values
		if r[7] != "true" {
			forbidden++
			continue
		}
		t := &storage.Table{Entry: schema.Entry{Dialect: e.Dialect, Schema: r[0], Name: r[1], Type: r[2], Local: r[3] == "true"}, TimeColumn: r[6]}
		if isUnspellable := row.IsGuessed(0, 1, 6); isUnspellable { // so its oldest row cannot be asked for
			t.TimeColumn = ""
		}
		t.ID, _ = strconv.ParseInt(r[4], 10, 64)
		t.Bytes, err = strconv.ParseInt(r[5], 10, 64)
		t.Measured = err == nil // the size of a table that has just been dropped is NULL
		e.Tables = append(e.Tables, t)
	}
	if forbidden > 0 {
		e.Missing = append(e.Missing, "Tables that this user may not read: "+strconv.Itoa(forbidden)+".")
	}
	size, err := tenant.Query(ctx, "SELECT pg_database_size(current_database())")
	if err == nil {
		e.DatabaseBytes, err = strconv.ParseInt(size.Value(), 10, 64)
	}
	e.Missing = append(e.Missing, noteMissing("The database's size", err)...)
	e.Missing = append(e.Missing, readOldestRows(ctx, tenant, e.Tables)...)
	return e, nil
}
