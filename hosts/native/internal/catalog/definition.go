package catalog

import (
	"cmp"
	"context"
	"errors"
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

// Definition is what a write needs to know of a table of KWDB: its name and type and, of a
// time-series table, the columns, primary tags and retention.
func Definition(ctx context.Context, tenant *database.Tenant, path []string) (*schema.Table, error) {
	name := sqltext.QuotePath(path...)
	version, err := versionOf(ctx, tenant, name)
	if err != nil {
		return nil, err
	}
	definitions.Lock()
	table, known := definitions.byVersion[version]
	definitions.Unlock()
	if known {
		return &table, nil
	}
	b := &batch{ctx: ctx, tenant: tenant}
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
