package mcpserver

import (
	"context"
	"errors"
	"math"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/slowsql"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

var querySlowSQLTool = tool{
	name:        "query-slow-sql",
	description: "The slowest statements on all nodes in about the last hour, with mean latencies and counts.",
	failure:     "Slow SQL query failed",
	action:      actionOf((*Server).querySlowSQL),
}

type slowSQLArguments struct {
	Limit           int     `arg:"limit" manual:"Default 10"`
	MinLatencyMS    float64 `arg:"min_latency_ms" manual:"Least mean service latency"`
	SortBy          string  `arg:"sort_by" enum:"service_lat,run_lat,plan_lat,count,total_time" help:"Default service_lat" manual:"Descending; default service_lat"`
	ExcludeInternal bool    `arg:"exclude_internal" manual:"Leave out KWDB's own"`
	Database        string  `arg:"database" manual:"Only statements from connections to this database"`
	Search          string  `arg:"search" manual:"Text in the statement" null:"told"`
}

func (s *Server) querySlowSQL(ctx context.Context, _ *call, args slowSQLArguments) (*mcp.CallToolResult, error) {
	request := slowsql.Request(args)
	if err := request.Check(); err != nil {
		return nil, err
	}
	cat, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	} else if cat.Dialect == sqltext.PostgreSQL {
		return nil, diagnose.ErrNeedsKWDB
	}
	session, err := diagnose.ReadSession(ctx, cat.Tenant)
	if err != nil {
		return nil, err
	} else if !session.IsAdmin {
		// An insecure node's admin API would tell anyone.
		return nil, errors.New("only the admin role may read statement statistics (SQLSTATE 42501). " + diagnose.GrantAdvice(cat.Tenant, sqltext.KWDB))
	}
	scope, err := scopeOf(ctx, cat, request.Database)
	if err != nil {
		return nil, err
	}
	request.Database = scope.Name
	byNode, coverage := s.clusterAPI(ctx, session).Statements(ctx)
	if _, isRead := byNode[session.Node]; !isRead {
		if byNode[session.Node], err = s.localStatements(ctx, cat.Tenant, request, len(byNode) > 0); err != nil {
			return nil, err
		}
		coverage.Add(session.Node)
	}
	return resultOrError(coverage.Envelope(request.Rank(byNode), s.budget()))
}

// localStatements asks the connected node by SQL. It leaves the choice to the database, unless Rank needs them all.
func (s *Server) localStatements(ctx context.Context, tenant *database.Tenant, request slowsql.Request, willMerge bool) ([]slowsql.Statement, error) {
	maxRows := s.options.MaxRows
	if willMerge || request.Search != "" {
		request.MinLatencyMS, request.Limit, maxRows = 0, math.MaxInt32, math.MaxInt32
	}
	sql, params, err := request.SQL(maxRows)
	if err != nil {
		return nil, err
	}
	rows, err := tenant.Query(ctx, sql, params...)
	if err != nil {
		return nil, err
	}
	return slowsql.Parse(rows.Values)
}
