package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/gaps"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
)

var findGapsTool = tool{
	name:        "find-gaps",
	description: "Find devices that stopped reporting, and gaps of over 1.5 intervals, worst first.",
	failure:     "Gap search error",
	action:      actionOf((*Server).findGaps),
}

type gapArguments struct {
	Table         string   `arg:"table,required" manual:"Bare or qualified"`
	Interval      string   `arg:"interval,required" help:"Time between readings, such as 15m"`
	Since         string   `arg:"since" help:"A time, or a span such as 7d"`
	Until         string   `arg:"until" manual:"A time, or a span back from now. Default now"`
	Where         string   `arg:"where" help:"SQL condition" null:"refused"`
	TimeColumn    string   `arg:"time_column" manual:"The timestamp column of a relational table"`
	DeviceColumns []string `arg:"device_columns" manual:"The columns that name a device in a relational table"`
}

func (s *Server) findGaps(ctx context.Context, c *call, args gapArguments) (*mcp.CallToolResult, error) {
	tenant, table, err := s.describedTable(ctx, args.Table)
	if err != nil {
		return nil, err
	}
	zone, err := tenant.Zone(ctx)
	if err != nil {
		return nil, err
	}
	request := scope.Request{Since: args.Since, Until: args.Until, Where: args.Where, TimeColumn: args.TimeColumn, DeviceColumns: args.DeviceColumns}
	report, err := gaps.Find(table, args.Interval, request, zone, func(sql string, sink result.Sink) error {
		return c.readGenerated(ctx, tenant, sql, nil, sink)
	}, s.budget())
	if err != nil {
		return nil, err
	}
	c.rows.Store(int64(len(report.Stopped) + len(report.Gaps)))
	return dataResult(gaps.ResultType, report)
}
