package mcpserver

import (
	"context"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

var checkHealthTool = tool{
	name:        "check-health",
	description: "Judge nodes, ranges, disk, CPU, latency, connections, failed jobs and long-running statements, with next steps.",
	failure:     "Health check failed",
	action:      actionOf((*Server).checkHealth),
}

type healthArguments struct {
	Last string `arg:"last" help:"Period, such as 2h; default 15m"`
}

// checkHealth reports a database or an admin API that is down as a finding, not as its own failure.
func (s *Server) checkHealth(ctx context.Context, _ *call, args healthArguments) (*mcp.CallToolResult, error) {
	plan, err := metrics.NewHealthPlan(args.Last, time.Now().UnixMilli())
	if err != nil {
		return nil, err
	}
	tenant, err := s.tenant(ctx)
	adminOnly := errors.Is(err, caller.ErrNoTenant) && s.admins.Named(caller.From(ctx).AdminURL)
	if err != nil && !adminOnly {
		return nil, err
	}
	evidence := diagnose.GatherHealth(ctx, plan, tenant, s.admin)
	return resultOrError(plan.Judge(evidence).Envelope(s.options.MaxResultBytes))
}
