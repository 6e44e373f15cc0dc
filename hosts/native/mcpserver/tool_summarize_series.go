package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/summary"
	"kwdb-mcp-server/hosts/native/internal/series"
)

var summarizeSeriesTool = tool{
	name: "summarize-series",
	description: "How much was used, which SQL gets wrong: a counter's increase across resets, a rate's integral (kW to kWh), " +
		"or hours in each state.",
	failure: "Summary error",
	action:  actionOf((*Server).summarizeSeries),
}

type summaryArguments struct {
	Table         string   `arg:"table,required" manual:"Bare or qualified"`
	Column        string   `arg:"column,required" manual:"The column to measure"`
	Measure       string   `arg:"measure,required" enum:"increase,integral,time_in_state" manual:"increase of a counter, integral of a rate, or time_in_state"`
	Every         string   `arg:"every" help:"One row each hour, day, week or month"`
	By            []string `arg:"by" help:"Tags to sum by; [] is the whole fleet. Default each device"`
	Since         string   `arg:"since" help:"A time, or a span such as 7d. Default 30d"`
	Until         string   `arg:"until" manual:"A time, or a span back from now. Default now"`
	Where         string   `arg:"where" help:"SQL condition" null:"refused"`
	TimeColumn    string   `arg:"time_column" manual:"The timestamp column of a relational table"`
	DeviceColumns []string `arg:"device_columns" manual:"The columns that name a device in a relational table"`
	Resume        string   `arg:"resume" manual:"From the last answer, to go on with the devices that are left"`
}

func (s *Server) summarizeSeries(ctx context.Context, c *call, args summaryArguments) (*mcp.CallToolResult, error) {
	request := scope.Request{Since: args.Since, Until: args.Until, Where: args.Where, TimeColumn: args.TimeColumn, DeviceColumns: args.DeviceColumns, Resume: args.Resume}
	source, err := s.openSeries(ctx, c, args.Table, request, summary.DefaultSpan)
	if err != nil {
		return nil, err
	}
	measure := summary.Measure(args.Measure)
	plan, err := summary.NewPlan(measure, args.Every, source.Start, source.End)
	if err != nil {
		return nil, err
	}
	column, err := scope.FindColumn(source.Table, "column", args.Column)
	if err == nil {
		err = measure.Check(column)
	}
	if err != nil {
		return nil, err
	}
	if args.By == nil {
		args.By = source.Devices
	}
	fleet, err := source.List(ctx, series.Request{
		Columns: []string{column.Name}, AsStates: measure == summary.TimeInState, Tags: args.By, Before: plan.Margin(), After: plan.Margin(), Neighbours: true,
	})
	if err != nil {
		return nil, err
	}
	answer := plan.NewAnswer(summary.Layout{
		Tags: fleet.TagColumns, State: result.Column{OID: column.ValueType().OID}, ByDevice: fleet.TellsDevicesApart(), Format: s.options.RowFormat, Budget: s.budget(),
	})
	progress, err := fleet.Read(ctx, answer.Add, answer.Filled)
	if err != nil {
		return nil, err
	}
	var notices []string
	source.Explain(func(sentence string) { notices = append(notices, sentence) }, summary.DefaultSpan)
	envelope, rows, err := answer.Envelope(progress, notices)
	c.rows.Store(int64(rows))
	return resultOrError(envelope, err)
}
