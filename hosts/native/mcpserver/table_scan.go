package mcpserver

import (
	"context"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// describedTable finds a table by its name as typed.
func (s *Server) describedTable(ctx context.Context, name string) (*database.Tenant, *schema.Table, error) {
	cat, err := s.catalog(ctx)
	if err != nil {
		return nil, nil, err
	}
	entry, _, err := cat.Find(ctx, "", name)
	if err != nil {
		return nil, nil, err
	}
	table, err := cat.Define(ctx, entry)
	return cat.Tenant, table, err
}

// readGenerated runs SQL that a tool wrote around the caller's condition. If it fails, the hint is about that SQL.
func (c *call) readGenerated(ctx context.Context, tenant *database.Tenant, sql string, params parameters, sink result.Sink) error {
	read, err := tenant.Checked(ctx, sql)
	if err == nil {
		err = tenant.Read(ctx, read, params, sink)
	}
	if err != nil {
		c.sql = sql
	}
	return err
}
