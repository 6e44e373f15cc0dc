package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// maxDefinitions bounds the definitions that are kept.
const maxDefinitions = 512

// definitions are kept because reading one takes longer than the INSERT that needs it. The key has
// the tenant and the table's version, which is asked for each time, so none is ever out of date.
var definitions = struct {
	sync.Mutex
	byVersion map[string]schema.Table
}{byVersion: map[string]schema.Table{}}

// Target is what a write needs to know of a table of KWDB: its name and type and, of a
// time-series table, the columns, primary tags and retention.
func (l *Lookup) Target(ctx context.Context, path []string) (*schema.Table, error) {
	name := sqltext.QuotePath(path...)
	version, err := versionOf(ctx, l.Tenant, name)
	if err != nil {
		return nil, err
	}
	definitions.Lock()
	table, known := definitions.byVersion[version]
	definitions.Unlock()
	if known {
		return &table, nil
	}
	b := l.batch(ctx)
	found := b.query(`SELECT database_name, schema_name, name, table_type FROM "".kwdb_internal.tables JOIN "".information_schema.tables
  ON table_catalog = database_name AND table_schema = schema_name AND table_name = name WHERE table_id = ` + idOf(name))
	if len(found) != 1 {
		return nil, cmp.Or(b.err, errors.New("this user cannot see the table's definition"))
	}
	table.Entry = schema.Entry{Database: found[0][0], Schema: found[0][1], Name: found[0][2], Type: tableType(found[0][3])}
	if table.Type == schema.TimeSeries {
		readTagsAndRetention(b, &table)
		readColumns(b, &table)
	}
	if b.err != nil {
		return nil, b.err
	}
	definitions.Lock()
	defer definitions.Unlock()
	if len(definitions.byVersion) == maxDefinitions {
		clear(definitions.byVersion)
	}
	definitions.byVersion[version] = table
	return &table, nil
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

// versionOf changes whenever the table's definition does. An admin reads one row for it; for other
// users KWDB goes through every table.
func versionOf(ctx context.Context, tenant *database.Tenant, name string) (string, error) {
	rows, err := tenant.Query(ctx, "SELECT sha256(descriptor) FROM system.descriptor WHERE id = "+idOf(name))
	if database.IsForbidden(err) {
		rows, err = tenant.Query(ctx, `SELECT concat_ws(' ', table_id::STRING, version::STRING, mod_time::STRING) FROM "".kwdb_internal.tables WHERE table_id = `+idOf(name))
	}
	return tenant.ID + " " + rows.Value() + " " + name, err
}

func idOf(path string) string { return sqltext.QuoteString(path) + "::REGCLASS::INT8" }
