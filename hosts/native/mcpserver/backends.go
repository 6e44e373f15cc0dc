package mcpserver

import (
	"context"
	"errors"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/admin"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

func (s *Server) tenant(ctx context.Context) (*database.Tenant, error) {
	who := caller.From(ctx)
	if who.Stranger {
		return s.tenants.ForStranger(who.DatabaseURI)
	}
	return s.tenants.For(who.DatabaseURI)
}

func (s *Server) catalog(ctx context.Context) (*catalog.Catalog, error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	return catalog.Open(ctx, tenant)
}

// engineTimeout bounds a look at the database by a tool that can do without it.
const engineTimeout = 2 * time.Second

// admin is the caller's admin API. It works while SQL is down, and with no database if a URL is named.
func (s *Server) admin(ctx context.Context) (*admin.Client, error) {
	header := caller.From(ctx).AdminURL
	tenant, err := s.tenant(ctx)
	if s.admins.Named(header) && (err == nil || errors.Is(err, caller.ErrNoTenant)) {
		return s.admins.For(tenant, header)
	} else if err != nil {
		return nil, err
	}
	return diagnose.AdminOf(ctx, s.admins, tenant, header)
}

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
	err := tenant.Scan(ctx, sql, params, sink)
	if err != nil {
		c.sql = sql
	}
	return err
}
