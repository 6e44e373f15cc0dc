package mcpserver

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// writeRequest is a tool's change, with the arguments that every tool which writes has.
type writeRequest struct {
	write.Change
	dryRun bool
	token  string
	terms  preview.Terms
}

// runWrite is how every tool changes the database: it lends package write what only the call has.
func (s *Server) runWrite(ctx context.Context, c *call, request writeRequest) (*mcp.CallToolResult, error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	terms := request.terms
	if terms.Asking = s.asking(ctx, c); !request.dryRun {
		if terms.Yes, err = s.givenYes(ctx, c, tenant, terms.Asking, request.token); err != nil {
			return nil, err
		}
	}
	envelope, err := write.Flow{
		Tenant: tenant, Undo: s.undo, Label: s.options.Label, DryRun: request.dryRun, Terms: terms,
		WithTimeout: s.withWriteTimeout, CountRows: c.rows.Store,
		Ask: func(ctx context.Context, q write.Question) error { return s.ask(ctx, c, tenant, terms.Asking, q) },
		BeginWriting: func(undoID string) {
			if c.undoID = undoID; undoID != "" { // now, so that a crash in the write does not take the id with it
				s.options.Logger.Info("saved for undo", "undo_id", undoID, "tool", c.tool.name, "database", tenant.Label)
			}
			c.beginWriting()
		},
	}.Run(ctx, request.Change)
	if open, ok := errors.AsType[openQuestion](err); ok {
		return open.result, nil
	}
	return resultOrError(envelope, err)
}
