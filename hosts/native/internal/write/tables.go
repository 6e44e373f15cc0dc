package write

import (
	"context"
	"errors"
	"slices"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// tables is the catalog, read once however many statements a script has.
type tables struct {
	tenant      *database.Tenant
	catalog     *catalog.Catalog
	entries     []schema.Entry
	sideEffects map[tableAndVerb][]string
	// defined holds what is known of each table that is written to, by preview.Target's Key.
	defined map[[2]string]definition
}

type tableAndVerb struct {
	table schema.Entry
	verb  string
}

type definition struct {
	table *schema.Table
	err   error
}

func newTables(tenant *database.Tenant) *tables {
	return &tables{tenant: tenant, sideEffects: map[tableAndVerb][]string{}, defined: map[[2]string]definition{}}
}

var errUnknownName = errors.New("an earlier statement of the script may change which table its name means")

// lookup is the answer to whether a name means a time-series table. The zero value says that it does not.
type lookup struct {
	timeSeries *schema.Table
	err        error
}

// isUnknown reports a failure that leaves the question open. A table that does not exist is no such case.
func (l lookup) isUnknown() bool { return l.err != nil && !isMissing(l.err) }

func (l lookup) mayBeTimeSeries() bool { return l.timeSeries != nil || l.isUnknown() }

func (s *Script) lookUp(ctx context.Context, target preview.Target) lookup {
	if s.script.Dialect != sqltext.KWDB {
		return lookup{}
	}
	if target.Unknown {
		return lookup{err: errUnknownName}
	}
	found := definition{table: target.Made}
	if target.Made == nil {
		found = s.definition(ctx, target)
	} else if target.IfMissing {
		if existing := s.definition(ctx, target); !isMissing(existing.err) {
			found = existing
		}
	}
	if found.err != nil || found.table.Type != schema.TimeSeries {
		return lookup{err: found.err}
	}
	return lookup{timeSeries: found.table}
}

func (s *Script) definition(ctx context.Context, target preview.Target) definition {
	found, known := s.tables.defined[target.Key]
	if !known {
		if found.err = s.countQuery(); found.err == nil {
			found.table, found.err = catalog.Definition(ctx, s.tenant, target.Path)
		}
		s.tables.defined[target.Key] = found
	}
	return found
}

func (t *tables) load(ctx context.Context) error {
	if t.catalog != nil {
		return nil
	}
	opened, err := catalog.Open(ctx, t.tenant)
	if err != nil {
		return err
	}
	if t.entries, err = opened.Tables(ctx, ""); err == nil {
		t.catalog = opened
	}
	return err
}

func (t *tables) resolve(ctx context.Context, path []string) (schema.Entry, bool, error) {
	err := t.load(ctx)
	entry, found := schema.Resolve(t.entries, path)
	return entry, found, err
}

// sideEffectsOf names the triggers, rules and foreign keys by which the verb changes further rows, as far as the catalog tells.
func (t *tables) sideEffectsOf(ctx context.Context, entry schema.Entry, verb string) []string {
	key := tableAndVerb{entry, verb}
	if _, known := t.sideEffects[key]; !known {
		t.sideEffects[key], _ = t.catalog.Followers(ctx, entry, verb)
	}
	return t.sideEffects[key]
}

// tablesIn lists the tables of a database or a schema, or the one table that path names.
func (t *tables) tablesIn(ctx context.Context, object string, path []string) ([]schema.Entry, error) {
	entry, found, err := t.resolve(ctx, path)
	if isOneTable := object != "database" && object != "schema"; err != nil || isOneTable {
		if !found {
			return nil, err
		}
		return []schema.Entry{entry}, nil
	}
	if object == "schema" && len(path) == 1 {
		current, err := t.tenant.Query(ctx, "SELECT current_database()")
		if err != nil {
			return nil, err
		}
		path = []string{current.Value(), path[0]}
	}
	return slices.DeleteFunc(slices.Clone(t.entries), func(e schema.Entry) bool {
		return e.Type == schema.View || e.Database != path[0] || len(path) > 1 && e.Schema != path[1]
	}), nil
}
