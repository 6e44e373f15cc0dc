package catalog

import (
	"context"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/database"
)

type postgres struct{}

const (
	postgresRelations = `pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace AND c.relkind IN ('r', 'p', 'v', 'm', 'f')`
	postgresSystem    = `(n.nspname = 'information_schema' OR n.nspname ~ '^pg_')`
)

func (postgres) databasesSQL() string {
	return `SELECT datname, 'RELATIONAL', shobj_description(oid, 'pg_database'), pg_encoding_to_char(encoding), pg_get_userbyid(datdba),
  datname = current_database() AS is_current, datname = current_database()
FROM pg_catalog.pg_database WHERE NOT datistemplate ORDER BY is_current DESC, datname`
}

func (postgres) tablesSQL(system bool) string {
	where := "NOT " + postgresSystem
	if system {
		where = postgresSystem
	}
	return `SELECT current_database(), n.nspname, c.relname,
  CASE c.relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'BASE TABLE' END,
  d.description, pg_table_is_visible(c.oid),
  NOT (has_schema_privilege(n.oid, 'USAGE') AND (has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE') OR has_table_privilege(c.oid, 'DELETE')))
FROM ` + postgresRelations + `
LEFT JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0
WHERE ` + where
}

func (postgres) columnSearchSQL() string {
	return `SELECT current_database(), n.nspname, c.relname, a.attname, d.description
FROM ` + postgresRelations + `
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = a.attnum
WHERE NOT ` + postgresSystem + ` AND (a.attname::text ~* $1::text OR d.description ~* $1::text) ORDER BY c.oid, a.attnum`
}

func (postgres) describe(ctx context.Context, tenant *database.Tenant, table *schema.Table) error {
	b, path := &batch{ctx: ctx, tenant: tenant}, table.Path()
	table.Columns = columnsFrom(b.query(`SELECT attname, format_type(atttypid, atttypmod), NOT attnotnull,
  CASE WHEN attidentity = 'd' THEN 'IDENTITY' WHEN attgenerated = '' THEN pg_get_expr(adbin, adrelid) END,
  CASE WHEN attidentity = 'a' THEN 'IDENTITY' WHEN attgenerated <> '' THEN pg_get_expr(adbin, adrelid) END,
  false, false, col_description(attrelid, attnum)
FROM pg_catalog.pg_attribute LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, path))

	indexes := b.query(`SELECT c.relname, coalesce(a.attname::text, pg_get_indexdef(indexrelid, k + 1, true)), indisunique, indisprimary
FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid CROSS JOIN generate_series(0, indnkeyatts - 1) k
LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = indrelid AND a.attnum = indkey[k]
WHERE indrelid = $1::regclass ORDER BY indisprimary DESC, c.relname, k`, path)
	if table.Indexes = indexesFrom(indexes); len(table.Indexes) > 0 && indexes.Values[0][3] == "true" {
		table.PrimaryKey = table.Indexes[0].Columns
	}
	table.Constraints = constraintsFrom(b.query(`SELECT conname, pg_get_constraintdef(oid) FROM pg_catalog.pg_constraint
WHERE conrelid = $1::regclass AND contype IN ('f', 'c', 'x') ORDER BY conname`, path))

	for _, r := range b.query(`SELECT pg_get_viewdef(oid, true), pg_get_partkeydef(oid),
  (SELECT inhparent::regclass || ' ' || pg_get_expr(relpartbound, oid) FROM pg_catalog.pg_inherits WHERE inhrelid = oid AND relispartition)
FROM pg_catalog.pg_class WHERE oid = $1::regclass`, path).Values {
		if table.Definition = r[0]; r[1] != "" || r[2] != "" {
			table.Partitions = &schema.Partitioning{Key: r[1], Of: r[2]}
		}
	}
	if p := table.Partitions; p != nil && p.Key != "" {
		for _, r := range b.query(`SELECT oid::regclass::text, pg_get_expr(relpartbound, oid)
FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_class ON oid = inhrelid WHERE inhparent = $1::regclass ORDER BY 1`, path).Values {
			p.Partitions = append(p.Partitions, schema.Partition{Name: r[0], Values: r[1]})
		}
	}
	return b.err
}
