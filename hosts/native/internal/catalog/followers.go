package catalog

import (
	"context"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Followers names what makes a change to a relational table reach further: its triggers and rules,
// and, if its rows are to be deleted or updated, the foreign keys that then change other tables.
func (c *Catalog) Followers(ctx context.Context, entry schema.Entry, verb string) (names []string, err error) {
	rows, err := QueryDecoded(ctx, c.Tenant, c.engine.followersSQL(entry), verb)
	for _, row := range rows {
		names = append(names, row.Values[0])
	}
	return names, err
}

// followersSQL names a partitioned table's foreign key once, though each partition has a copy. The codes
// are the catalog's: c, n and d for CASCADE, SET NULL and SET DEFAULT, and a bit or a digit for each verb.
func (postgres) followersSQL(entry schema.Entry) string {
	table := sqltext.QuoteString(entry.Path()) + "::regclass"
	return `SELECT 'the foreign key of ' || conrelid::regclass FROM pg_catalog.pg_constraint k WHERE confrelid = ` + table + `
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint parent WHERE parent.oid = k.conparentid AND parent.confrelid = k.confrelid)
  AND CASE $1::text WHEN 'delete' THEN confdeltype WHEN 'update' THEN confupdtype END IN ('c', 'n', 'd')
UNION SELECT 'the trigger ' || tgname FROM pg_catalog.pg_trigger WHERE tgrelid = ` + table + ` AND NOT tgisinternal AND tgenabled <> 'D'
  AND tgtype & CASE $1::text WHEN 'delete' THEN 8 WHEN 'update' THEN 16 ELSE 4 END <> 0
UNION SELECT 'the rule ' || rulename FROM pg_catalog.pg_rewrite WHERE ev_class = ` + table + `
  AND ev_type = CASE $1::text WHEN 'delete' THEN '4' WHEN 'update' THEN '2' ELSE '3' END::"char" ORDER BY 1`
}

func (k kwdb) followersSQL(entry schema.Entry) string {
	keys := `SELECT 'the foreign key of ' || table_name FROM "".information_schema.referential_constraints
WHERE unique_constraint_catalog = ` + sqltext.QuoteString(entry.Database) + ` AND referenced_table_name = ` + sqltext.QuoteString(entry.Name) + `
  AND CASE $1::STRING WHEN 'delete' THEN delete_rule WHEN 'update' THEN update_rule END IN ('CASCADE', 'SET NULL', 'SET DEFAULT')`
	if !k.version.Has(release.Routines) {
		return keys + " ORDER BY 1"
	}
	return keys + `
UNION SELECT 'the trigger ' || trigger_name FROM [SHOW TRIGGERS FROM ` + entry.Path() + `] WHERE lower(trigger_event) = $1::STRING ORDER BY 1`
}
