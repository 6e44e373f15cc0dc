package mcpserver

import (
	"context"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/plot"
)

var plotQueryTool = tool{
	name: "plot-query",
	description: "Draw a read of up to 1M rows as a PNG, with each series' min, max and mean. " +
		`x is the time or first column; numbers and BOOLs are series. Alias for units: AS "Load (kW)".`,
	failure: "Plot failed",
	draws:   true,
	action:  actionOf((*Server).plotQuery),
}

type plotArguments struct {
	SQL      string `arg:"sql,required" manual:"One read"`
	SeriesBy string `arg:"series_by" help:"Column that splits rows into series"`
	Kind     string `arg:"kind" enum:"line,bar" manual:"By default, from x"`
	Title    string `arg:"title" manual:"Shown above the chart" null:"told"`
}

type plotResult struct {
	plot.Summary
	drawing
}

func (s *Server) plotQuery(ctx context.Context, c *call, args plotArguments) (*mcp.CallToolResult, error) {
	tenant, read, err := s.checkedRead(ctx, args.SQL)
	if err != nil {
		return nil, err
	}
	builder := plot.NewBuilder(plot.Request{SeriesBy: strings.TrimSpace(args.SeriesBy), Title: args.Title, Kind: plot.Kind(args.Kind),
		Window: zoomOf(ctx), ForView: isForViewer(ctx) || showsApps(ctx)})
	if err := tenant.Read(ctx, read, nil, countingSink{builder, c}); err != nil {
		return nil, err
	}
	var zone *time.Location
	if builder.Zoned() {
		if zone, err = tenant.Zone(ctx); err != nil {
			return nil, err
		}
	}
	drawn, summary, err := builder.Finish(zone)
	if err != nil {
		return nil, err
	}
	return s.chartResult(ctx, c, drawn, func(d drawing, notice string) (*mcp.CallToolResult, error) {
		summary.Notice = joinNotices(summary.Notice, notice, read.Slip())
		return dataResult("plot_result", plotResult{summary, d})
	})
}
