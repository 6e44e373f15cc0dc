package write

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
)

func (s *script) previewRows(ctx context.Context, step *preview.Step, e *preview.Effect) error {
	found := s.lookUp(ctx, step.Target(step.Targets[0]))
	timeSeries, err := found.timeSeries, found.err
	if isFirst := step == &s.steps[0]; isFirst && !wouldFailToo(err) {
		err = cmp.Or(s.checkNames(ctx, step), err)
	}
	if err != nil { // the two kinds of table are counted differently
		return err
	}
	plan := step.Plan(timeSeries)
	e.Caution = plan.Caution
	if plan.Obstacle != "" {
		return errors.New(plan.Obstacle)
	}
	if timeSeries != nil && !step.IsInsert() && e.Forbidden != "" {
		return errors.New("the statement is refused")
	}
	e.AffectedRows = &plan.Known
	if plan.Count != "" {
		if e.AffectedRows, err = s.readCount(ctx, plan.Count); err != nil {
			return err
		}
	}
	if plan.Devices {
		e.Counts = "devices"
	}
	if timeSeries == nil {
		s.warnOfSideEffects(ctx, step, e)
	}
	if plan.Sample != "" && len(s.steps) == 1 {
		e.Sample = s.sample(ctx, plan.Sample)
	}
	return nil
}

// warnOfSideEffects says where the count is not all that would change.
func (s *script) warnOfSideEffects(ctx context.Context, step *preview.Step, e *preview.Effect) {
	entry, found, _ := s.tables.Resolve(ctx, step.Targets[0])
	if !found {
		return
	}
	if sideEffects := s.tables.SideEffects(ctx, entry, step.Verb); len(sideEffects) > 0 {
		e.Warn("Rows that are not counted may change too, through %s.", strings.Join(sideEffects, ", "))
	}
}

// checkNames gives the database's own error, which comes with a hint, for a table or column that does not exist.
func (s *script) checkNames(ctx context.Context, step *preview.Step) error {
	checks := step.NameChecks()
	if checks == nil && step.IsInsert() {
		checks = []string{"SELECT 1 FROM " + sqltext.QuotePath(step.Targets[0]...) + " LIMIT 0"}
	}
	for _, sql := range checks {
		if err := s.eachRow(ctx, sql, func([][]byte) error { return nil }); wouldFailToo(err) {
			return err
		}
	}
	return nil
}
