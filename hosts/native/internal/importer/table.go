package importer

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

// findTable describes the table of a typed name. It never guesses at a database or schema.
func findTable(ctx context.Context, c *catalog.Catalog, name string) (*schema.Table, error) {
	entry, sameNamed, err := c.Find(ctx, "", name)
	switch {
	case err != nil:
		return nil, err
	case !entry.Local && len(schema.SplitName(name)) == 1:
		return nil, catalog.NotFoundError(fmt.Sprintf("this connection has no table %.100q; to load into %s, name it in full", name, schema.NameList(append(sameNamed, entry))))
	case len(sameNamed) > 0 && !entry.Local:
		return nil, fmt.Errorf("%.100q could be any of %s; name one in full", name, schema.NameList(append(sameNamed, entry)))
	case strings.Contains(entry.Type, schema.View):
		return nil, fmt.Errorf("%s is a view; name a table", entry.SQLName())
	}
	return c.Define(ctx, entry)
}

// newEntry names a table that is yet to be made, and says whether its database holds time series.
func newEntry(ctx context.Context, c *catalog.Catalog, name string) (entry schema.Entry, timeSeries bool, err error) {
	if entry, err = schema.NewEntry(c.Dialect, name); err != nil {
		return entry, false, err
	}
	databases, err := c.Databases(ctx)
	if err != nil {
		return entry, false, err
	}
	home, named := schema.FindDatabase(databases, cmp.Or(entry.Database, entry.Schema))
	if !named || entry.Schema == "" {
		home = databases[0]
	}
	return entry, strings.HasPrefix(home.Engine, "TIME SERIES"), nil
}
