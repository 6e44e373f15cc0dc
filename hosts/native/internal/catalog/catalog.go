// Package catalog asks KWDB and PostgreSQL what they hold. An answer is always
// current and always the asking tenant's own; a listing takes one statement however many tables there are.
package catalog

import (
	"context"
	"fmt"
	"strings"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// engine is where the two databases differ. Each of the statements gives the same columns on both.
type engine interface {
	// databasesSQL: name, engine, comment, encoding, owner, is current, is reachable.
	databasesSQL() string
	// tables lists the system's tables, or the rest.
	tables(ctx context.Context, tenant *database.Tenant, system bool) ([]schema.Entry, error)
	// columnSearchSQL, for a pattern $1: database, schema, table, column, comment.
	columnSearchSQL() string
	// triggers gives rows of: name, verb, is a rule, edits rows, body.
	triggers(b *batch, table string, _ release.Version) [][]string
	ties(*batch, schema.Entry) schema.Ties
	// privileges gives a row for each verb.
	privileges(*batch, schema.Entry) [][]string
	// define fills in the definition of the table that its Entry names.
	define(*batch, *schema.Table)
}

// Catalog is one tenant's catalog, for one call.
type Catalog struct {
	database.Engine
	*Lookup
}

// Open connects if the tenant's engine is not yet known.
func Open(ctx context.Context, tenant *database.Tenant) (*Catalog, error) {
	found, err := tenant.Engine(ctx)
	return &Catalog{found, NewLookup(tenant, found.Dialect)}, err
}

// NotFoundError says that nothing has a name, and what it may have meant.
type NotFoundError string

func (e NotFoundError) Error() string { return string(e) }

// Databases lists the databases, the current one first.
func (c *Catalog) Databases(ctx context.Context) ([]schema.Database, error) {
	rows, err := queryDecoded(ctx, c.Tenant, c.engine.databasesSQL())
	var databases []schema.Database
	for _, row := range rows {
		r := row.Values
		databases = append(databases, schema.Database{
			Name: r[0], Engine: r[1], Comment: r[2], Encoding: r[3], Owner: r[4], Current: r[5] == "true", Reachable: r[6] == "true",
		})
	}
	return databases, err
}

// Database finds a database by its name as typed.
func (c *Catalog) Database(ctx context.Context, name string) (schema.Database, error) {
	databases, err := c.Databases(ctx)
	if err != nil {
		return schema.Database{}, err
	}
	if found, ok := schema.FindDatabase(databases, name); ok {
		return found, nil
	}
	var names []string
	for _, d := range databases {
		names = append(names, d.Name)
	}
	const mostSuggestions, maxListBytes = 3, 600
	near := spelling.Nearest(name, names, mostSuggestions)
	known := "did you mean " + strings.Join(near, ", ") + "?"
	if len(near) == 0 {
		known = "the databases are " + result.Cut(strings.Join(names, ", "), maxListBytes)
	}
	return schema.Database{}, NotFoundError(fmt.Sprintf("database %.200q does not exist; %s", name, known))
}

// entryFrom reads a row of: database, schema, name, type, comment, is local, is forbidden.
func entryFrom(dialect sqltext.Dialect, r []string) schema.Entry {
	entry := schema.Entry{Dialect: dialect, Database: r[0], Schema: r[1], Name: r[2], Comment: r[4], Local: r[5] == "true", Forbidden: r[6] == "true"}
	entry.SetType(r[3])
	return entry
}

// SearchColumns finds the columns whose name or comment may hold a term.
func (c *Catalog) SearchColumns(ctx context.Context, terms schema.Terms) ([]schema.ColumnHit, error) {
	rows, err := queryDecoded(ctx, c.Tenant, c.engine.columnSearchSQL(), terms.Pattern())
	hits := make([]schema.ColumnHit, len(rows))
	for i, row := range rows {
		r := row.Values
		hits[i] = schema.ColumnHit{Database: r[0], Schema: r[1], Table: r[2], Name: r[3], Comment: r[4]}
	}
	return hits, err
}
