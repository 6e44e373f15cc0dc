package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// kwdbObjects is what a user can see of KWDB's tables, views and sequences. KWDB goes through every object to answer
// for one, so a database is read whole, when one of its objects is first needed.
type kwdbObjects struct {
	*batch
	lookup          *Lookup
	version         release.Version
	currentDatabase string
	// roles are the user, the roles that it is in, and public.
	roles  []string
	byID   map[string]*kwdbObject
	byPath map[[3]string]*kwdbObject
	// inOrder is by creation, in which a view follows what it reads.
	inOrder []*kwdbObject
	// grants are those of the databases that have been read, and of their schemas and objects.
	grants map[[3]string]privileges
}

// privileges lists what each grantee holds.
type privileges map[string][]string

// kwdbObject has only its id and path until its database is read.
type kwdbObject struct {
	Object
	id           string
	path         [3]string
	isTimeSeries bool
	// obstacle says why it cannot be made again, if it cannot.
	obstacle string
	// uses and usedBy may hold the id of an object that the user cannot see, or of a procedure.
	uses, usedBy []dependency
	// owner is the column that a sequence is dropped with.
	owner       dependency
	notValid    []string
	foreignKeys []foreignKey
	triggers    []string
	// tagIndexes make a time-series table's indexes.
	tagIndexes []string
	settings   []setting
}

// dependency is of the kind "fk", "view", "sequence" or "interleave". column is the one that uses a sequence.
type dependency struct{ id, kind, column string }

type foreignKey struct {
	statement  string
	columns    sqltext.Range
	references [3]string
}

// setting is a comment or a zone configuration, of a column, of an index, or else of the whole object.
type setting struct{ column, index, statement string }

func quotePath(path [3]string) string {
	return sqltext.QuotePath(slices.DeleteFunc(path[:], func(part string) bool { return part == "" })...)
}

func (o *kwdbObject) name() string { return quotePath(o.path) }

func (l *Lookup) kwdbObjects(b *batch) *kwdbObjects {
	k := &kwdbObjects{batch: b, lookup: l, roles: []string{"public"},
		byID: map[string]*kwdbObject{}, byPath: map[[3]string]*kwdbObject{}, grants: map[[3]string]privileges{}}
	engine, err := l.Tenant.Engine(b.ctx)
	k.version, b.err = engine.Release(), err
	for _, r := range b.query(`SELECT current_database(), role_name FROM system.information_schema.enabled_roles`) {
		k.currentDatabase, k.roles = r[0], append(k.roles, r[1])
	}
	for _, r := range b.query(`SELECT table_id, database_name, schema_name, name FROM "".kwdb_internal.tables
WHERE state = 'PUBLIC' AND parent_id > 1 ORDER BY table_id`) {
		o := &kwdbObject{id: r[0], path: [3]string(r[1:])}
		k.byID[o.id], k.byPath[o.path], k.inOrder = o, o, append(k.inOrder, o)
	}
	return k
}

// each runs a query whose first column is an object's id. "$db." in it stands for the database.
func (k *kwdbObjects) each(databaseName, sql string, take func(o *kwdbObject, r []string)) {
	for _, r := range k.query(strings.ReplaceAll(sql, "$db.", sqltext.QuoteName(databaseName)+".")) {
		if o := k.byID[r[0]]; o != nil && o.path[0] == databaseName {
			take(o, r[1:])
		}
	}
}

// read does nothing for a database that has been read.
func (k *kwdbObjects) read(databaseName string) {
	if k.err != nil || k.grants[[3]string{databaseName}] != nil {
		return
	}
	var objects []Object
	objects, k.err = Objects(k.ctx, k.tenant, databaseName)
	for _, found := range objects {
		if o := k.byPath[[3]string{databaseName, found.Schema, found.Name}]; o != nil {
			o.Object = found
		}
	}
	k.readGrants(databaseName)
	k.readKinds(databaseName)
	k.readDependencies(databaseName)
	k.readConstraints(databaseName)
	k.readSettings(databaseName)
	if k.version.Has(release.Routines) {
		// The rows come in the order in which the triggers fire.
		k.each(databaseName, "SELECT table_id, create_statement FROM $db.kwdb_internal.kwdb_triggers", func(o *kwdbObject, r []string) {
			o.triggers = append(o.triggers, r[0])
		})
	}
}

