package mcpserver

import (
	"context"
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/anomaly"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/chart"
)

var findAnomaliesTool = tool{
	name: "find-anomalies",
	description: "Find devices that behave oddly: spikes, dips, stuck values, level shifts, drift, changed patterns, counter resets. " +
		"Worst first; needs no tuning. Give table or sql.",
	failure: "Anomaly search error",
	draws:   true,
	action:  actionOf((*Server).findAnomalies),
}

type anomalyArguments struct {
	Table         string   `arg:"table" help:"Bare or qualified"`
	SQL           string   `arg:"sql" help:"A read of time, device and values"`
	Columns       []string `arg:"columns" help:"Default all numeric"`
	Since         string   `arg:"since" help:"A time, or a span. Default 30d"`
	Until         string   `arg:"until" help:"Default now"`
	Where         string   `arg:"where" help:"SQL condition"`
	TimeColumn    string   `arg:"time_column" help:"The timestamp column of a relational table"`
	DeviceColumns []string `arg:"device_columns" help:"The columns that name a device in a relational table"`
	Sensitivity   string   `arg:"sensitivity" enum:"low,normal,high" help:"Default normal"`
	Limit         int      `arg:"limit" help:"Default 20, at most 100"`
	Chart         bool     `arg:"chart" help:"Draw the worst"`
}

type anomalyResult struct {
	*anomaly.Report
	Keys []chart.Key `json:"keys,omitempty"`
}

func (s *Server) findAnomalies(ctx context.Context, c *call, args anomalyArguments) (*mcp.CallToolResult, error) {
	request := anomaly.Request{Since: args.Since, Until: args.Until, Where: args.Where, TimeColumn: args.TimeColumn, Columns: args.Columns,
		DeviceColumns: args.DeviceColumns, Sensitivity: args.Sensitivity, Limit: args.Limit, Chart: args.Chart}
	hasTable, hasSQL := strings.TrimSpace(args.Table) != "", strings.TrimSpace(args.SQL) != ""
	if hasTable == hasSQL {
		return nil, errors.New("give either table or sql")
	}
	find, source := s.anomaliesInTable, args.Table
	if hasSQL {
		find, source = s.anomaliesInQuery, args.SQL
	}
	report, err := find(ctx, c, source, request)
	if err != nil {
		return nil, err
	}
	c.rows.Store(int64(len(report.Anomalies)))
	if report.Chart == nil {
		return dataResult(anomaly.ResultType, report)
	}
	return s.chartResult(ctx, c, *report.Chart, func(picture chart.Picture) (*mcp.CallToolResult, error) {
		report.Note(picture.Notice())
		return dataResult(anomaly.ResultType, anomalyResult{report, picture.Keys})
	})
}

func (s *Server) anomaliesInTable(ctx context.Context, c *call, name string, request anomaly.Request) (*anomaly.Report, error) {
	tenant, table, err := s.describedTable(ctx, name)
	if err != nil {
		return nil, err
	}
	zone, err := tenant.Zone(ctx)
	if err != nil {
		return nil, err
	}
	return anomaly.InTable(table, request, zone, func(sql string, params [][]byte, sink result.Sink) error {
		return c.readGenerated(ctx, tenant, sql, params, countingSink{sink, c})
	})
}

func (s *Server) anomaliesInQuery(ctx context.Context, c *call, sql string, request anomaly.Request) (*anomaly.Report, error) {
	query, err := anomaly.NewQuery(request)
	if err != nil {
		return nil, err
	}
	tenant, read, err := s.checkedRead(ctx, sql)
	if err != nil {
		return nil, err
	}
	if err := tenant.Read(ctx, read, nil, countingSink{query, c}); err != nil {
		return nil, err
	}
	zone, err := tenant.Zone(ctx)
	if err != nil {
		return nil, err
	}
	report, err := query.Report(zone)
	if err != nil {
		return nil, err
	}
	report.Note(read.Slip())
	return report, nil
}
