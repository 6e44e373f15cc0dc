package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/admission"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Query is the Change of write-query: a caller's statement or script.
type Query struct {
	SQL    string
	Params [][]byte
	// Database, unless it is blank, must be the connection's.
	Database string
	// MaskedSQL and MaskedParams are as a result or a question may show them.
	MaskedSQL, MaskedParams func() string
	// NoEcho leaves the SQL out of the answer.
	NoEcho bool
	// Returned takes the rows that the write returns. Its budget is that of the whole answer.
	Returned *result.TableSink
	// WithQueryTimeout bounds the SELECTs that gather the facts.
	WithQueryTimeout func(context.Context) (context.Context, context.CancelFunc)
}

// script is a Query that has passed the classifier. It asks the database for each fact once.
type script struct {
	sqltext.Script
	query  Query
	tenant *database.Tenant
	steps  []preview.Step
	tables *catalog.Lookup
	// targets holds what is known of each table that is written to, by preview.Target's Key.
	targets map[[2]string]definition
	queries atomic.Int64
	// reworded has the statements that are sent in other words, by their index. The steps are those of these words.
	reworded map[int]*sqltext.Statement
	deletes  []boundedDelete
}

// Examine implements Change.
func (q Query) Examine(ctx context.Context, f *Flow) (Facts, error) {
	s, err := q.classify(ctx, f.Tenant)
	if err != nil {
		return Facts{}, err
	}
	limited, cancel := q.WithQueryTimeout(ctx)
	defer cancel()
	effects := s.assess(limited)
	facts := Facts{Effects: effects, Count: s.countAll, Pending: pendingScript{s, effects, f.CountRows, f.Terms.ExpectRows}}
	for i := range s.steps {
		if err := s.checkSource(limited, &s.steps[i], &effects[i]); err != nil {
			return facts, err
		}
	}
	batches := s.findOverlaps(limited, effects)
	if isForbidden := slices.ContainsFunc(effects, func(e preview.Effect) bool { return e.Forbidden != "" }); isForbidden || !f.weighsLosses() {
		return facts, context.Cause(ctx)
	}
	if err := s.pinClock(limited); err != nil {
		return facts, err
	}
	if !f.DryRun {
		if facts.LatestReading, err = s.boundDeletes(ctx, cmp.Or(f.Terms.Yes, new(preview.Yes)).Until); err != nil {
			return facts, err
		}
	}
	if facts.Saving = s.planSaving(ctx, f.Undo == nil, effects, batches); !facts.Saving.isEmpty() {
		facts.Statement = q.MaskedSQL()
	}
	return facts, context.Cause(ctx)
}

func (q Query) classify(ctx context.Context, tenant *database.Tenant) (*script, error) {
	verdict, err := tenant.Classify(ctx, q.SQL, sqltext.KindWrite)
	if err != nil {
		return nil, err
	}
	checked, ok := verdict.Script()
	connected, _ := tenant.Place()
	_, isConnected := schema.FindDatabase([]schema.Database{{Name: connected}}, q.Database)
	switch {
	case verdict.Kind == sqltext.KindRead:
		return nil, admission.Refusal("this statement only reads. Use read-query.")
	case !ok:
		return nil, admission.Refusal(verdict.Reason + ".")
	case len(q.Params) > 0 && len(checked.Statements) > 1:
		return nil, errors.New("params are for a single statement; send the script's statements one a call")
	case !isConnected && strings.TrimSpace(q.Database) != "":
		return nil, admission.Refusal(fmt.Sprintf("database is %.100q, but this connection is to %q, and the argument does not change that. Nothing was run. "+
			"On KWDB, leave it out and name each table as database.table.", q.Database, connected))
	}
	return &script{Script: checked, query: q, tenant: tenant, steps: preview.Steps(checked, connected),
		tables: catalog.NewLookup(tenant, checked.Dialect), targets: map[[2]string]definition{}, reworded: map[int]*sqltext.Statement{}}, nil
}

// The SQL and the parameters in a question are cut to these sizes.
const maxShownBytes, maxShownParamsBytes = 2000, 500

// pendingScript is a script with the effect of each statement.
type pendingScript struct {
	*script
	effects    []preview.Effect
	countRows  func(int64)
	expectRows *int64
}

func (pendingScript) Close() {}

func (p pendingScript) Preview(report preview.Report, refused error) ([]byte, error) {
	if refused != nil { // first and whole, since it may hold the statements to send instead
		report.Warnings = slices.Insert(report.Warnings, 0, "The write would be "+refused.Error())
	}
	if slip := p.typingSlip(); slip != "" {
		report.Warn("%s", slip)
	}
	echo := ""
	if !p.query.NoEcho {
		echo = p.query.MaskedSQL()
	}
	return report.Envelope(echo, p.query.Returned.Budget.Bytes)
}

func (s *script) typingSlip() string {
	tokens, _, _ := s.Statements[0].Tokens()
	return tokens.Slip()
}

// Question is the preview in words, and the statements that it is about.
func (p pendingScript) Question(report preview.Report) string {
	var dangerous []sqltext.Statement
	for i := range p.effects {
		if p.effects[i].WhyConfirm() != "" || p.effects[i].IsUnsaved() {
			dangerous = append(dangerous, p.Statements[i])
		}
	}
	shown := statementList(p.Statements)
	if others := len(p.Statements) - len(dangerous); len(shown) > maxShownBytes && others > 0 {
		shown = fmt.Sprintf("Among %d other statements:\n%s", others, statementList(dangerous))
	}
	shown = result.Cut(shown, maxShownBytes)
	if len(p.query.Params) > 0 {
		shown += "with the parameters " + result.Cut(p.query.MaskedParams(), maxShownParamsBytes)
	}
	return report.Summary() + "\n\n" + shown
}

// statementList leaves comments out, so that none can pose as the server's words. Each statement is cut, so
// that a long one does not push the next out of sight.
func statementList(statements []sqltext.Statement) (text string) {
	const leastShare = 200
	share := max(maxShownBytes/len(statements)-len(";\n"), leastShare)
	for i := 0; i < len(statements) && len(text) <= maxShownBytes; i++ {
		text += result.Cut(sqltext.MaskSecrets(statements[i].Bare()), share) + ";\n"
	}
	return text
}
