package catalog

import (
	"context"
	"regexp"
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// NotRecreatable says why a dropped thing would not come back the same, in a clause such as "it is partitioned".
type NotRecreatable string

func (e NotRecreatable) Error() string { return string(e) }

// unprovedCheck keeps a column from being filled again: an UPDATE holds each row to every check, NOT VALID or not.
const unprovedCheck = "the table has a NOT VALID check, which may forbid an UPDATE of its rows"

// RecreateTable reads the SQL that makes a table again after DROP TABLE, with all else that the drop removes.
// The table comes from Stored. On KWDB its sequences come before it, and its views after it.
func (l *Lookup) RecreateTable(ctx context.Context, table *schema.Table, cascade bool) ([]schema.Recreation, error) {
	b := l.batch(ctx)
	if l.dialect == sqltext.KWDB {
		k := l.kwdbObjects(b)
		all := k.drop([]*kwdbObject{k.find(table.FullPath())}, cascade).recreations(true)
		return all, b.recreationError()
	}
	recreation := postgres{}.recreate(b, table, "", cascade)
	for _, c := range ownCounters(b, table) {
		recreation.Before = append(recreation.Before, c.set())
	}
	return []schema.Recreation{recreation}, b.recreationError()
}

// RecreateColumn reads the SQL that adds a column or tag again after it is dropped without CASCADE.
// It comes back as the last one, and NULL in every row unless it is generated.
func (l *Lookup) RecreateColumn(ctx context.Context, table *schema.Table, column string) (recreation schema.Recreation, err error) {
	found, exists := table.Column(column)
	switch {
	case !exists:
		return recreation, NotRecreatable("the table has no such column")
	case table.InKey(found) || found.Hidden:
		return recreation, NotRecreatable("it is part of the table's key")
	}
	b := l.batch(ctx)
	if l.dialect == sqltext.KWDB {
		recreation = l.kwdbObjects(b).column(table, found)
	} else {
		recreation = postgres{}.recreateColumn(b, table, found)
	}
	return recreation, b.recreationError()
}

// RecreateContents reads the SQL that makes a database or a schema of KWDB again, with all that it holds.
// path is the database, or the database and the schema. tables are those that hold rows.
func (l *Lookup) RecreateContents(ctx context.Context, path []string) (all []schema.Recreation, tables [][3]string, err error) {
	if l.dialect != sqltext.KWDB {
		return nil, nil, NotRecreatable("only KWDB's databases and schemas can be made again")
	}
	var padded [3]string
	copy(padded[:], path)
	b := l.batch(ctx)
	all, tables = l.kwdbObjects(b).contents(padded)
	return all, tables, b.recreationError()
}

// RestoreCounters reads the SQL that moves a PostgreSQL table's own sequences forward, and never back, to where
// they stand now. It undoes the RESTART IDENTITY of a TRUNCATE.
func (l *Lookup) RestoreCounters(ctx context.Context, table *schema.Table) (schema.Recreation, error) {
	b, recreation := l.batch(ctx), schema.Recreation{Path: table.FullPath()}
	if l.dialect == sqltext.PostgreSQL {
		for _, c := range ownCounters(b, table) {
			recreation.After = append(recreation.After, c.advance())
		}
	}
	return recreation, b.recreationError()
}

// AlreadyExists reports whether the database refused a statement only because its object exists.
func AlreadyExists(err error) bool {
	const duplicateDatabase, duplicateSchema, duplicateRelation, duplicateColumn, duplicateObject = "42P04", "42P06", "42P07", "42701", "42710"
	refusal, refused := database.Refusal(err)
	return refused && (slices.Contains([]string{duplicateDatabase, duplicateSchema, duplicateRelation, duplicateColumn, duplicateObject}, refusal.Code) ||
		kwdbDuplicate.MatchString(refusal.Code+" "+refusal.Message))
}

// kwdbDuplicate matches the code and message of the duplicates for which KWDB has no code of their own.
var kwdbDuplicate = regexp.MustCompile(`(?s)^(XXUUU duplicate (column|index) name: |42P17 trigger ".*" already exists on table )`)

func alterColumn(table *schema.Table, column schema.Column) string {
	return "ALTER TABLE " + table.Path() + " ALTER COLUMN " + sqltext.QuoteName(column.Name)
}

// refuse ends the batch, unless it has already failed.
func (b *batch) refuse(reason string) {
	if b.err == nil {
		b.err = NotRecreatable(reason)
	}
}

func (b *batch) recreationError() error {
	if b.hasGuess {
		b.refuse("some of its definition is not stored as UTF-8")
	}
	if database.IsForbidden(b.err) {
		return NotRecreatable("this user may not read all of its definition")
	}
	return b.err
}
