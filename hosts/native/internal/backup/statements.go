package backup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

// check holds a manifest to statements that make its own parts. It comes from a disk, and a restore asks for no yes.
func (m *manifest) check() error {
	isWhole := len(m.Create) > 0 && !slices.ContainsFunc(m.Parts, func(p part) bool {
		return p.Part == nil || (p.Kind == "table") != (p.Rows != nil) || p.Rows != nil && p.Rows.Checksum == "" ||
			slices.ContainsFunc(p.Links, func(link catalog.Link) bool { return len(link.Statements) == 0 })
	})
	if !isWhole || len(tablesOf(m.Parts)) == 0 {
		return errors.New("the backup is damaged: its manifest is not whole")
	}
	for _, statement := range m.Create {
		if !slices.Equal(subjectOf(statement), []string{m.Database}) {
			return strayStatement(statement)
		}
	}
	for _, p := range m.Parts {
		statements := append([]string{p.Create}, p.Finish...)
		for _, link := range p.Links {
			statements = append(statements, link.Statements...)
		}
		for i, statement := range statements {
			subject := subjectOf(statement) // a column's has a fourth part
			if len(subject) < 3 || [3]string(subject) != [3]string{m.Database, p.Name[0], p.Name[1]} || i == 0 && !strings.HasPrefix(statement, "CREATE ") {
				return strayStatement(statement)
			}
		}
	}
	return nil
}

func strayStatement(statement string) error {
	return fmt.Errorf("the backup is damaged: it holds a statement that makes none of its parts: %.100s", statement)
}

// openings are the words before the name of what a manifest's statement makes or completes.
var openings = []string{
	"create database", "create ts database", "create table", "create sparse table", "create view", "create materialized view", "create sequence",
	"alter table", "alter sequence", "comment on database", "comment on table", "comment on column", "comment on index",
}

// loneStatement is nil for a text that could do more than its first words say.
func loneStatement(text string) *sqltext.Tokens {
	t, problem := sqltext.Tokenize(text, sqltext.KWDB)
	if problem != nil {
		return nil
	}
	for i := range t.Len() {
		if t.Symbol(i) == ';' || t.Word(i) == "returning" { // which a write inside a query needs
			return nil
		}
	}
	return t
}

// makesUnqualifiedTable holds for a CREATE TABLE that stays in the current database.
func makesUnqualifiedTable(statement string) bool {
	t := loneStatement(statement)
	if t == nil || !t.Words(0, "create", "table") {
		return false
	}
	path, _ := t.Path(2)
	return len(path) == 1
}

// subjectOf is nil for any text but one statement of the kinds that a manifest holds.
func subjectOf(statement string) (path []string) {
	t := loneStatement(statement)
	if t == nil {
		return nil
	}
	if t.Words(0, "select", "setval") && t.Next(2) == t.Len() {
		path = sequenceAt(t, 3)
	}
	if t.Words(0, "create", "index") || t.Words(0, "create", "unique", "index") || t.Words(0, "create", "inverted", "index") {
		path, _ = t.Path(t.Find(0, t.Len(), "on") + 1)
	}
	isOfDatabase := false
	for _, opening := range openings {
		if words := strings.Fields(opening); t.Words(0, words...) {
			path, _ = t.Path(len(words))
			isOfDatabase = words[len(words)-1] == "database"
		}
	}
	if isOfDatabase != (len(path) == 1) {
		return nil
	}
	return path
}

// sequenceAt reads the name in the string that a function such as nextval takes.
func sequenceAt(t *sqltext.Tokens, i int) []string {
	text, _ := t.Range(i, min(i+1, t.Len())).PlainString()
	return pathOf(text)
}

func isSequenceCall(t *sqltext.Tokens, i int) bool {
	return slices.Contains([]string{"nextval", "currval", "setval"}, t.Word(i)) && t.Symbol(i+1) == '('
}

// moved is one of the manifest's statements, for a database of another name.
func (m *manifest) moved(statement, into string) string {
	t, problem := sqltext.Tokenize(statement, sqltext.KWDB)
	if problem != nil || into == m.Database {
		return statement
	}
	isOurs := func(path []string) bool {
		return len(path) >= 3 && path[0] == m.Database && (path[1] == "public" || slices.Contains(m.Schemas, path[1]))
	}
	var edits sqltext.Edits
	for i := 0; i < t.Len(); {
		path, next := t.Path(i)
		if isOurs(path) || i > 0 && slices.Contains(m.Create, statement) && t.Word(i-1) == "database" && edits.Empty() {
			edits.Set(t.Range(i, i+1), sqltext.QuoteName(into))
		} else if isSequenceCall(t, i) {
			if sequence := sequenceAt(t, i+2); isOurs(sequence) {
				edits.Set(t.Range(i+2, i+3), sqltext.QuoteString(pathIn(into, [2]string(sequence[1:]))))
			}
		}
		i = max(next, i+1)
	}
	return edits.Text(t.Range(0, t.Len()))
}

// hasWords reports whether SQL holds these words in a row, outside its strings and quoted names.
func hasWords(sql string, words ...string) bool {
	t, problem := sqltext.Tokenize(sql, sqltext.KWDB)
	for i := 0; problem == nil && i < t.Len(); i++ {
		if t.Words(i, words...) {
			return true
		}
	}
	return false
}

// inSchema is a script that runs a statement where the names that it leaves short are found.
func inSchema(databaseName, schemaName, statement string) string {
	script := []string{"USE " + sqltext.QuoteName(databaseName)}
	if schemaName != "public" {
		script = append(script, "SET search_path = "+sqltext.QuoteName(schemaName)+", public")
	}
	if hasWords(statement, "using", "hash") {
		script = append(script, "SET experimental_enable_hash_sharded_indexes = on")
	}
	return strings.Join(append(script, statement), "; ")
}

func createDatabase(name string, isTimeSeries bool) string {
	if isTimeSeries {
		return "CREATE TS DATABASE " + sqltext.QuoteName(name)
	}
	return "CREATE DATABASE " + sqltext.QuoteName(name)
}

func createSchema(databaseName, name string) string {
	return inSchema(databaseName, "public", "CREATE SCHEMA IF NOT EXISTS "+sqltext.QuoteName(name))
}
