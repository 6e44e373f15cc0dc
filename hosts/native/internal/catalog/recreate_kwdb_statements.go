package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// find gives an object with its database read. After a failure it gives an empty one.
func (k *kwdbObjects) find(path [3]string) *kwdbObject {
	if k.read(path[0]); k.byPath[path] == nil {
		k.refuse("this user cannot see the definition of " + quotePath(path))
		return &kwdbObject{path: path}
	}
	return k.byPath[path]
}

// definition has each default as the catalog holds it, with its sequence named in full.
func (k *kwdbObjects) definition(o *kwdbObject) *schema.KWDBCreate {
	return k.definitionWith(o, func(column schema.Column) string {
		sequences := slices.DeleteFunc(slices.Clone(o.uses), func(link dependency) bool { return link.column != column.Name })
		if len(sequences) == 0 {
			return *column.Default
		} else if len(sequences) > 1 {
			k.refuse("a default of " + o.name() + " uses several sequences")
		}
		return schema.WithSequence(*column.Default, k.related(o, sequences[0]).name())
	})
}

func (k *kwdbObjects) definitionWith(o *kwdbObject, defaultOf func(schema.Column) string) *schema.KWDBCreate {
	if o.obstacle != "" {
		k.refuse(o.name() + " " + o.obstacle)
	} else if o.Definition == "" { // Objects leaves these out
		k.refuse(o.name() + " is temporary")
	}
	columns := o.Columns
	if o.Kind != "table" {
		columns = nil
	}
	create, err := schema.ReadKWDBCreate(o.Definition, o.name(), columns, defaultOf)
	if err != nil {
		k.refuse("KWDB shows a definition of " + o.name() + " that cannot be read: " + err.Error())
		create, _ = schema.ReadKWDBCreate("", o.name(), nil, nil)
	}
	return create
}

// create is what tables, views and sequences have in common.
func (k *kwdbObjects) create(o *kwdbObject) schema.Recreation {
	definition, itsDatabase := k.definition(o), [3]string{o.path[0]}
	if k.requireAll(itsDatabase, o.path); o.path[1] != "public" {
		k.requireAll([3]string{o.path[0], o.path[1]})
	}
	statement := definition.Statement(o.notValid)
	if o.isTimeSeries {
		statement += k.hashClause(o)
	}
	before := slices.Concat([]string{statement}, regrant("TABLE "+o.name(), k.grants[itsDatabase], k.grants[o.path]), o.tagIndexes)
	for _, s := range o.settings {
		before = append(before, s.statement)
	}
	after := definition.AddChecks(o.notValid, func(name string, _ sqltext.Range) bool { return slices.Contains(o.notValid, name) })
	return schema.Recreation{Path: o.path, Before: before, After: after}
}

// sequence leaves the value of an owned sequence to its table. After a setval, KWDB's ALTER SEQUENCE would take that
// value for the START.
func (k *kwdbObjects) sequence(o *kwdbObject) schema.Recreation {
	recreation := k.create(o)
	if o.owner.id == "" {
		_, setValue := k.position(o)
		recreation.Before = slices.Insert(recreation.Before, 1, setValue)
	}
	return recreation
}

// position minds that KWDB keeps only a last value, which may be out of bounds before the first use and after the last.
func (k *kwdbObjects) position(sequence *kwdbObject) (start int64, setValue string) {
	var lowest, highest, increment int64
	options := sequence.Definition[max(strings.LastIndex(sequence.Definition, "MINVALUE"), 0):]
	_, err := fmt.Sscanf(options, "MINVALUE %d MAXVALUE %d INCREMENT %d START %d", &lowest, &highest, &increment, &start)
	c := readCounter(k.batch, sequence.name(), "")
	last, badValue := strconv.ParseInt(c.lastValue, 10, 64)
	if err != nil || badValue != nil || strings.HasSuffix(options, " VIRTUAL") {
		k.refuse("the sequence " + sequence.name() + " has no value that can be set")
	}
	if increment > 0 && last < lowest || increment < 0 && last > highest {
		last, c.isCalled = last+increment, "false"
	}
	c.lastValue = strconv.FormatInt(min(max(last, lowest), highest), 10)
	return start, c.set()
}

func (k *kwdbObjects) table(o *kwdbObject) schema.Recreation {
	recreation := k.create(o)
	for _, sequence := range k.inOrder {
		if sequence.owner.id == o.id {
			start, setValue := k.position(sequence)
			recreation.Before = append(recreation.Before, giveToOwner(sequence, start, o), setValue)
		}
	}
	for _, key := range o.foreignKeys {
		recreation.After = append(recreation.After, key.statement)
	}
	for _, shown := range o.triggers {
		statement, tables, err := schema.ReadKWDBTrigger(shown, o.name())
		// A trigger's body is kept as it was typed, and KWDB makes a trigger only if it finds the tables there.
		if err != nil || slices.ContainsFunc(tables, k.isMissing) {
			k.refuse("a trigger of " + o.name() + " names a table that this connection does not find")
		}
		recreation.After = append(recreation.After, statement)
	}
	return recreation
}

func giveToOwner(sequence *kwdbObject, start int64, owner *kwdbObject) string {
	return fmt.Sprintf("ALTER SEQUENCE %s START %d OWNED BY %s.%s", sequence.name(), start, owner.name(), sqltext.QuoteName(sequence.owner.column))
}

func (k *kwdbObjects) isMissing(path []string) bool {
	_, found, _ := k.lookup.Resolve(k.ctx, path)
	return !found
}

