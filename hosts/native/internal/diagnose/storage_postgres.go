package diagnose

import (
	"context"
	"strconv"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

// StorageOfPostgres reads the connection's database.
func StorageOfPostgres(ctx context.Context, cat *catalog.Catalog) (storage.Evidence, error) {
	e := storage.Evidence{Dialect: sqltext.PostgreSQL, Missing: []string{"Free space and growth: PostgreSQL does not give them through SQL."}}
	tables, forbidden, err := cat.StorageOfPostgres(ctx)
	if e.Tables = tables; err != nil {
		return e, err
	}
	if forbidden > 0 {
		e.Missing = append(e.Missing, "Tables that this user may not read: "+strconv.Itoa(forbidden)+".")
	}
	size, err := cat.Tenant.Query(ctx, "SELECT pg_database_size(current_database())")
	if err == nil {
		e.DatabaseBytes, err = strconv.ParseInt(size.Value(), 10, 64)
	}
	e.Missing = append(e.Missing, noteMissing("The database's size", err)...)
	e.Missing = append(e.Missing, readOldestRows(ctx, cat.Tenant, e.Tables)...)
	return e, nil
}