// readGrants takes the database's own from its public schema, which has no others.
func (k *kwdbObjects) readGrants(databaseName string) {
	within := sqltext.QuoteName(databaseName) + ".information_schema."
	k.grants[[3]string{databaseName}] = privileges{}
	for _, r := range k.query(`SELECT CASE table_schema WHEN 'public' THEN '' ELSE table_schema END, '', grantee, privilege_type FROM ` + within + `schema_privileges
UNION SELECT table_schema, table_name, grantee, privilege_type FROM ` + within + `table_privileges
WHERE table_schema NOT IN ('pg_catalog', 'information_schema', 'kwdb_internal') ORDER BY 1, 2, 3, 4`) {
		path := [3]string{databaseName, r[0], r[1]}
		if k.grants[path] == nil {
			k.grants[path] = privileges{}
		}
		k.grants[path][r[2]] = append(k.grants[path][r[2]], r[3])
	}
}

// readKinds finds the objects for which KWDB shows a definition that is wrong, or is not all there is.
func (k *kwdbObjects) readKinds(databaseName string) {
	k.each(databaseName, `SELECT descriptor_id, table_type FROM $db.kwdb_internal.create_statements
JOIN $db.information_schema.tables ON table_schema = schema_name AND table_name = descriptor_name`, func(o *kwdbObject, r []string) {
		var listed schema.Entry
		listed.SetType(r[0])
		kind := listed.Type
		if o.isTimeSeries = kind == schema.TimeSeries; !o.isTimeSeries && kind != schema.BaseTable && kind != schema.View && o.Kind != "sequence" {
			o.obstacle = "is a " + strings.ToLower(kind)
		}
	})
	k.each(databaseName, `SELECT descriptor_id, 'has a hash-sharded index, or a hidden column besides its key' FROM $db.kwdb_internal.table_columns c
WHERE hidden AND (column_name <> 'rowid' OR (descriptor_id, column_id) NOT IN (SELECT descriptor_id, column_id
  FROM $db.kwdb_internal.index_columns JOIN $db.kwdb_internal.table_indexes USING (descriptor_id, index_id) WHERE index_type = 'primary'))
UNION ALL SELECT table_id, 'is partitioned' FROM $db.kwdb_internal.partitions
UNION ALL SELECT target_id, 'has an audit policy' FROM $db.kwdb_internal.audit_policies`, func(o *kwdbObject, r []string) {
		o.obstacle = cmp.Or(o.obstacle, r[0])
	})
}

func (k *kwdbObjects) readDependencies(databaseName string) {
	k.each(databaseName, `SELECT descriptor_id, 'uses', dependson_id, dependson_type, column_name
FROM $db.kwdb_internal.backward_dependencies LEFT JOIN $db.kwdb_internal.table_columns USING (descriptor_id, column_id)
UNION SELECT descriptor_id, 'used by', dependedonby_id, dependedonby_type, '' FROM $db.kwdb_internal.forward_dependencies
UNION SELECT objid::INT8, 'owned by', refobjid::INT8, '', column_name FROM $db.pg_catalog.pg_depend
LEFT JOIN "".kwdb_internal.table_columns ON descriptor_id = refobjid::INT8 AND column_id = refobjsubid WHERE deptype = 'a' ORDER BY 1, 2, 3, 4, 5`,
		func(o *kwdbObject, r []string) {
			other := dependency{id: r[1], kind: r[2], column: r[3]}
			switch r[0] {
			case "uses":
				o.uses = append(o.uses, other)
			case "used by":
				o.usedBy = append(o.usedBy, other)
			default:
				o.owner = other
			}
			if other.kind == "interleave" {
				o.obstacle = "is interleaved with another table"
			}
		})
}

