package mcpserver

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"kwdb-mcp-server/core/forecast"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/hosts/native/internal/series"
)

func (s *Server) forecastTable(ctx context.Context, c *call, args forecastArguments, plan forecast.Plan) (answer forecastResult, err error) {
	source, end, err := s.forecastHistory(ctx, c, args, plan.History())
	if err != nil {
		return answer, err
	}
	columns, err := forecast.ColumnsOf(source.Scope, args.Column)
	if err != nil {
		return answer, err
	}
	fleet, err := source.List(ctx, series.Request{Columns: columns, Tags: args.By, MaxPoints: forecast.MaxPoints})
	if err != nil {
		return answer, err
	}
	input := forecast.Input{TimeColumn: source.Time.Name, Columns: columns, Begin: source.Start, End: end, Zoned: source.From.Zoned, Members: fleet.All()}
	if args.By != nil {
		input.GroupOf = groupNamer(fleet)
	}
	run := plan.Start(input)
	progress, err := fleet.Read(ctx, run.Add)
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
	choice := series.Choice{Resume: args.Resume, DefaultSpan: span,
		Request: scope.Request{Until: args.Until, Where: args.Where, TimeColumn: args.TimeColumn, DeviceColumns: args.DeviceColumns}}
	if source, err = s.openSeries(ctx, c, args.Table, choice); err != nil {
		return nil, end, err
	}
	if strings.TrimSpace(args.Until) != "" {
		return source, source.End, nil
	}
	if strings.TrimSpace(args.Resume) == "" {
		if choice.Until, err = source.LastTime(ctx); err != nil {
			return nil, end, err
		}
		if source, err = series.Open(ctx, source.Table, choice, source.Location, source.Query); err != nil {
			return nil, end, err
		}
	}
	return source, source.End.Add(time.Nanosecond), nil
}

// groupNamer names the sum that a device belongs to. It is nil if the tags tell all devices apart, so that nothing is summed.
func groupNamer(fleet *series.Fleet) func(*readings.Device) json.RawMessage {
	tags := result.UniqueNames(fleet.TagColumns)
	switch {
	case fleet.TellsDevicesApart():
		return nil
	case len(tags) == 0:
		return func(*readings.Device) json.RawMessage { return nil }
	}
	return func(d *readings.Device) json.RawMessage { return scope.Device(tags, fleet.TagColumns, d.Tags) }
}
