package catalog

import (
	"context"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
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

func (p postgres) tables(ctx context.Context, tenant *database.Tenant, system bool) ([]schema.Entry, error) {
	const schemaColumn, nameColumn, oidColumn, parentColumn = 1, 2, 7, 8
	rows, err := queryDecoded(ctx, tenant, p.tablesSQL(system))
	entries := make([]schema.Entry, len(rows))
	position := make(map[string]int, len(rows))
	for i, row := range rows {
		entries[i], position[row.Values[oidColumn]] = entryFrom(sqltext.PostgreSQL, row.Values), i
		entries[i].NotUTF8 = row.isGuessed(schemaColumn, nameColumn)
	}
	parentOf := func(i int) (int, bool) {
		parent, found := position[rows[i].Values[parentColumn]]
		return parent, found
	}
	for i := range entries {
		parent, isPartition := parentOf(i)
		if !isPartition {
			continue
		}
		entries[i].ParentSchema, entries[i].ParentName = entries[parent].Schema, entries[parent].Name
		entries[parent].PartitionCount++
		for above, found := parentOf(parent); found; above, found = parentOf(above) {
			entries[above].SubPartitionCount++
		}
	}
	return entries, err
}

// tablesSQL gives the columns of entryFrom, the table's OID, and that of the table which it is a partition of.
func (postgres) tablesSQL(system bool) string {
	where := "NOT " + postgresSystem
	if system {
		where = postgresSystem
	}
	return `SELECT current_database(), n.nspname, c.relname,
  CASE c.relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'BASE TABLE' END,
  d.description, pg_table_is_visible(c.oid),
  NOT (has_schema_privilege(n.oid, 'USAGE') AND (has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE') OR has_table_privilege(c.oid, 'DELETE'))),
  c.oid, i.inhparent
FROM ` + postgresRelations + `
LEFT JOIN pg_catalog.pg_inherits i ON i.inhrelid = c.oid AND c.relispartition
LEFT JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0
WHERE ` + where
}

// columnSearchSQL leaves out a partition, whose columns are its parent's, if the user can see the parent.
// A SQL_ASCII database compares bytes, so there a word outside ASCII is sought after all such text is decoded.
func (postgres) columnSearchSQL() string {
	return `SELECT current_database(), n.nspname, c.relname, a.attname, d.description
FROM ` + postgresRelations + `
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = a.attnum
WHERE NOT ` + postgresSystem + `
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_class parent ON parent.oid = inhparent WHERE inhrelid = c.oid
    AND c.relispartition AND has_schema_privilege(parent.relnamespace, 'USAGE') AND has_any_column_privilege(parent.oid, 'SELECT'))
  AND (a.attname::text ~* $1::text OR d.description ~* $1::text
    OR getdatabaseencoding() = 'SQL_ASCII' AND $1::text ~ '[^[:ascii:]]' AND concat(a.attname, d.description) ~ '[^[:ascii:]]')
ORDER BY c.oid, a.attnum`
}
