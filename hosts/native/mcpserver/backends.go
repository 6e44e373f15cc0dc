package mcpserver

import (
	"context"
	"errors"
	"time"

	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/admin"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

func (s *Server) tenant(ctx context.Context) (*database.Tenant, error) {
	return s.tenants.For(caller.From(ctx).DatabaseURI)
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
