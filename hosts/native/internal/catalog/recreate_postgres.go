package catalog

import (
	"strconv"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// recreate is for the whole table if column is "".
//
// PostgreSQL's definitions leave out the schema of whatever the search path finds, and a read may not change that
// path. So the statements set it, for their own transaction, to what it is now.
func (postgres) recreate(b *batch, table *schema.Table, column string, cascade bool) schema.Recreation {
	recreation, params := schema.Recreation{Path: table.FullPath(), Column: column}, []string{table.Path(), column, strconv.FormatBool(cascade)}
	for _, r := range b.query(doomedSQL+obstaclesSQL, params...) {
		b.refuse(r[0])
	}
	var setPath string
	for _, r := range b.query(`SELECT coalesce(string_agg(quote_ident(name), ', '), 'pg_catalog') FROM unnest(current_schemas(false)) name`) {
		setPath = "SET LOCAL search_path = " + r[0]
	}
	recreation.Before = []string{setPath}
	// The statements of one object make one block, so that a repeat stops at the first and undoes no later GRANT or REVOKE.
	var block []string
	rows := b.query(doomedSQL+statementsSQL, params...)
	for i, r := range rows {
		unit, waits, statement := r[0], r[1] == "true", r[2]
		if !waits {
			recreation.Before = append(recreation.Before, statement)
		} else if block = append(block, statement); i+1 == len(rows) || rows[i+1][0] != unit {
			recreation.After = append(recreation.After, "DO "+sqltext.QuoteString("BEGIN "+setPath+"; "+strings.Join(block, "; ")+"; END"))
			block = nil
		}
	}
	return recreation
}

func (p postgres) recreateColumn(b *batch, table *schema.Table, column schema.Column) schema.Recreation {
	recreation := p.recreate(b, table, column.Name, false)
	if !column.Nullable {
		recreation.After = append([]string{alterColumn(table, column) + " SET NOT NULL"}, recreation.After...)
	}
	for _, r := range b.query(`SELECT format_type(atttypid, NULL) FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
WHERE attrelid = $1::regclass AND attname = $2::text AND typtype = 'd'`, table.Path(), column.Name) {
		b.query("SELECT NULL::" + r[0])
		if refusal, refused := database.Refusal(b.err); refused && strings.HasPrefix(refusal.Code, integrityViolation) {
			b.err = NotRecreatable("its domain allows no NULL, so it cannot be added to a table that has rows")
		}
	}
	return recreation
}

// integrityViolation is the class of the errors that a constraint raises.
const integrityViolation = "23"

// doomedSQL follows pg_depend as a DROP does, from table $1 or its column $2, with CASCADE if $3. It leaves out what
// PostgreSQL makes by itself. Another table's column or default counts even without CASCADE: one DROP may name both tables.
//
// It adds the user's views that a doomed view reads, which the same DROP may take with another table. The greater
// a view's depth, the sooner it is needed.
const doomedSQL = `WITH RECURSIVE doomed (class, id, part) AS (
  SELECT 'pg_class'::regclass::oid, $1::regclass::oid,
    coalesce((SELECT attnum::int FROM pg_catalog.pg_attribute WHERE attrelid = $1::regclass AND attname = $2::text), 0)
  UNION SELECT reached.* FROM doomed, LATERAL (
    SELECT classid, objid, objsubid FROM pg_catalog.pg_depend WHERE refclassid = class AND refobjid = id AND part IN (0, refobjsubid)
      AND (deptype <> 'n' OR $3::bool OR classid IN ('pg_class'::regclass, 'pg_attrdef'::regclass))
    UNION ALL SELECT refclassid, refobjid, refobjsubid FROM pg_catalog.pg_depend
    WHERE classid = class AND objid = id AND objsubid = part AND deptype IN ('i', 'e')) reached
), views (id, depth) AS (
  SELECT id, 0 FROM doomed JOIN pg_catalog.pg_class c ON c.oid = id AND class = 'pg_class'::regclass AND relkind = 'v'
  UNION SELECT c.oid, depth + 1 FROM views JOIN pg_catalog.pg_rewrite r ON ev_class = id
  JOIN pg_catalog.pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass AND refobjid <> id
  JOIN pg_catalog.pg_class c ON c.oid = refobjid AND relkind = 'v' AND pg_has_role(relowner, 'USAGE') WHERE depth < 100
), objects AS (
  SELECT class, id, part, o.type AS kind, o.schema, o.identity AS name, (SELECT max(depth) FROM views v WHERE v.id = found.id) AS depth
  FROM (TABLE doomed UNION SELECT 'pg_class'::regclass, id, 0 FROM views) found, pg_identify_object(class, id, part) o
  WHERE (part = 0 OR (class, id, 0) NOT IN (TABLE doomed)) AND o.schema IS DISTINCT FROM 'pg_toast' AND NOT (o.type IN ('type', 'rule', 'trigger')
    AND EXISTS (SELECT FROM pg_catalog.pg_depend WHERE classid = class AND objid = id AND deptype = 'i')
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger t WHERE o.type = 'trigger' AND t.oid = id AND (NOT tgisinternal OR tgenabled <> 'O')))
)
`

// obstaclesSQL gives the reasons why the doomed objects cannot be made again. A kind that it does not know is one.
const obstaclesSQL = `SELECT reason FROM (
  SELECT 0, CASE WHEN relkind = 'p' THEN 'the table is partitioned' WHEN relispartition THEN 'the table is a partition'
    WHEN relkind <> 'r' THEN 'it is not an ordinary table' WHEN relpersistence = 't' THEN 'the table is temporary'
    WHEN reloftype <> 0 THEN 'the table takes its columns from a type'
    WHEN EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE c.oid IN (inhrelid, inhparent)) THEN 'the table inherits, or is inherited from'
    WHEN relrowsecurity OR relforcerowsecurity THEN 'the table has row security'
    WHEN EXISTS (SELECT FROM pg_catalog.pg_seclabel WHERE objoid = c.oid) THEN 'the table has a security label'
    WHEN EXISTS (SELECT FROM pg_catalog.pg_constraint k WHERE conrelid = c.oid AND contype = 'c' AND NOT convalidated
      AND k.oid NOT IN (SELECT id FROM doomed)) THEN '` + unprovedCheck + `'
    WHEN NOT pg_has_role(relowner, 'USAGE') THEN 'this user does not own the table'
    WHEN NOT has_table_privilege(c.oid, CASE $2 WHEN '' THEN 'INSERT' ELSE 'UPDATE' END) THEN 'this user may not write to the table' END
  FROM pg_catalog.pg_class c WHERE c.oid = $1::regclass
  UNION ALL SELECT 1, CASE
    WHEN kind = 'sequence' AND $2 <> '' THEN 'it is an identity or serial column'
    WHEN NOT CASE kind WHEN 'table' THEN id = $1::regclass WHEN 'table column' THEN id = $1::regclass AND a.attname = $2
      WHEN 'default value' THEN adrelid = $1::regclass OR adrelid IN (SELECT id FROM views)
      ELSE kind IN ('view', 'sequence', 'index', 'table constraint', 'trigger', 'statistics object') END
      THEN format('the %s %s depends on it', kind, name)
    WHEN tgisinternal THEN 'the triggers of a foreign key are turned off'
    WHEN NOT indisvalid THEN format('the index %s is not valid', name)
    WHEN depth = 100 OR c.relpersistence = 't' THEN format('the view %s is temporary, or reads itself', name)
    WHEN k.conparentid <> 0 OR holder.relkind = 'p' THEN format('the foreign key %s involves a partitioned table', name)
    WHEN holder.oid <> $1::regclass AND kind = 'index' THEN format('the index %s depends on it', name)
    WHEN EXISTS (SELECT FROM (SELECT c.relacl WHERE part = 0 UNION ALL SELECT attacl FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND part IN (0, attnum)) lists,
      aclexplode(lists.relacl) WHERE grantor <> c.relowner) THEN format('someone other than its owner has granted privileges on %s', name)
    WHEN EXISTS (SELECT FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_constraint ON contypid = atttypid AND NOT attisdropped AND NOT convalidated
      WHERE attrelid = c.oid AND c.relkind = 'r' AND part IN (0, attnum)) THEN 'a domain has a check that its values may not pass'
    WHEN NOT (pg_has_role(coalesce(holder.relowner, stxowner, c.relowner), 'USAGE') IS NOT FALSE
      AND (kind NOT IN ('table', 'view', 'sequence', 'index', 'statistics object') OR depth > 0 AND (class, id, part) NOT IN (TABLE doomed)
        OR has_schema_privilege(coalesce(c.relnamespace, stxnamespace), 'CREATE') AND (current_setting('is_superuser')::bool
          OR has_schema_privilege(coalesce(c.relowner, stxowner), coalesce(c.relnamespace, stxnamespace), 'CREATE')))
      AND (k.contype IS DISTINCT FROM 'f' OR has_table_privilege(k.confrelid, 'REFERENCES'))
      AND (tgfoid IS NULL OR has_function_privilege(tgfoid, 'EXECUTE') AND has_table_privilege(tgrelid, 'TRIGGER'))
      AND (coalesce(c.reltablespace, 0) = 0 OR has_tablespace_privilege(c.reltablespace, 'CREATE'))
      AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend, pg_identify_object(refclassid, refobjid, 0) used
        WHERE classid = class AND objid = id AND part IN (0, objsubid) AND (refclassid = 'pg_type'::regclass AND NOT has_type_privilege(refobjid, 'USAGE')
          OR NOT has_schema_privilege(to_regnamespace(used.schema), 'USAGE'))))
      THEN format('this user could not make the %s %s again', kind, name) END
  FROM objects LEFT JOIN pg_catalog.pg_class c ON class = 'pg_class'::regclass AND c.oid = id
  LEFT JOIN pg_catalog.pg_attribute a ON attrelid = c.oid AND attnum = part
  LEFT JOIN pg_catalog.pg_index ON indexrelid = c.oid
  LEFT JOIN pg_catalog.pg_attrdef d ON kind = 'default value' AND d.oid = id
  LEFT JOIN pg_catalog.pg_constraint k ON kind = 'table constraint' AND k.oid = id
  LEFT JOIN pg_catalog.pg_trigger t ON kind = 'trigger' AND t.oid = id
  LEFT JOIN pg_catalog.pg_statistic_ext x ON kind = 'statistics object' AND x.oid = id
  LEFT JOIN pg_catalog.pg_class holder ON holder.oid = coalesce(k.conrelid, tgrelid, indrelid, stxrelid)
) reasons (rank, reason) WHERE reason IS NOT NULL ORDER BY rank, reason LIMIT 1`
