package mcpserver

import (
	"context"
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/anomaly"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/hosts/native/internal/series"
)

var findAnomaliesTool = tool{
	name: "find-anomalies",
	description: "Find devices at odds with their past or peers: spikes, dips, stuck or dead values, shifts, drift, counter resets. Worst first. " +
		"Give table or sql.",
	failure: "Anomaly search error",
	draws:   true,
	action:  actionOf((*Server).findAnomalies),
}

type anomalyArguments struct {
	Table         string   `arg:"table" manual:"Bare or qualified"`
	SQL           string   `arg:"sql" help:"A read of time, device and values"`
	Columns       []string `arg:"columns" help:"Default all numeric"`
	Since         string   `arg:"since" help:"A time, or a span such as 7d. Default 30d"`
	Until         string   `arg:"until" manual:"A time, or a span back from now. Default now"`
	Where         string   `arg:"where" help:"SQL condition" null:"refused"`
	TimeColumn    string   `arg:"time_column" manual:"The timestamp column of a relational table"`
	DeviceColumns []string `arg:"device_columns" manual:"The columns that name a device in a relational table"`
	Sensitivity   string   `arg:"sensitivity" enum:"low,normal,high" manual:"Default normal"`
	Limit         int      `arg:"limit" manual:"Default 20, at most 100"`
	Chart         bool     `arg:"chart" manual:"Draw the worst"`
	Resume        string   `arg:"resume" manual:"From the last answer, to go on with the devices that are left"`
}

type anomalyResult struct {
	*anomaly.Report
	drawing
}

func (s *Server) findAnomalies(ctx context.Context, c *call, args anomalyArguments) (*mcp.CallToolResult, error) {
	request := anomaly.Request{Columns: args.Columns, Sensitivity: args.Sensitivity, Limit: args.Limit, Chart: args.Chart,
		Request: scope.Request{Since: args.Since, Until: args.Until, Where: args.Where, TimeColumn: args.TimeColumn, DeviceColumns: args.DeviceColumns, Resume: args.Resume}}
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
	return s.chartResult(ctx, c, *report.Chart, func(d drawing, notice string) (*mcp.CallToolResult, error) {
		report.Note(notice)
		return dataResult(anomaly.ResultType, anomalyResult{report, d})
	})
}

func (s *Server) anomaliesInTable(ctx context.Context, c *call, name string, request anomaly.Request) (*anomaly.Report, error) {
	source, err := s.openSeries(ctx, c, name, request.Request, anomaly.DefaultSpan)
	if err != nil {
		return nil, err
	}
	columns, err := source.Measurements(anomaly.Use, request.Columns)
	if err != nil {
		return nil, err
	}
	fleet, err := source.List(ctx, series.Request{Columns: columns, Before: anomaly.History, MaxPoints: anomaly.MaxPoints})
	if err != nil {
		return nil, err
	}
	return anomaly.Table{
		Scope: source.Scope, Window: source.Window, Location: source.Location, Columns: columns, DeviceCount: len(fleet.All()), Bucket: fleet.Bucket,
		Filter: fleet.Filter,
		Read: func(visit func(*readings.Series) error) (readings.Progress, error) {
			return fleet.Read(ctx, visit, nil)
		},
		ReadOne: func(d *readings.Device) (*readings.Series, error) { return fleet.ReadOne(ctx, d) },
		Query:   func(sql string, sink result.Sink) error { return source.Query(ctx, sql, sink) },
	}.Search(request)
}

func (s *Server) anomaliesInQuery(ctx context.Context, c *call, sql string, request anomaly.Request) (*anomaly.Report, error) {
	query, err := anomaly.NewQuery(request)
	if err != nil {
		return nil, err
	}
	zone, slip, err := s.readSeries(ctx, c, sql, query)
	if err != nil {
		return nil, err
	}
	report, err := query.Report(zone)
	if err != nil {
		return nil, err
	}
	report.Note(slip)
	return report, nil
}
