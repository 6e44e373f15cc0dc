package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/plot"
	"kwdb-mcp-server/core/schema"
)

type chartAnswerArguments struct {
	Table    string   `arg:"table" manual:"The data of read-query, as JSON, with rows as arrays"`
	Metrics  string   `arg:"metrics" manual:"Or the data of query-metrics"`
	SQL      string   `arg:"sql" manual:"The read that gave the table. It is not run: the keys of its tables name the series"`
	X        string   `arg:"x"`
	SeriesBy []string `arg:"series_by"`
	From     float64  `arg:"from"`
	To       float64  `arg:"to"`
}

// chartAnswer runs no statement of the caller's, so the chart is of the very rows that the console shows.
func (s *Server) chartAnswer(ctx context.Context, _ *call, args chartAnswerArguments) (*mcp.CallToolResult, error) {
	window, err := windowBetween(args.From, args.To)
	if err != nil {
		return nil, err
	}
	var drawn plot.Chart
	var notice string
	if args.Metrics != "" {
		drawn, err = plot.OfMetricsAnswer([]byte(args.Metrics), s.chartZone(ctx))
	} else {
		drawn, notice, err = s.chartOfTable(ctx, args, window)
	}
	if err != nil {
		return nil, err
	}
	if window != nil {
		return zoomedResult(drawn, *window)
	}
	view := drawn.View()
	view.Notice = joinNotices(notice, view.Notice)
	return viewResult(view)
}

func (s *Server) chartOfTable(ctx context.Context, args chartAnswerArguments, window *plot.Range) (drawn plot.Chart, notice string, err error) {
	var table plot.Table
	if err := json.Unmarshal([]byte(args.Table), &table); err != nil {
		return drawn, "", fmt.Errorf(`the argument "table" cannot be read: %w`, err)
	}
	if len(args.SeriesBy) == 0 {
		args.SeriesBy = table.SeriesColumns(args.X, func() []string { return s.deviceColumnsOf(ctx, args.SQL) })
	}
	builder, err := plot.BuilderOfTable(table, plot.Request{X: args.X, Window: window, ForView: true}, args.SeriesBy...)
	if err != nil {
		return drawn, "", err
	}
	drawn, summary, err := builder.Finish(nil)
	if err == nil && builder.Zoned() {
		drawn.X.Zone = s.chartZone(ctx)
	}
	return drawn, summary.Notice, err
}

// deviceColumnsOf gives the primary tags of a read's tables, and their keys of several columns, such as a time and
// a meter. If they cannot be looked up it gives none, and the rows alone must tell.
func (s *Server) deviceColumnsOf(ctx context.Context, sql string) (names []string) {
	_, read, err := s.checkedRead(ctx, sql)
	if err != nil {
		return nil
	}
	cat, err := s.catalog(ctx)
	if err != nil {
		return nil
	}
	tokens, _, _ := read.Tokens()
	tables, _ := cat.Referenced(ctx, tokens)
	for _, table := range tables {
		if table.Type == schema.TimeSeries || len(table.PrimaryKey) > 1 {
			names = append(names, table.PrimaryKey...)
		}
	}
	return names
}
