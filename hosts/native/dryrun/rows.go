package dryrun

import (
	"context"
	"errors"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

func (s *Script) previewRows(ctx context.Context, change *preview.Change, e *preview.Effect, sampleBytes int) error {
	timeSeries, err := s.timeSeries(ctx, change)
	if err != nil {
		return err
	}
	plan := change.Plan(timeSeries)
	for _, warning := range plan.Warnings {
		e.Warn("%s", warning)
	}
	if plan.Obstacle != "" {
		return errors.New(plan.Obstacle)
	}
	if timeSeries != nil && change.HasFinerBound(timeSeries, s.params) {
		return errors.New("a time in its WHERE has more digits than the column keeps, and KWDB rounds it differently in a SELECT")
	}
	if e.AffectedRows = &plan.Known; plan.Count != "" {
		if e.AffectedRows, err = s.count(ctx, plan.Count); err != nil {
			return err
		}
	}
	if plan.Devices {
		e.Counts = "devices"
	}
	if timeSeries != nil && plan.Count == "" {
		s.countOverwrites(ctx, change, timeSeries, e)
	}
	if plan.Sample != "" && len(s.script.Statements) == 1 {
		e.Sample = s.sample(ctx, plan.Sample, sampleBytes)
	}
	return nil
}

// timeSeries is the change's table if that is a time-series table.
func (s *Script) timeSeries(ctx context.Context, change *preview.Change) (*schema.Table, error) {
	if change.Targets == nil {
		return nil, nil
	}
	entry, found, err := s.tables.resolve(ctx, change.Targets[0])
	switch {
	case err != nil:
		return nil, err
	case !found && !s.unsettled: // the database's own error comes with a hint
		if _, err := s.count(ctx, "SELECT count(*) FROM "+sqltext.QuotePath(change.Targets[0]...)+" WHERE false"); wouldFailToo(err) {
			return nil, err
		}
	case entry.Type == schema.TimeSeries:
		return s.tables.describe(ctx, entry)
	}
	return nil, nil
}

func (s *Script) countOverwrites(ctx context.Context, change *preview.Change, table *schema.Table, e *preview.Effect) {
	const uncounted = "A row for an existing device and timestamp would overwrite that reading; how many do cannot be counted: %v."
	overwrites, ok := change.Overwrites(table, s.params)
	if !ok {
		e.Warn(uncounted, "not every row gives its timestamp and primary tags")
		return
	}
	total := int64(0)
	for _, sql := range overwrites.Counts {
		n, err := s.count(ctx, sql)
		if err != nil {
			e.Warn(uncounted, err)
			return
		}
		total += *n
	}
	if e.OverwrittenRows = &total; total > 0 {
		e.Warn("It would overwrite %d existing readings, which have the same device and timestamp.", total)
	}
	if overwrites.Repeats > 0 {
		e.Warn("%d of its rows repeat the device and timestamp of another, and would overwrite it.", overwrites.Repeats)
	}
}
