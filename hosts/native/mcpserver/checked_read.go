package mcpserver

import (
	"context"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// checkedRead is the gate that every caller's SQL passes on its way to the read path.
func (s *Server) checkedRead(ctx context.Context, sql string) (*database.Tenant, sqltext.Read, error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, sqltext.Read{}, err
	}
	verdict, err := tenant.Classify(ctx, sql, sqltext.KindRead)
	if err != nil {
		return nil, sqltext.Read{}, err
	}
	read, ok := verdict.Read()
	if ok {
		return tenant, read, nil
	}
	next := ""
	if verdict.Kind == sqltext.KindWrite {
		next = " Use write-query."
		if s.MCP.GetTool(writeQueryName) == nil {
			next = " It needs write-query, which this read-only server does not offer."
		} else if who := caller.From(ctx); who.ReadOnly && !who.MayStepUp {
			next = " It needs write-query, which this read-only token does not allow."
		}
	}
	return nil, read, refusal(verdict.Reason + "." + next)
}
