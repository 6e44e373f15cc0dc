package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Target is what a write needs to know of a table of KWDB: its name, type and columns and, of a
// time-series table, the primary tags and retention. Callers share the table, and must not change it.
func (l *Lookup) Target(ctx context.Context, path []string) (*schema.Table, error) {
	table, err := l.Tenant.Table(ctx, path)
	if err == nil && table.Type == "" {
		return nil, errors.New("this user cannot see the table's definition")
	}
	return table, err
}

// Stored is Target on either engine, with a relational table's definition too. hidden, unless
// it is "", says why a SELECT of the table does not show its rows as they are stored.
func (l *Lookup) Stored(ctx context.Context, path []string) (table *schema.Table, hidden string, err error) {
	if l.dialect == sqltext.KWDB {
		if table, err = l.Target(ctx, path); err == nil && table.Type != schema.TimeSeries {
			table, err = l.Define(ctx, table.Entry)
		}
		return table, "", err
	}
	rows, err := l.Tenant.Query(ctx, `SELECT current_database(), n.nspname, c.relname, CASE WHEN c.relkind IN ('r', 'p') THEN 'BASE TABLE' ELSE 'VIEW' END,
  CASE WHEN row_security_active(c.oid) THEN 'row security may hide some of its rows'
    WHEN c.relkind = 'r' AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid) THEN 'other tables inherit from its table' END
FROM `+postgresRelations+` WHERE c.oid = $1::regclass`, sqltext.QuotePath(path...))
	if err != nil || len(rows.Values) != 1 {
		return nil, "", cmp.Or(err, fmt.Errorf("%s is not a table", sqltext.QuotePath(path...)))
	}
	r := rows.Values[0]
	table, err = l.Define(ctx, schema.Entry{Dialect: l.dialect, Database: r[0], Schema: r[1], Name: r[2], Type: r[3]})
	if err == nil && slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.NotUTF8 }) {
		return table, "the name of one of its columns is not stored as UTF-8", nil
	}
	return table, r[4], err
}
