package dryrun

import (
	"context"
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/catalog"
	"kwdb-mcp-server/hosts/native/database"
)

// tables is the catalog, read once however many statements a script has.
type tables struct {
	tenant    *database.Tenant
	catalog   *catalog.Catalog
	entries   []schema.Entry
	described map[schema.Entry]*schema.Table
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
		t.catalog, t.described = opened, map[schema.Entry]*schema.Table{}
	}
	return err
}

func (t *tables) resolve(ctx context.Context, path []string) (schema.Entry, bool, error) {
	err := t.load(ctx)
	entry, found := schema.Resolve(t.entries, path)
	return entry, found, err
}

func (t *tables) describe(ctx context.Context, entry schema.Entry) (_ *schema.Table, err error) {
	if t.described[entry] == nil {
		t.described[entry], err = t.catalog.Describe(ctx, entry)
	}
	return t.described[entry], err
}

// within lists the tables of a database or a schema, or the one table that path names.
func (t *tables) within(ctx context.Context, object string, path []string) ([]schema.Entry, error) {
	entry, found, err := t.resolve(ctx, path)
	if err != nil || object != "database" && object != "schema" {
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
