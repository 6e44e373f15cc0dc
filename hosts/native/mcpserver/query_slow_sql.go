package mcpserver

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/slowsql"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/database"
	"kwdb-mcp-server/hosts/native/diagnostics"
)

var querySlowSQLTool = tool{
	name:        "query-slow-sql",
	description: "The slowest statements on the connected node in about the last hour, with mean latencies and counts.",
	failure:     "Slow SQL query failed",
	action:      taking((*Server).querySlowSQL),
}

type slowSQLArguments struct {
	Limit           int     `arg:"limit" help:"Default 10"`
	MinLatencyMS    float64 `arg:"min_latency_ms" help:"Least mean service latency"`
	SortBy          string  `arg:"sort_by" enum:"service_lat,run_lat,plan_lat,count,total_time" help:"Descending; default service_lat"`
	ExcludeInternal bool    `arg:"exclude_internal" help:"Leave out KWDB's own"`
}

func (s *Server) querySlowSQL(ctx context.Context, _ *call, args slowSQLArguments) (*mcp.CallToolResult, error) {
	sql, params, err := slowsql.Request(args).SQL(s.options.MaxRows)
	if err != nil {
		return nil, err
	}
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	if engine, err := tenant.Engine(ctx); err != nil {
		return nil, err
	} else if engine.Dialect == sqltext.PostgreSQL {
		return nil, diagnostics.ErrNeedsKWDB
	}
	rows, err := tenant.Query(ctx, sql, params...)
	if database.IsForbidden(err) {
		return nil, errors.New("only the admin role may read statement statistics (SQLSTATE 42501). " + diagnostics.GrantAdvice(tenant, sqltext.KWDB))
	} else if err != nil {
		return nil, err
	}
	statements, err := slowsql.Parse(rows.Values)
	if err != nil {
		return nil, err
	}
	envelope, err := slowsql.Envelope(statements, s.budget())
	if err != nil {
		return nil, err
	}
	return envelopeResult(envelope), nil
}