func (k *kwdbObjects) readConstraints(databaseName string) {
	k.each(databaseName, "SELECT conrelid::INT8, conname FROM $db.pg_catalog.pg_constraint WHERE NOT convalidated", func(o *kwdbObject, r []string) {
		o.notValid = append(o.notValid, r[0])
	})
	// Each statement names its tables' schemas, which KWDB's own definitions leave out.
	catalog := sqltext.QuoteName(databaseName) + ".pg_catalog."
	for _, r := range k.query("SELECT ns.nspname, t.relname, k.conname, k.condef, rs.nspname, r.relname FROM " + catalog + "pg_constraint k " +
		"JOIN " + catalog + "pg_class t ON t.oid = k.conrelid JOIN " + catalog + "pg_namespace ns ON ns.oid = t.relnamespace " +
		"JOIN " + catalog + "pg_class r ON r.oid = k.confrelid JOIN " + catalog + "pg_namespace rs ON rs.oid = r.relnamespace " +
		"WHERE k.contype = 'f' ORDER BY 1, 2, 3") {
		t, problem := sqltext.Tokenize(r[3], sqltext.KWDB) // FOREIGN KEY (columns) REFERENCES table …
		if problem != nil {
			k.err = problem
			return
		}
		o, references, name := k.byPath[[3]string{databaseName, r[0], r[1]}], [3]string{databaseName, r[4], r[5]}, t.Next(2)+1
		if _, afterName := t.Path(name); o != nil {
			statement := "ALTER TABLE " + o.name() + " ADD CONSTRAINT " + sqltext.QuoteName(r[2]) + " " + t.Text(0, name) + " " + quotePath(references) + " " + t.Text(afterName, t.Len())
			if slices.Contains(o.notValid, r[2]) {
				statement += " NOT VALID"
			}
			o.foreignKeys = append(o.foreignKeys, foreignKey{statement, t.Inside(2), references})
		}
	}
}

func (k *kwdbObjects) readSettings(databaseName string) {
	k.each(databaseName, `SELECT descriptor_id, index_name, string_agg(quote_ident(column_name), ', ' ORDER BY position)
FROM (SELECT *, row_number() OVER () AS position FROM $db.kwdb_internal.index_columns) WHERE index_id > 1 AND column_type = 'key'
GROUP BY descriptor_id, index_id, index_name ORDER BY descriptor_id, index_id`, func(o *kwdbObject, r []string) {
		if o.isTimeSeries {
			o.tagIndexes = append(o.tagIndexes, "CREATE INDEX "+sqltext.QuoteName(r[0])+" ON "+o.name()+" ("+r[1]+")")
		}
	})
	// A comment's type is 1 for a table, 2 for a column and 3 for an index.
	k.each(databaseName, `SELECT object_id, column_name, index_name, "comment", '' FROM system.public.comments
LEFT JOIN $db.kwdb_internal.table_columns c ON type = 2 AND c.descriptor_id = object_id AND column_id = sub_id
LEFT JOIN $db.kwdb_internal.table_indexes i ON type = 3 AND i.descriptor_id = object_id AND index_id = sub_id
WHERE type = 1 OR column_name IS NOT NULL OR index_name IS NOT NULL
UNION ALL SELECT zone_id, '', index_name, '', raw_config_sql FROM $db.kwdb_internal.zones WHERE raw_config_sql IS NOT NULL ORDER BY 1, 2, 3, 4`,
		func(o *kwdbObject, r []string) {
			column, index, target := r[0], r[1], "TABLE "+o.name()
			if column != "" {
				target = "COLUMN " + o.name() + "." + sqltext.QuoteName(column)
			} else if index != "" {
				target = "INDEX " + o.name() + "@" + sqltext.QuoteName(index)
			}
			o.settings = append(o.settings, setting{column, index, commentOrZone(target, r[2], r[3])})
		})
}

// commentOrZone reads a row that holds either a comment or KWDB's own CONFIGURE ZONE statement.
func commentOrZone(target, comment, zone string) string {
	return cmp.Or(zone, "COMMENT ON "+target+" IS "+sqltext.QuoteString(comment))
}

// hashClause is a time-series table's WITH HASH, which only its raw descriptor tells. A user who may not
// read that, or a release that cannot decode it, gets none.
func (k *kwdbObjects) hashClause(o *kwdbObject) string {
	const usual = 2000
	if k.err != nil || !k.isAdmin() {
		return ""
	}
	rows, err := k.tenant.Query(k.ctx, `SELECT kwdbdb_internal.pb_to_json('kwbase.sql.sqlbase.Descriptor', descriptor)->'table'->'tsTable'->>'hashNum'
FROM system.public.descriptor WHERE id = $1`, o.id)
	if _, refused := database.Refusal(err); !refused {
		k.err = err
	}
	if points, _ := strconv.Atoi(rows.Value()); points != 0 && points != usual {
		return " WITH HASH(" + rows.Value() + ")"
	}
	return ""
}
