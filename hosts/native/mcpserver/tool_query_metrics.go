package mcpserver

import (
	"context"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/plot"
)

const metricsResultType = "metrics_inspection"

var queryMetricsTool = tool{
	name:        "query-metrics",
	description: "History of KWDB's own metrics: CPU, memory, disk, QPS, latency, ranges. kwdb://metrics lists them.",
	failure:     "Metrics query failed",
	draws:       true,
	action:      actionOf((*Server).queryMetrics),
}

type metricsArguments struct {
	Names    []string `arg:"metric_names,required" help:"Such as cr.node.sql.query.count"`
	StartMS  int64    `arg:"start_ms" help:"Unix ms"`
	EndMS    int64    `arg:"end_ms" manual:"Unix ms. Default now"`
	SampleMS int64    `arg:"sample_ms" manual:"Time between points"`
	Last     string   `arg:"last" help:"Period, such as 15m; default 1h" manual:"In place of start_ms, such as 15m; default 1h"`
	Rate     bool     `arg:"rate" help:"Counters as rates a second"`
	PerNode  bool     `arg:"per_node" manual:"A series for each node or store"`
	Detail   string   `arg:"detail" enum:"points,summary" help:"summary leaves the points out"`
	Chart    bool     `arg:"chart" manual:"Add a chart"`
}

type metricsResult struct {
	metrics.Report
	drawing
}

func (s *Server) queryMetrics(ctx context.Context, c *call, args metricsArguments) (*mcp.CallToolResult, error) {
	if window := zoomOf(ctx); window != nil { // a shorter window has shorter samples
		args.StartMS, args.EndMS, args.SampleMS, args.Last = int64(window.Low*1000), int64(window.High*1000), 0, ""
	}
	plan, err := metrics.NewPlan(metrics.Ask{
		Names:  args.Names,
		Window: metrics.Window{StartMS: args.StartMS, EndMS: args.EndMS, SampleMS: args.SampleMS},
		Last:   args.Last, Rate: args.Rate, SummaryOnly: args.Detail == "summary",
		NowMS: time.Now().UnixMilli(), MaxBytes: s.options.MaxResultBytes, MaxPoints: s.options.MaxRows,
	})
	if err != nil {
		return nil, err
	}
	client, err := s.admin(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := client.Query(ctx, plan.Window, plan.Queries)
	if err == nil && args.PerNode {
		if plan, err = plan.PerSource(reply); err == nil {
			reply, err = client.Query(ctx, plan.Window, plan.Queries)
		}
	}
	if err == nil {
		err = plan.FindExtremes(reply, func(w metrics.Window, queries []metrics.Query) ([]metrics.Series, error) {
			return client.Query(ctx, w, queries)
		})
	}
	if err != nil {
		return nil, err
	}
	report := plan.Report(reply)
	if !args.Chart {
		return dataResult(metricsResultType, report)
	}
	drawn, err := plot.OfMetrics(report, reply, s.chartZone(ctx))
	if err != nil {
		return nil, err
	}
	return s.chartResult(ctx, c, drawn, func(d drawing, notice string) (*mcp.CallToolResult, error) {
		report.Notice = joinNotices(report.Notice, notice)
		return dataResult(metricsResultType, metricsResult{report, d})
	})
}

// chartZone is the connection's zone, or UTC while there is no database to ask. The chart names it.
func (s *Server) chartZone(ctx context.Context) *time.Location {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	if tenant, err := s.tenant(ctx); err == nil {
		if zone, err := tenant.Zone(ctx); err == nil {
			return zone
		}
	}
	return time.UTC
}
