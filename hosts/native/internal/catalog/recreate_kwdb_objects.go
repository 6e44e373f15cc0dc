package catalog

import (
	"context"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Object is a "table", "view" or "sequence" of KWDB. Its Definition is its CREATE statement without foreign keys.
type Object struct {
	Kind, Schema, Name, Definition string
	// Columns leaves out the hidden ones.
	Columns []schema.Column
}

// Objects reads all that a database of KWDB holds, in the order of creation, in which a view follows what it reads.
func Objects(ctx context.Context, tenant *database.Tenant, databaseName string) (objects []Object, err error) {
	const virtual = "('pg_catalog', 'information_schema', 'kwdb_internal')"
	b, within, columns := &batch{ctx: ctx, tenant: tenant}, sqltext.QuoteName(databaseName), map[[2]string][]schema.Column{}
	found := b.query("SELECT schema_name, descriptor_name, create_nofks, descriptor_type FROM "+within+".kwdb_internal.create_statements "+
		"WHERE database_name = $1 AND state = 'PUBLIC' AND schema_name NOT IN "+virtual+" AND left(schema_name, 8) <> 'pg_temp_' ORDER BY descriptor_id", databaseName)
	if len(found) == 0 {
		return nil, b.err
	}
	for _, r := range b.query("SELECT table_schema, table_name, column_name, kwdb_sql_type, column_default, generation_expression FROM "+within+
		".information_schema.columns WHERE table_catalog = $1 AND is_hidden = 'NO' AND table_schema NOT IN "+virtual+" ORDER BY ordinal_position", databaseName) {
		table := [2]string{r[0], r[1]}
		columns[table] = append(columns[table], schema.Column{Name: r[2], Type: r[3], Default: unlessEmpty(r[4]), Generation: r[5]})
	}
	for _, r := range found {
		objects = append(objects, Object{Kind: r[3], Schema: r[0], Name: r[1], Definition: r[2], Columns: columns[[2]string{r[0], r[1]}]})
	}
	return objects, b.err
}
