package mcpserver

import (
	"cmp"
	"context"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
)

// callerKey tells callers apart across connections: by their token, or else their address.
func callerKey(who caller.Caller) string { return cmp.Or(who.Name, who.Address) }

// admitted runs work, which may reach a database, if the caller's rate and the server's load allow it.
func admitted[T any](ctx context.Context, s *Server, work func(context.Context) (T, error)) (none T, _ error) {
	tenantID := ""
	if tenant, err := s.tenant(ctx); err == nil {
		tenantID = tenant.ID
	}
	if err := s.limits.Enter(callerKey(caller.From(ctx)), tenantID, time.Now()); err != nil {
		s.Telemetry.Overload()
		return none, refusal(err.Error())
	}
	defer s.limits.Leave(tenantID)
	return work(ctx)
}

// admittedCall is admitted for a tool's call.
func (s *Server) admittedCall(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	if c.tool.unlimited {
		return s.runTool(ctx, c)
	}
	return admitted(ctx, s, func(ctx context.Context) (*mcp.CallToolResult, error) { return s.runTool(ctx, c) })
}

// admittedRead is admitted, within --query-timeout.
func admittedRead[T any](ctx context.Context, s *Server, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := s.withQueryTimeout(ctx)
	defer cancel()
	return admitted(ctx, s, work)
}
