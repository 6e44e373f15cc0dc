// Package write gathers the facts about a write that only the database has. It runs SELECTs, and has
// no way to send a write.
package write

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

// Script is a write that is being looked at. It asks for each fact once.
type Script struct {
	tenant *database.Tenant
	script sqltext.Script
	steps  []preview.Step
	params [][]byte
	tables *catalog.Lookup
	// targets holds what is known of each table that is written to, by preview.Target's Key.
	targets map[[2]string]definition

	// assessed has an effect for each step, once Assess has run.
	assessed []preview.Effect
	queries  atomic.Int64
	// saving is nil unless PlanSaving was called.
	saving *saving
}

// New reads nothing yet.
func New(tenant *database.Tenant, script sqltext.Script, params [][]byte) *Script {
	connected, _ := tenant.Place()
	return &Script{tenant: tenant, script: script, steps: preview.Steps(script, connected), params: params,
		tables: catalog.NewLookup(tenant, script.Dialect), targets: map[[2]string]definition{}}
}

// Assess gives each statement's danger, and what it would overwrite in a time-series table. It counts
// nothing else. A fact that cannot be had makes the statement dangerous.
func (s *Script) Assess(ctx context.Context) []preview.Effect {
	if s.assessed != nil {
		return s.assessed
	}
	s.assessed = make([]preview.Effect, len(s.steps))
	for i := range s.steps {
		step := &s.steps[i]
		s.assessed[i] = step.Effect(func(path []string) bool { return s.lookUp(ctx, step.Target(path)).mayBeTimeSeries() })
		s.assessed[i].Forbidden = s.forbidden(ctx, step)
	}
	s.findOverlaps(ctx)
	if s.saving != nil {
		s.planSaving(ctx)
	}
	return s.assessed
}

func (s *Script) forbidden(ctx context.Context, step *preview.Step) string {
	if s.script.Dialect != sqltext.KWDB {
		return ""
	}
	if step.ManagesFunctions() && !s.isAdmin(ctx) {
		return "CREATE and DROP FUNCTION need a user with the admin role. KWDB itself checks no privilege " +
			"for them, and runs Lua with no sandbox. Nothing was run."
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
func (s *Script) unproved(ctx context.Context, step *preview.Step) string {
	writes, reason := step.Filtered(s.params)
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

func (s *Script) isAdmin(ctx context.Context) bool {
	access, err := diagnose.ReadAccess(ctx, s.tenant)
	return err == nil && access.Monitor // on KWDB, that is the admin role
}

// Danger says why a person should confirm the script, or is "". It also gives the statements at fault.
func (s *Script) Danger(ctx context.Context) (reason string, statements []sqltext.Statement) {
	for i, e := range s.Assess(ctx) {
		if e.Danger != "" {
			reason, statements = cmp.Or(reason, e.Danger), append(statements, s.script.Statements[i])
		}
	}
	return reason, statements
}

// Preview is Assess with counts, against the data as it is now. The sample gets sampleBytes.
func (s *Script) Preview(ctx context.Context, sampleBytes int) (preview.Report, error) {
	var effects []preview.Effect
	for i, e := range s.Assess(ctx) {
		step, text := &s.steps[i], s.script.Statements[i].Text
		if len(s.steps) > 1 {
			if step.IsNeutral() {
				continue
			}
			e.Statement = sqltext.MaskSecrets(text)
		}
		e.Warnings = slices.Clone(e.Warnings)
		if err := s.count(ctx, step, &e, sampleBytes); err != nil {
			if len(effects) == 0 && wouldFailToo(err) {
				return preview.Report{}, err
			}
			e.CannotCount(sqltext.MaskSecretsOf(text, err.Error()))
		}
		s.markSaving(i, &e) // again, for the warnings that came with the count
		effects = append(effects, e)
	}
	return preview.NewReport(effects), nil
}

func (s *Script) count(ctx context.Context, step *preview.Step, e *preview.Effect, sampleBytes int) error {
	switch {
	case step.RowsMayDiffer || s.readsThroughAView(ctx, step):
		return errors.New(preview.DependsOnEarlier)
	case step.IsRowChange() && step.Targets != nil:
		return s.previewRows(ctx, step, e, sampleBytes)
	case step.Obstacle() != "":
		return errors.New(step.Obstacle())
	}
	return s.previewLosses(ctx, step.Change, e)
}

// readsThroughAView reports a step that may see an earlier one's rows under another name.
func (s *Script) readsThroughAView(ctx context.Context, step *preview.Step) bool {
	return step.AfterRowChange && slices.ContainsFunc(step.Reads(), func(path []string) bool {
		entry, found, err := s.tables.Resolve(ctx, path)
		isTable := entry.Type == schema.BaseTable || entry.Type == schema.TimeSeries
		return err != nil || found && !isTable
	})
}

// wouldFailToo picks the errors that are about the statement or the connection, not about the preview.
func wouldFailToo(err error) bool {
	if refused, ok := database.Refusal(err); ok {
		return isMissing(err) || refused.Code == undefinedColumn
	}
	_, unreachable := errors.AsType[*database.ConnectError](err)
	return unreachable || errors.Is(err, context.Canceled)
}

const undefinedColumn, undefinedTable, undefinedDatabase = "42703", "42P01", "3D000"

func isMissing(err error) bool {
	refused, ok := database.Refusal(err)
	return ok && (refused.Code == undefinedTable || refused.Code == undefinedDatabase)
}
