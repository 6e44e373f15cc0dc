package mcpserver

import (
	"context"
	"strings"
	"time"

	"kwdb-mcp-server/core/forecast"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/hosts/native/internal/series"
)

func (s *Server) forecastTable(ctx context.Context, c *call, args forecastArguments, plan forecast.Plan) (answer forecastResult, err error) {
	source, end, err := s.forecastHistory(ctx, c, args, plan.History())
	if err != nil {
		return answer, err
	}
	columns, err := source.Measurements(forecast.Use, scope.OneName(args.Column))
	if err != nil {
		return answer, err
	}
	if args.By == nil {
		args.By = source.Devices
	}
	fleet, err := source.List(ctx, series.Request{Columns: columns, Tags: args.By, MaxPoints: forecast.MaxPoints})
	if err != nil {
		return answer, err
	}
	run := plan.Start(forecast.Input{TimeColumn: source.Time.Name, Columns: columns, Begin: source.Start, End: end, Zoned: source.From.Zoned,
		IsSummed: !fleet.TellsDevicesApart(), By: fleet.TagColumns, Members: fleet.All()})
	fleet.Prepare = run.Prepare
	progress, err := fleet.Read(ctx, run.Add, run.Filled)
	if err != nil {
		return answer, err
	}
	if answer.Report, err = run.Report(); err != nil {
		return answer, err
	}
	if source.WasFuture {
		answer.Note("until is where the history ends. It is in the future, so the forecast starts now.")
	}
	answer.DevicesBefore, answer.DevicesLeft, answer.Resume = progress.DevicesBefore, progress.DevicesLeft, progress.Resume
	answer.Note(progress.Notice())
	return answer, nil
}

// forecastHistory opens the window that ends at until, or else just after the last reading up to now.
func (s *Server) forecastHistory(ctx context.Context, c *call, args forecastArguments, span time.Duration) (source *series.Source, end time.Time, err error) {
	request := scope.Request{Until: args.Until, Where: args.Where, TimeColumn: args.TimeColumn, DeviceColumns: args.DeviceColumns, Resume: args.Resume}
	if source, err = s.openSeries(ctx, c, args.Table, request, span); err != nil {
		return nil, end, err
	}
	if strings.TrimSpace(args.Until) != "" {
		return source, source.End, nil
	}
	if strings.TrimSpace(args.Resume) == "" {
		if request.Until, err = source.LastTime(ctx); err != nil {
			return nil, end, err
		}
		if source, err = series.Open(ctx, source.Table, request, span, source.Location, source.Query); err != nil {
			return nil, end, err
		}
	}
	return source, source.End.Add(time.Nanosecond), nil
}
