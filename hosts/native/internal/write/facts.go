package write

import (
	"context"
	"errors"
	"slices"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

// assess gives each statement's effect, with its danger and whether it may run at all. It counts nothing. A fact
// that cannot be had makes the statement dangerous.
func (s *script) assess(ctx context.Context) []preview.Effect {
	effects := make([]preview.Effect, len(s.steps))
	for i := range s.steps {
		step := &s.steps[i]
		effects[i] = step.Effect(func(path []string) bool { return s.lookUp(ctx, step.Target(path)).mayBeTimeSeries() })
		effects[i].Forbidden = s.forbidden(ctx, step)
	}
	return effects
}

func (s *script) forbidden(ctx context.Context, step *preview.Step) string {
	if s.Dialect != sqltext.KWDB {
		return ""
	}
	if step.ManagesFunctions() && !s.isAdmin(ctx) {
		return "CREATE and DROP FUNCTION need a user with the admin role. KWDB itself checks no privilege " +
			"for them, and before 3.2.2 runs Lua with no sandbox. Nothing was run."
	}
	for _, change := range append(step.Nested(), step.Change) {
		if !change.IsInsert() || change.Targets == nil {
			continue
		}
		found := s.lookUp(ctx, step.Target(change.Targets[0]))
		if !found.mayBeTimeSeries() {
			continue
		}
		if crash := change.Crash(found.timeSeries); crash != "" {
			return crash
		}
		if found.timeSeries == nil {
			continue
		}
		outputsOf := func(sql string) ([]string, error) { return s.outputsOf(ctx, sql) }
		if misplaced := step.Misplaced(change, found.timeSeries, outputsOf); misplaced != "" {
			return misplaced
		}
	}
	return s.unproved(ctx, step)
}

// unproved is why a DELETE or UPDATE in the step may change other readings than it names, or "".
func (s *script) unproved(ctx context.Context, step *preview.Step) string {
	writes, reason := step.Filtered(s.query.Params)
	for i := 0; i < len(writes) && reason == ""; i++ {
		switch found := s.lookUp(ctx, writes[i].Target); {
		case found.isUnknown():
			reason = writes[i].Unchecked(found.err)
		case found.timeSeries != nil:
			zone, err := s.tenant.Zone(ctx)
			if err != nil {
				return writes[i].Unchecked(err)
			}
			engine, _ := s.tenant.Engine(ctx) // known, as the script has been classified
			reason = writes[i].Unproved(found.timeSeries, zone, engine.Release())
		}
	}
	return reason
}

func (s *script) isAdmin(ctx context.Context) bool {
	access, err := diagnose.ReadAccess(ctx, s.tenant)
	return err == nil && access.Monitor // on KWDB, that is the admin role
}

// countAll adds the counts to the steps' effects, against the data as it is now.
func (s *script) countAll(ctx context.Context, assessed []preview.Effect) (effects []preview.Effect, _ error) {
	ctx, cancel := s.query.WithQueryTimeout(ctx)
	defer cancel()
	for i, e := range assessed {
		step, text := &s.steps[i], s.Statements[i].Text
		if len(s.steps) > 1 {
			if step.IsNeutral() {
				continue
			}
			e.Statement = sqltext.MaskSecrets(text)
		}
		e.Warnings = slices.Clone(e.Warnings)
		if err := s.count(ctx, step, &e); err != nil {
			if len(effects) == 0 && wouldFailToo(err) {
				return nil, err
			}
			e.CannotCount(sqltext.MaskSecretsOf(text, err.Error()))
		}
		effects = append(effects, e)
	}
	return effects, nil
}

func (s *script) count(ctx context.Context, step *preview.Step, e *preview.Effect) error {
	switch {
	case step.RowsMayDiffer || s.readsThroughAView(ctx, step):
		return errDependsOnEarlier
	case step.IsRowChange() && step.Targets != nil:
		return s.previewRows(ctx, step, e)
	case step.Obstacle() != "":
		return errors.New(step.Obstacle())
	}
	return s.previewLosses(ctx, step.Change, e)
}

var errDependsOnEarlier = errors.New(preview.DependsOnEarlier)

// readsThroughAView reports a step that may see an earlier one's rows under another name.
func (s *script) readsThroughAView(ctx context.Context, step *preview.Step) bool {
	return step.AfterRowChange && slices.ContainsFunc(step.Reads(), func(path []string) bool {
		entry, found, err := s.tables.Resolve(ctx, path)
		isTable := entry.Type == schema.BaseTable || entry.Type == schema.TimeSeries
		return err != nil || found && !isTable
	})
}

// wouldFailToo picks the errors that are about the statement or the connection, not about the preview.
func wouldFailToo(err error) bool {
	if refused, ok := database.Refusal(err); ok {
		return database.IsMissing(err) || refused.Code == undefinedColumn
	}
	_, unreachable := errors.AsType[*database.ConnectError](err)
	return unreachable || errors.Is(err, context.Canceled)
}

const undefinedColumn = "42703"

const relationalSourceSetting = "sql.ts_insert_select_limit.enabled"

// checkSource fails as KWDB would on an INSERT into a time-series table that reads only relational ones. A user
// who may not read the setting for that is warned.
func (s *script) checkSource(ctx context.Context, step *preview.Step, e *preview.Effect) error {
	if !step.IsInsert() || step.Targets == nil || s.lookUp(ctx, step.Target(step.Targets[0])).timeSeries == nil {
		return nil
	}
	readsTables := false
	for _, path := range step.Reads() {
		switch found := s.definition(ctx, step.Target(path)); {
		case database.IsMissing(found.err): // a CTE
		case found.err != nil || found.table.Type != schema.BaseTable:
			return nil //nolint:nilerr // it may be a time-series table, so the write is left to KWDB
		default:
			readsTables = true
		}
	}
	if !readsTables || slices.ContainsFunc(s.steps, func(other preview.Step) bool { return other.Has("cluster") }) {
		return nil
	}
	const problem = "KWDB fills a time-series table from relational tables alone only if an admin has set the cluster setting " + relationalSourceSetting +
		" to true. Otherwise write the rows to a file with export-query, and load that with import-file"
	switch setting, err := s.tenant.Query(ctx, "SHOW CLUSTER SETTING "+relationalSourceSetting); {
	case err != nil:
		e.Warn("%s.", problem)
	case setting.Value() != "true":
		return errors.New(problem + ". Nothing was run")
	}
	return nil
}
