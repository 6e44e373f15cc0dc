package catalog

import (
	"context"
	"errors"
	"strings"
	"sync"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/database"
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
	rows, err := tenant.Query(ctx, `SELECT database_name, schema_name, name, table_id, version, mod_time FROM "".kwdb_internal.tables WHERE table_id = `+
		idOf(sqltext.QuotePath(path...)))
	if err != nil {
		return nil, err
	}
	if len(rows.Values) != 1 {
		return nil, errors.New("this user cannot see the table's definition")
	}
	found := rows.Values[0]
	version := tenant.ID + "\x00" + strings.Join(found, "\x00")
	definitions.Lock()
	table, known := definitions.byVersion[version]
	definitions.Unlock()
	if known {
		return &table, nil
	}
	table.Entry = schema.Entry{Database: found[0], Schema: found[1], Name: found[2], Type: schema.BaseTable}
	b := &batch{ctx: ctx, tenant: tenant}
	if readTagsAndRetention(b, &table); table.Retention != "" {
		table.Type, table.Columns = schema.TimeSeries, readColumns(b, &table)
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

func idOf(path string) string { return sqltext.QuoteString(path) + "::REGCLASS::INT8" }