func (k *kwdbObjects) column(table *schema.Table, column schema.Column) schema.Recreation {
	o := k.find(table.FullPath())
	definition := k.definitionWith(o, func(schema.Column) string { return "NULL" })
	k.requireAll(o.path)
	switch {
	case o.isTimeSeries && !column.Nullable:
		k.refuse("KWDB cannot add a NOT NULL column or tag to a time-series table")
	case column.Default != nil && strings.Contains(*column.Default, "unique_rowid()"),
		slices.ContainsFunc(o.uses, func(link dependency) bool { return link.column == column.Name }),
		slices.ContainsFunc(k.inOrder, func(s *kwdbObject) bool { return s.owner == dependency{id: o.id, column: column.Name} }):
		k.refuse("it is a serial column")
	}
	recreation := schema.Recreation{Path: o.path, Column: column.Name, Before: []string{definition.AddColumn(column)}}
	if column.Default != nil {
		recreation.Before = append(recreation.Before, alterColumn(table, column)+" SET DEFAULT "+*column.Default)
	}
	if !column.Nullable {
		recreation.After = []string{alterColumn(table, column) + " SET NOT NULL"}
	}
	indexes, createIndexes := definition.IndexesOn(column.Name)
	checks := definition.AddChecks(o.notValid, func(name string, expression sqltext.Range) bool {
		isDropped := schema.Mentions(expression, column.Name)
		if !isDropped && slices.Contains(o.notValid, name) {
			k.refuse(unprovedCheck)
		}
		return isDropped
	})
	recreation.After = slices.Concat(recreation.After, createIndexes, checks)
	for _, s := range o.settings {
		if s.column == column.Name {
			recreation.Before = append(recreation.Before, s.statement)
		} else if slices.Contains(indexes, s.index) {
			recreation.After = append(recreation.After, s.statement)
		}
	}
	for _, link := range o.uses {
		if link.kind == "fk" {
			k.requireAll(k.related(o, link).path)
		}
	}
	for _, key := range o.foreignKeys {
		if schema.Mentions(key.columns, column.Name) {
			recreation.After = append(recreation.After, key.statement)
		}
	}
	return recreation
}

// contents is for the whole database if the schema in path is "".
func (k *kwdbObjects) contents(path [3]string) (all []schema.Recreation, tables [][3]string) {
	within, isWithin := sqltext.QuoteName(path[0]), func(schemaName string) bool { return path[1] == "" || path[1] == schemaName }
	if k.read(path[0]); path[1] == "" {
		all = append(all, k.database(path[0]))
	}
	for _, name := range k.schemaNames(path[0]) {
		if isWithin(name) {
			all = append(all, k.schema(path[0], name))
		}
	}
	if len(all) == 0 {
		k.refuse("this user cannot see the schema " + quotePath(path))
	}
	if k.version.Has(release.Routines) {
		for _, r := range k.query("SELECT schema_name, procedure_name FROM " + within + ".kwdb_internal.kwdb_procedures ORDER BY 1, 2") {
			if isWithin(r[0]) {
				k.refuse("it holds the procedure " + sqltext.QuoteName(r[1]))
			}
		}
	}
	targets := slices.DeleteFunc(slices.Clone(k.inOrder), func(o *kwdbObject) bool { return o.path[0] != path[0] || !isWithin(o.path[1]) })
	for _, o := range targets {
		if o.Kind == "table" {
			tables = append(tables, o.path)
		}
	}
	return append(all, k.drop(targets, true).recreations(path[1] != "")...), tables
}

// schemaNames leaves out those that every database has.
func (k *kwdbObjects) schemaNames(databaseName string) (names []string) {
	for _, r := range k.query("SELECT schema_name FROM " + sqltext.QuoteName(databaseName) + `.information_schema.schemata
WHERE schema_name NOT IN ('public', 'pg_catalog', 'information_schema', 'kwdb_internal') AND left(schema_name, 8) <> 'pg_temp_' ORDER BY 1`) {
		names = append(names, r[0])
	}
	return names
}

func (k *kwdbObjects) database(name string) schema.Recreation {
	if !k.isAdmin() {
		k.refuse("only an admin can make a database again")
	}
	recreation, target := schema.Recreation{Path: [3]string{name}}, "DATABASE "+sqltext.QuoteName(name)
	for _, r := range k.query("SHOW CREATE " + target) {
		recreation.Before = append(recreation.Before, r[1])
	}
	recreation.Before = append(recreation.Before, regrant(target, privileges{"admin": {"ALL"}, "root": {"ALL"}}, k.grants[recreation.Path])...)
	for _, r := range k.query(`SELECT "comment", '' FROM [SHOW DATABASES WITH COMMENT] WHERE database_name = $1 AND "comment" <> ''
UNION ALL SELECT '', raw_config_sql FROM system.kwdb_internal.zones WHERE database_name = $1 AND table_name IS NULL ORDER BY 1`, name) {
		recreation.Before = append(recreation.Before, commentOrZone(target, r[0], r[1]))
	}
	return recreation
}

// schema visits the database, since KWDB makes a schema only in the current one. The way back is also in After,
// for when the schema exists and the rest of Before is skipped.
func (k *kwdbObjects) schema(databaseName, name string) schema.Recreation {
	path, itsDatabase, target := [3]string{databaseName, name}, [3]string{databaseName}, "SCHEMA "+sqltext.QuoteName(name)
	k.requireAll(itsDatabase, path)
	recreation := schema.Recreation{Path: path, Before: append([]string{"CREATE " + target}, regrant(target, k.grants[itsDatabase], k.grants[path])...)}
	if databaseName != k.currentDatabase {
		recreation.After = []string{"USE " + sqltext.QuoteName(k.currentDatabase)}
		recreation.Before = slices.Concat([]string{"USE " + sqltext.QuoteName(databaseName)}, recreation.Before, recreation.After)
	}
	return recreation
}
