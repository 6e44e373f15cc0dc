package catalog

import (
	"cmp"
	"encoding/json"
	"strings"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// tableAndBeneath is a table with its partitions and heirs or, for a view, with the tables that it reads.
const tableAndBeneath = `WITH RECURSIVE tree (id) AS (SELECT $1::regclass::oid UNION SELECT below FROM tree, LATERAL (
  SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = id UNION ALL
  SELECT refobjid FROM pg_catalog.pg_rewrite r JOIN pg_catalog.pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
  WHERE ev_class = id AND ev_type = '1' AND refclassid = 'pg_class'::regclass) AS next (below))
`

// The bits of tgtype, and the digits of ev_type, are the catalog's.
func (postgres) triggers(b *batch, table string, _ release.Version) [][]string {
	return b.query(tableAndBeneath+`SELECT tgname, verb, false, tgtype & 3 = 3, CASE lanname WHEN 'plpgsql' THEN prosrc END
FROM pg_catalog.pg_trigger JOIN tree ON id = tgrelid JOIN pg_catalog.pg_proc p ON p.oid = tgfoid JOIN pg_catalog.pg_language l ON l.oid = prolang
JOIN (VALUES (4, 'insert'), (8, 'delete'), (16, 'update'), (32, 'truncate')) AS verbs (flag, verb) ON tgtype & flag <> 0
WHERE NOT tgisinternal AND tgenabled <> 'D'
UNION SELECT rulename, CASE ev_type WHEN '2' THEN 'update' WHEN '3' THEN 'insert' ELSE 'delete' END, true, false,
  substring(pg_get_ruledef(oid) FROM '\sDO\s.*')
FROM pg_catalog.pg_rewrite JOIN tree ON id = ev_class WHERE ev_type <> '1' AND ev_enabled <> 'D' ORDER BY 1, 2`, table)
}

func (kwdb) triggers(b *batch, table string, version release.Version) [][]string {
	if !version.Has(release.Routines) {
		return nil
	}
	rows := b.query(`SELECT trigger_name, lower(trigger_event), false, lower(trigger_action_time) = 'before', '' FROM [SHOW TRIGGERS FROM ` + table + `] ORDER BY 1`)
	for _, row := range rows {
		for _, definition := range b.query("SELECT create_statement FROM [SHOW CREATE TRIGGER " + sqltext.QuoteName(row[0]) + " ON " + table + "]") {
			_, row[4], _ = strings.Cut(definition[0], " FOR EACH ROW ")
		}
	}
	return rows
}

var postgresReactions = map[string]schema.Reaction{"c": schema.Follows, "n": schema.Resets, "d": schema.Resets}

// ties gives a partitioned table's foreign key once, though each partition has a copy.
func (postgres) ties(b *batch, table schema.Entry) (ties schema.Ties) {
	names := func(relation, numbers string) string {
		return `(SELECT json_agg(attname ORDER BY place) FROM unnest(` + numbers + `) WITH ORDINALITY AS u (number, place)
    JOIN pg_catalog.pg_attribute ON attrelid = ` + relation + ` AND attnum = number)::text`
	}
	for _, r := range b.query(tableAndBeneath+`SELECT true, nspname, relname, `+names("k.conrelid", "conkey")+`, `+names("k.confrelid", "confkey")+`, confdeltype, confupdtype
FROM pg_catalog.pg_constraint k JOIN tree ON id = confrelid JOIN pg_catalog.pg_class c ON c.oid = conrelid JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_constraint parent JOIN tree ON id = parent.confrelid WHERE parent.oid = k.conparentid)
UNION ALL SELECT false, NULL, conname, NULL, NULL, NULL, NULL FROM pg_catalog.pg_constraint WHERE NOT convalidated
  AND (conrelid IN (TABLE tree) OR contypid IN (SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = $1::regclass)) ORDER BY 1, 2, 3`, table.Path()) {
		if isReference := r[0] == "true"; !isReference {
			ties.Unvalidated = append(ties.Unvalidated, r[2])
			continue
		}
		key := schema.Reference{From: schema.Entry{Dialect: sqltext.PostgreSQL, Database: table.Database, Schema: r[1], Name: r[2]},
			OnDelete: postgresReactions[r[5]], OnUpdate: postgresReactions[r[6]]}
		b.err = cmp.Or(b.err, json.Unmarshal([]byte(r[3]), &key.Columns), json.Unmarshal([]byte(r[4]), &key.Referenced))
		ties.References = append(ties.References, key)
	}
	return ties
}

// ties finds the referring tables by their ids, since information_schema misnames those of another database.
func (kwdb) ties(b *batch, table schema.Entry) (ties schema.Ties) {
	for _, r := range b.query("SELECT constraint_name FROM [SHOW CONSTRAINTS FROM " + table.Path() + "] WHERE NOT validated ORDER BY 1") {
		ties.Unvalidated = append(ties.Unvalidated, r[0])
	}
	for _, r := range b.query(`SELECT DISTINCT database_name, schema_name, name FROM "".kwdb_internal.forward_dependencies
JOIN "".kwdb_internal.tables ON table_id = dependedonby_id WHERE dependedonby_type = 'fk' AND state = 'PUBLIC' AND descriptor_id = ` + database.IDOf(table.Path()) + " ORDER BY 1, 2, 3") {
		from := schema.Entry{Dialect: sqltext.KWDB, Database: r[0], Schema: r[1], Name: r[2]}
		for _, definition := range b.query("SELECT details FROM [SHOW CONSTRAINTS FROM " + from.Path() + "] WHERE constraint_type = 'FOREIGN KEY' ORDER BY 1") {
			key, referenced, err := schema.ParseReference(from, definition[0])
			if b.err = cmp.Or(b.err, err); referenced == table.Name {
				ties.References = append(ties.References, key)
			}
		}
	}
	return ties
}

func (postgres) privileges(b *batch, table schema.Entry) [][]string {
	return b.query(`SELECT verb FROM unnest(ARRAY['insert', 'update', 'delete']) verb WHERE has_table_privilege($1::regclass, verb)
  OR verb = 'update' AND has_any_column_privilege($1::regclass, 'update')`, table.Path())
}

// privileges spares an admin SHOW GRANTS, which goes through every table.
func (kwdb) privileges(b *batch, table schema.Entry) [][]string {
	const verbs = "SELECT verb FROM unnest(ARRAY['insert', 'update', 'delete']) AS verbs (verb) WHERE "
	if all := b.query(verbs + "'admin' IN (SELECT role_name FROM information_schema.enabled_roles)"); all != nil {
		return all
	}
	return b.query(verbs + "EXISTS (SELECT 1 FROM [SHOW GRANTS ON TABLE " + table.Path() + `] WHERE lower(privilege_type) IN (verb, 'all')
  AND (grantee = 'public' OR grantee IN (SELECT role_name FROM information_schema.enabled_roles)))`)
}
