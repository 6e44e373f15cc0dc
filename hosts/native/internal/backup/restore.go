package backup

import (
	"maps"
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// importsWhole reports whether IMPORT DATABASE can read the backup. It refuses a computed column, a
// default that needs a sequence, and a name that is not one plain folder.
func (s *source) importsWhole() bool {
	return !slices.ContainsFunc(s.tables, func(t *table) bool {
		return strings.ContainsAny(t.Schema+t.Name, specialInPath+"/") || slices.ContainsFunc(t.Columns, func(c schema.Column) bool {
			return c.Generation != "" || c.Default != nil && strings.Contains(*c.Default, "nextval(")
		})
	})
}

func (j *job) restoreStatements() []string {
	s := j.source
	statements := []string{s.createDatabase(s.name)}
	if s.importsWhole() {
		statements = []string{"IMPORT DATABASE CSV DATA (" + sqltext.QuoteString(j.place.url) + ")"}
	}
	for _, schema := range s.schemasToCreate() {
		statements = append(statements, scriptInSchema(s.name, "public", "CREATE SCHEMA "+sqltext.QuoteName(schema)))
	}
	for _, q := range s.sequences {
		statements = append(statements, scriptInSchema(s.name, q.Schema, q.Definition))
	}
	if !s.importsWhole() {
		for _, t := range s.tables {
			statements = append(statements, j.restoreTable(t)...)
		}
	}
	statements = append(statements, s.foreignKeys...)
	for _, view := range s.views {
		statements = append(statements, scriptInSchema(s.name, view.Schema, view.Definition))
	}
	return statements
}

func (s *source) createDatabase(name string) string {
	if s.timeSeries {
		return "CREATE TS DATABASE " + sqltext.QuoteName(name)
	}
	return "CREATE DATABASE " + sqltext.QuoteName(name)
}

// schemasToCreate leaves out those that IMPORT DATABASE makes for their tables.
func (s *source) schemasToCreate() []string {
	needed := map[string]bool{}
	for _, o := range slices.Concat(s.views, s.sequences) {
		needed[o.Schema] = true
	}
	importsWhole := s.importsWhole()
	for _, t := range s.tables {
		needed[t.Schema] = !importsWhole
	}
	maps.DeleteFunc(needed, func(schema string, isNeeded bool) bool { return !isNeeded || schema == "public" })
	return slices.Sorted(maps.Keys(needed))
}

// restoreTable takes a relational table's defaults off while it loads, as IMPORT INTO refuses them.
func (j *job) restoreTable(t *table) []string {
	s := j.source
	create := []string{t.Definition}
	if t.isEmpty || !s.timeSeries && len(t.files) == 0 {
		return []string{scriptInSchema(s.name, t.Schema, create...)}
	}
	var putBack []string
	for _, c := range t.Columns {
		if c.Default != nil && !s.timeSeries {
			alter := "ALTER TABLE " + label(t.Object) + " ALTER COLUMN " + sqltext.QuoteName(c.Name)
			create, putBack = append(create, alter+" DROP DEFAULT"), append(putBack, alter+" SET DEFAULT "+*c.Default)
		}
	}
	statements := []string{scriptInSchema(s.name, t.Schema, create...), j.importInto(s.path(t.Object), t)}
	if len(putBack) > 0 {
		statements = append(statements, scriptInSchema(s.name, t.Schema, putBack...))
	}
	return statements
}

func (j *job) importInto(target string, t *table) string {
	var data []string
	for _, file := range t.files {
		data = append(data, sqltext.QuoteString(j.place.folderOf(t)+"/"+file))
	}
	if j.source.timeSeries {
		data = []string{sqltext.QuoteString(j.place.folderOf(t))}
	}
	return "IMPORT INTO " + target + " CSV DATA (" + strings.Join(data, ", ") + ")"
}

// scriptInSchema runs statements in a schema, since KWDB's definitions name neither it nor the database.
func scriptInSchema(database, schema string, statements ...string) string {
	script := []string{"USE " + sqltext.QuoteName(database)}
	if schema != "public" {
		script = append(script, "SET search_path = "+sqltext.QuoteName(schema)+", public")
	}
	return strings.Join(append(script, statements...), "; ")
}

func (s *source) notIncluded() []string {
	missing := []string{"users, passwords and grants", "comments", "cluster settings", "functions, procedures, triggers and streams"}
	if s.timeSeries {
		return append(missing, "the database's own retention (each table keeps its own, and rows past it are not restored)", "devices that have no rows")
	}
	missing = append(missing, "foreign keys to other databases")
	if len(s.foreignKeys)+len(s.views)+len(s.sequences) > 0 {
		missing = append(missing, "foreign keys, views and sequences: only the statements in restore have them, so keep those")
	}
	return missing
}
