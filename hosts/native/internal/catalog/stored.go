package catalog

import (
	"context"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Stored is the table that a name in a statement means, with its columns, key and indexes. hidden, unless
// it is "", says why a SELECT of it does not show its rows as they are stored.
func Stored(ctx context.Context, tenant *database.Tenant, path []string) (table *schema.Table, hidden string, err error) {
	c, err := Open(ctx, tenant)
	if err != nil {
		return nil, "", err
	}
	if c.Dialect == sqltext.KWDB {
		if table, err = Definition(ctx, tenant, path); err == nil && table.Type != schema.TimeSeries {
			table, err = c.Define(ctx, table.Entry)
		}
		return table, "", err
	}
	rows, err := tenant.Query(ctx, `SELECT current_database(), n.nspname, c.relname, CASE WHEN c.relkind IN ('r', 'p') THEN 'BASE TABLE' ELSE 'VIEW' END,
  CASE WHEN row_security_active(c.oid) THEN 'row security may hide some of its rows'
    WHEN c.relkind = 'r' AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid) THEN 'other tables inherit from its table' END
FROM `+postgresRelations+` WHERE c.oid = $1::regclass`, sqltext.QuotePath(path...))
	if err != nil {
		return nil, "", err
	}
	if len(rows.Values) != 1 {
		return nil, "", fmt.Errorf("%s is not a table", sqltext.QuotePath(path...))
	}
	r := rows.Values[0]
	if table, err = c.Define(ctx, schema.Entry{Dialect: c.Dialect, Database: r[0], Schema: r[1], Name: r[2], Type: r[3]}); err != nil {
		return nil, "", err
	}
	if slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.NotUTF8 }) {
		return table, "the name of one of its columns is not stored as UTF-8", nil
	}
	return table, r[4], nil
}
