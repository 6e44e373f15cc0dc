package catalog

import (
	"cmp"
	"context"
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Lookup goes from names to tables, for one call. It reads the listing and each definition once, however
// many statements need them.
//
// Find takes a name as a person types it, and Resolve one in a statement; Define gives the definition of what
// they found. Target is for the table that a statement writes to: it asks the database what the name means.
type Lookup struct {
	Tenant  *database.Tenant
	dialect sqltext.Dialect
	engine  engine

	listed     []schema.Entry
	defined    map[schema.Entry]*schema.Table
	triggers   map[string][]schema.Trigger
	ties       map[string]schema.Ties
	privileges map[string][]string
	functions  map[string][]Function
}

// NewLookup reads nothing yet.
func NewLookup(tenant *database.Tenant, dialect sqltext.Dialect) *Lookup {
	l := &Lookup{Tenant: tenant, dialect: dialect, engine: postgres{}, defined: map[schema.Entry]*schema.Table{},
		triggers: map[string][]schema.Trigger{}, ties: map[string]schema.Ties{}, privileges: map[string][]string{}, functions: map[string][]Function{}}
	if dialect == sqltext.KWDB {
		l.engine = kwdb{}
	}
	return l
}

// entries lists the system's tables, or the rest. Callers must not change the list.
func (l *Lookup) entries(ctx context.Context, system bool) ([]schema.Entry, error) {
	if l.listed != nil && !system {
		return l.listed, nil
	}
	entries, err := l.engine.tables(ctx, l.Tenant, system)
	slices.SortFunc(entries, func(a, b schema.Entry) int {
		return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
	if err == nil && !system {
		l.listed = entries
	}
	return entries, err
}

// Tables lists the tables, partitions and views that the user may use, in one database or, for "", in all.
func (l *Lookup) Tables(ctx context.Context, databaseName string) ([]schema.Entry, error) {
	entries, err := l.entries(ctx, databaseName == "system" && l.dialect == sqltext.KWDB)
	return inDatabase(permitted(entries), databaseName), err
}

func permitted(entries []schema.Entry) []schema.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e schema.Entry) bool { return e.Forbidden })
}

func inDatabase(entries []schema.Entry, name string) []schema.Entry {
	return slices.DeleteFunc(entries, func(e schema.Entry) bool { return name != "" && e.Database != name })
}

// Resolve finds the table or view that a name in a statement means.
func (l *Lookup) Resolve(ctx context.Context, path []string) (entry schema.Entry, found bool, err error) {
	entries, err := l.entries(ctx, false)
	entry, found = schema.Resolve(entries, path)
	return entry, found, err
}

// Within lists the tables of the "database" or "schema" that path names or, for another object, the table itself.
func (l *Lookup) Within(ctx context.Context, object string, path []string) ([]schema.Entry, error) {
	if object != "database" && object != "schema" {
		entry, found, err := l.Resolve(ctx, path)
		if !found {
			return nil, err
		}
		return []schema.Entry{entry}, nil
	}
	if object == "schema" && len(path) == 1 {
		current, err := l.Tenant.Query(ctx, "SELECT current_database()")
		if err != nil {
			return nil, err
		}
		path = []string{current.Value(), path[0]}
	}
	entries, err := l.Tables(ctx, "")
	return slices.DeleteFunc(entries, func(e schema.Entry) bool {
		return e.Type == schema.View || e.Database != path[0] || len(path) > 1 && e.Schema != path[1]
	}), err
}

// Define gives what tools work with: a table's columns, key, indexes and retention. A column whose type
// is a domain has the type beneath it. Callers share the table, and must not change it.
func (l *Lookup) Define(ctx context.Context, entry schema.Entry) (*schema.Table, error) {
	if l.defined[entry] == nil {
		table, b := &schema.Table{Entry: entry}, l.batch(ctx)
		if l.engine.define(b, table); b.err != nil {
			return nil, b.err
		}
		l.defined[entry] = table
	}
	return l.defined[entry], nil
}
