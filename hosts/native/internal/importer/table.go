package importer

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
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

// newEntry names a table that can be made, and says whether its database holds time series.
func (im *Import) newEntry(ctx context.Context, c *catalog.Catalog) (entry schema.Entry, timeSeries bool, err error) {
	if entry, err = schema.NewEntry(c.Dialect, im.TableName); err != nil {
		return entry, false, err
	}
	databases, err := c.Databases(ctx)
	if err != nil {
		return entry, false, err
	}
	home, isNamed := schema.FindDatabase(databases, cmp.Or(entry.Database, entry.Schema))
	switch {
	case entry.Schema == "":
		home = databases[0]
	case !isNamed && entry.Database != "":
		_, err = c.Database(ctx, entry.Database)
	case !isNamed || c.Dialect == sqltext.PostgreSQL:
		home, err = databases[0], im.checkSchema(ctx, entry.Schema)
	}
	return entry, strings.HasPrefix(home.Engine, "TIME SERIES"), err
}

func (im *Import) checkSchema(ctx context.Context, name string) error {
	found, err := im.tenant.Query(ctx, "SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = $1", name)
	if err == nil && len(found.Values) == 0 {
		return fmt.Errorf("no table can be proposed in %.100q, which does not exist here; create it first, or give table another name", name)
	}
	return err
}
