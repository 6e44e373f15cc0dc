package catalog

import (
	"context"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// AddStreams adds the streams that fill a table.
func (c *Catalog) AddStreams(ctx context.Context, table *schema.Table) error {
	isTable := table.Type == schema.TimeSeries || table.Type == schema.BaseTable
	if !isTable || table.Dialect != sqltext.KWDB || !c.Engine.Release().Has(release.Routines) {
		return nil
	}
	// KWDB joins the three names without quotes.
	rows, err := c.Tenant.Query(ctx, "SELECT name, query, options, status FROM "+sqltext.QuoteName(table.Database)+
		".kwdb_internal.kwdb_streams WHERE target_table_name = $1 ORDER BY name", table.Database+"."+table.Schema+"."+table.Name)
	for _, r := range rows.Values {
		table.AddStream(r[0], r[1], r[2], r[3])
	}
	return err
}
