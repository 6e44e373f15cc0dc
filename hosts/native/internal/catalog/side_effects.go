package catalog

import (
	"context"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// SideEffects names what makes a change to a relational table reach further: its triggers and rules,
// and, if its rows are to be deleted or updated, the foreign keys that then change other tables.
// It gives what the catalog tells, which after a failure is nothing.
func (l *Lookup) SideEffects(ctx context.Context, entry schema.Entry, verb string) []string {
	key := tableAndVerb{entry, verb}
	names, known := l.sideEffects[key]
	if engine, err := l.Tenant.Engine(ctx); !known && err == nil {
		for _, r := range l.batch(ctx).query(l.engine.sideEffectsSQL(entry, engine.Release()), verb) {
			names = append(names, r[0])
		}
		l.sideEffects[key] = names
	}
	return names
}

type tableAndVerb struct {
	table schema.Entry
	verb  string
}

// sideEffectsSQL names a partitioned table's foreign key once, though each partition has a copy. The codes
// are the catalog's: c, n and d for CASCADE, SET NULL and SET DEFAULT, and a bit or a digit for each verb.
func (postgres) sideEffectsSQL(entry schema.Entry, _ release.Version) string {
	table := sqltext.QuoteString(entry.Path()) + "::regclass"
	return `SELECT 'the foreign key of ' || conrelid::regclass FROM pg_catalog.pg_constraint k WHERE confrelid = ` + table + `
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint parent WHERE parent.oid = k.conparentid AND parent.confrelid = k.confrelid)
  AND CASE $1::text WHEN 'delete' THEN confdeltype WHEN 'update' THEN confupdtype END IN ('c', 'n', 'd')
UNION SELECT 'the trigger ' || tgname FROM pg_catalog.pg_trigger WHERE tgrelid = ` + table + ` AND NOT tgisinternal AND tgenabled <> 'D'
  AND tgtype & CASE $1::text WHEN 'delete' THEN 8 WHEN 'update' THEN 16 ELSE 4 END <> 0
UNION SELECT 'the rule ' || rulename FROM pg_catalog.pg_rewrite WHERE ev_class = ` + table + `
  AND ev_type = CASE $1::text WHEN 'delete' THEN '4' WHEN 'update' THEN '2' ELSE '3' END::"char" ORDER BY 1`
}

func (kwdb) sideEffectsSQL(entry schema.Entry, version release.Version) string {
	keys := `SELECT 'the foreign key of ' || table_name FROM "".information_schema.referential_constraints
WHERE unique_constraint_catalog = ` + sqltext.QuoteString(entry.Database) + ` AND referenced_table_name = ` + sqltext.QuoteString(entry.Name) + `
  AND CASE $1::STRING WHEN 'delete' THEN delete_rule WHEN 'update' THEN update_rule END IN ('CASCADE', 'SET NULL', 'SET DEFAULT')`
	if !version.Has(release.Routines) {
		return keys + " ORDER BY 1"
	}
	return keys + `
UNION SELECT 'the trigger ' || trigger_name FROM [SHOW TRIGGERS FROM ` + entry.Path() + `] WHERE lower(trigger_event) = $1::STRING ORDER BY 1`
}
