package mcpserver

import (
	"context"
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/forecast"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/scope"
)

var forecastTool = tool{
	name:        "forecast",
	description: "Predict each device's next values, with a band; a counter by its increase. Give table or sql.",
	failure:     "Forecast error",
	draws:       true,
	action:      actionOf((*Server).forecast),
}

type forecastArguments struct {
	Table         string   `arg:"table" manual:"Bare or qualified"`
	SQL           string   `arg:"sql" help:"A read of time, device and values"`
	Horizon       string   `arg:"horizon,required" help:"How far ahead, such as 48h"`
	Column        string   `arg:"column" help:"To predict; default all"`
	Every         string   `arg:"every" help:"Step, such as 1h"`
	By            []string `arg:"by" help:"Tags to sum by; [] is the whole fleet"`
	Until         string   `arg:"until" help:"End of history"`
	Where         string   `arg:"where" help:"SQL condition" null:"refused"`
	TimeColumn    string   `arg:"time_column" manual:"The timestamp column of a relational table"`
	DeviceColumns []string `arg:"device_columns" manual:"The columns that name a device in a relational table"`
	Level         float64  `arg:"level" help:"Band %, default 80"`
	Chart         bool     `arg:"chart" manual:"Draw it"`
	Resume        string   `arg:"resume" manual:"From the last answer, to go on with the devices that are left"`
}

type forecastResult struct {
	*forecast.Report
	// These are set if a table's devices take several calls.
	DevicesBefore int    `json:"devices_before,omitempty"`
	DevicesLeft   int    `json:"devices_left,omitempty"`
	Resume        string `json:"resume,omitempty"`
	drawing
}

func (s *Server) forecast(ctx context.Context, c *call, args forecastArguments) (*mcp.CallToolResult, error) {
	hasTable, hasSQL := strings.TrimSpace(args.Table) != "", strings.TrimSpace(args.SQL) != ""
	if hasTable == hasSQL {
		return nil, errors.New("give either table or sql")
	}
	plan, err := forecast.NewPlan(forecast.Request{Horizon: args.Horizon, Every: args.Every, Level: args.Level, Chart: args.Chart, MaxBytes: s.options.MaxResultBytes})
	if err != nil {
		return nil, err
	}
	from := s.forecastTable
	if hasSQL {
		from = s.forecastQuery
	}
	answer, err := from(ctx, c, args, plan)
	if err != nil {
		return nil, err
	}
	c.rows.Store(int64(len(answer.Forecasts)))
	if answer.Chart == nil {
		return dataResult(forecast.ResultType, answer)
	}
	return s.chartResult(ctx, c, *answer.Chart, func(d drawing, notice string) (*mcp.CallToolResult, error) {
		answer.Note(notice)
		answer.drawing = d
		return dataResult(forecast.ResultType, answer)
	})
}

func (s *Server) forecastQuery(ctx context.Context, c *call, args forecastArguments, plan forecast.Plan) (answer forecastResult, err error) {
	if strings.TrimSpace(args.Until+args.Where+args.Resume) != "" {
		return answer, errors.New("until, where and resume go with table; with sql, all its rows are the history, so put conditions into its WHERE")
	}
	query := forecast.NewQuery(readings.Choice{TimeColumn: args.TimeColumn, Columns: scope.OneName(args.Column), DeviceColumns: args.DeviceColumns, By: args.By})
	zone, slip, err := s.readSeries(ctx, c, args.SQL, query)
	if err != nil {
		return answer, err
	}
	if answer.Report, err = query.Report(plan, zone, ctx.Err); err == nil {
		answer.Note(slip)
	}
	return answer, err
}
