package mcpserver

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// runWrite is how every tool changes the database: it lends package write what only the call has.
func (s *Server) runWrite(ctx context.Context, c *call, dryRun bool, terms preview.Terms, change write.Change) (*mcp.CallToolResult, error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	if terms.OnDanger = preview.AllowDanger; !dryRun {
		if terms.OnDanger, err = s.onDanger(ctx, c, tenant); err != nil {
			return nil, err
		}
	}
	envelope, err := write.Flow{
		Tenant: tenant, Undo: s.undo, Label: s.options.Label, DryRun: dryRun, Terms: terms,
		WithTimeout: s.withWriteTimeout, BeginWriting: c.beginWriting, CountRows: c.rows.Store,
		Ask: func(ctx context.Context, question string) error { return s.ask(ctx, c, tenant, question) },
	}.Run(ctx, change)
	if open, ok := errors.AsType[openQuestion](err); ok {
		return open.result, nil
	}
	return resultOrError(envelope, err)
}
