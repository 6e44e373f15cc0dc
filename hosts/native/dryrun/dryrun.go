// Package dryrun runs the SELECTs behind a preview. It has no way to send a write.
package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/database"
)

// maxQueries bounds the SELECTs for one preview.
const maxQueries = 500

var errTooManyQueries = fmt.Errorf("it would take over %d queries; preview it in parts", maxQueries)

// Script is a write that is being looked at.
type Script struct {
	tenant *database.Tenant
	script sqltext.Script
	params [][]byte
	tables *tables

	queries int
	// changed is the last parts of the names of tables that earlier statements change; unsettled says
	// that one may have changed anything.
	changed   map[string]bool
	unsettled bool
}

// New reads nothing yet.
func New(tenant *database.Tenant, script sqltext.Script, params [][]byte) *Script {
	return &Script{tenant: tenant, script: script, params: params, tables: &tables{tenant: tenant}, changed: map[string]bool{}}
}

// Danger says why a person should confirm the script, or is "". It also gives the statements at fault.
func (s *Script) Danger(ctx context.Context) (reason string, statements []sqltext.Statement) {
	// Once the catalog has failed, or a name may mean another table, it is not asked again.
	unsure := false
	for i := range s.script.Statements {
		change := preview.Parse(&s.script.Statements[i])
		if danger := change.Danger(func(path []string) bool {
			if s.script.Dialect != sqltext.KWDB {
				return false
			}
			if unsure {
				return true
			}
			entry, found, err := s.tables.resolve(ctx, path)
			unsure = err != nil
			return unsure || entry.Type == schema.TimeSeries || !found && i > 0
		}); danger != "" {
			reason, statements = cmp.Or(reason, danger), append(statements, s.script.Statements[i])
		}
		unsure = unsure || change.RedirectsNames() || change.Verb == "alter"
	}
	return reason, statements
}

// Preview counts against the data as it is now. The sample gets sampleBytes.
func (s *Script) Preview(ctx context.Context, sampleBytes int) (preview.Report, error) {
	var effects []preview.Effect
	for i := range s.script.Statements {
		statement := &s.script.Statements[i]
		change := preview.Parse(statement)
		if change.IsNeutral() && len(s.script.Statements) > 1 {
			continue
		}
		e := preview.Effect{Statement: sqltext.MaskSecrets(statement.Text)}
		if err := s.previewOne(ctx, change, &e, sampleBytes); err != nil {
			if len(effects) == 0 && wouldFailToo(err) {
				return preview.Report{}, err
			}
			e.CannotCount(sqltext.MaskSecretsOf(statement.Text, err.Error()))
		}
		for _, path := range change.Targets {
			s.changed[path[len(path)-1]] = true
		}
		s.unsettled = s.unsettled || !change.IsRowChange() && change.Object != "table" || len(change.Nested()) > 0
		effects = append(effects, e)
	}
	return preview.NewReport(effects), nil
}

// wouldFailToo picks the errors that are about the statement or the connection, not about the preview.
func wouldFailToo(err error) bool {
	if refused, ok := database.Refusal(err); ok {
		return slices.Contains([]string{"42P01", "42703", "3D000"}, refused.Code)
	}
	_, unreachable := errors.AsType[*database.ConnectError](err)
	return unreachable || errors.Is(err, context.Canceled)
}

func (s *Script) previewOne(ctx context.Context, change *preview.Change, e *preview.Effect, sampleBytes int) error {
	if danger := change.Danger(func([]string) bool { return false }); danger != "" {
		e.Warn("%s", danger)
	}
	readsChanged := len(s.changed) > 0 && slices.ContainsFunc(change.Reads(), func(path []string) bool { return s.changed[path[len(path)-1]] })
	switch {
	case readsChanged || s.unsettled && change.Reads() != nil:
		return errors.New("an earlier statement of the script may change what a later one finds; preview them one a call")
	case change.IsRowChange():
		return s.previewRows(ctx, change, e, sampleBytes)
	case change.Object != "":
		return s.previewLosses(ctx, change, e)
	}
	return errors.New("no SELECT shows what this " + strings.ToUpper(change.Verb) + " does")
}

func (s *Script) read(ctx context.Context, sql string, limit int, sink database.Sink) error {
	if s.queries++; s.queries > maxQueries {
		return errTooManyQueries
	}
	read, params, err := preview.Bind(sql, s.script.Dialect, s.params)
	if err != nil {
		return err
	}
	return s.tenant.Read(ctx, read.Limit(limit).Read, params, sink)
}

func (s *Script) count(ctx context.Context, sql string) (*int64, error) {
	var rows database.Rows
	if err := s.read(ctx, sql, 0, &rows); err != nil {
		return nil, err
	}
	n, err := strconv.ParseInt(rows.Value(), 10, 64)
	return &n, err
}

// sample is nil where the rows are no valid SELECT, as with DEFAULT among the values.
func (s *Script) sample(ctx context.Context, sql string, maxBytes int) *result.Table {
	sink := &database.TableSink{Format: result.Objects, Budget: result.Budget{Rows: preview.SampleRows, Bytes: maxBytes}}
	if s.read(ctx, sql, preview.SampleRows, sink) != nil {
		return nil
	}
	return sink.Table
}
