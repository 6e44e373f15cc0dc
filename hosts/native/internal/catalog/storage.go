package catalog

import (
	"cmp"
	"context"
	"strconv"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/storage"
)

// kwdbStorageSQL takes a retention from lifetime, since retentions is empty when it is the database's.
const kwdbStorageSQL = `SELECT i.table_catalog, i.table_schema, i.table_name, i.table_type,
  i.table_catalog = current_database() AND i.table_schema = current_schema(), t.table_id, r.retentions, r.lifetime
FROM "".information_schema.tables i
JOIN "".kwdb_internal.tables t
  ON t.database_name = i.table_catalog AND t.schema_name = i.table_schema AND t.name = i.table_name AND t.state = 'PUBLIC'
LEFT JOIN "".kwdb_internal.kwdb_retention r ON r.table_id = t.table_id
WHERE i.table_type NOT IN ('VIEW', 'SYSTEM VIEW', 'SEQUENCE') AND (i.table_catalog <> 'system' OR $1::STRING = 'system')
ORDER BY t.table_id`

// StorageOfKWDB lists every database's tables with their ids and retentions, and the system's only if that is the one named.
func (c *Catalog) StorageOfKWDB(ctx context.Context, databaseName string) (tables []*storage.Table, err error) {
	rows, err := c.Tenant.Query(ctx, kwdbStorageSQL, databaseName)
	for _, r := range rows.Values {
		t := &storage.Table{Entry: schema.Entry{Dialect: sqltext.KWDB, Database: r[0], Schema: r[1], Name: r[2], Type: r[3], Local: r[4] == "true"}}
		t.ID, _ = strconv.ParseInt(r[5], 10, 64) // an INT8 that is never NULL
		own, lifetime := r[6], r[7]
		if t.TimeSeries = lifetime != ""; t.TimeSeries {
			t.Retention = schema.RetentionText(cmp.Or(own, lifetime+"s"))
			t.Inherited = own == "" && t.Retention != schema.KeptForEver
		}
		tables = append(tables, t)
	}
	return tables, err
}

// postgresStorageSQL counts a partition in its parent. A table's
// time column is one that leads an index, if any does, since only then is its least value quick to find.
const postgresStorageSQL = `SELECT n.nspname, c.relname, CASE c.relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'BASE TABLE' END,
  pg_table_is_visible(c.oid), c.oid::int8,
  CASE c.relkind WHEN 'p' THEN (SELECT coalesce(sum(pg_total_relation_size(relid)), 0)::int8 FROM pg_partition_tree(c.oid))
    ELSE pg_total_relation_size(c.oid) END,
  (SELECT attname FROM pg_catalog.pg_attribute
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND atttypid IN ('timestamptz'::regtype, 'timestamp'::regtype, 'date'::regtype)
    ORDER BY EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = c.oid AND indkey[0] = attnum) DESC, attnum LIMIT 1),
  has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'm') AND NOT c.relispartition AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'`

// StorageOfPostgres lists the tables with their sizes, and counts those that the user may not read.
func (c *Catalog) StorageOfPostgres(ctx context.Context) (tables []*storage.Table, forbidden int, err error) {
	rows, err := queryDecoded(ctx, c.Tenant, postgresStorageSQL)
	for _, row := range rows {
		r := row.Values
		if r[7] != "true" {
			forbidden++
			continue
		}
		t := &storage.Table{Entry: schema.Entry{Dialect: sqltext.PostgreSQL, Schema: r[0], Name: r[1], Type: r[2], Local: r[3] == "true"}, TimeColumn: r[6]}
		if isUnspellable := row.isGuessed(0, 1, 6); isUnspellable { // so its oldest row cannot be asked for
			t.TimeColumn = ""
		}
		t.ID, _ = strconv.ParseInt(r[4], 10, 64)
		if bytes, err := strconv.ParseInt(r[5], 10, 64); err == nil { // the size of a table that has just been dropped is NULL
			t.Bytes, t.Measured = bytes, true
		}
		tables = append(tables, t)
	}
	return tables, forbidden, err
}
