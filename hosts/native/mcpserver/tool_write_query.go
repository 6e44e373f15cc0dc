package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/write"
)

const writeQueryName = "write-query"

var writeQueryTool = tool{
	name: writeQueryName,
	description: "Run DML, DDL, grants or administration: one statement, or a script that stops at its first failure. " +
		"Time-series writes cannot be rolled back.",
	failure: "Query error",
	writes:  true,
	action:  actionOf((*Server).writeQuery),
}

type writeArguments struct {
	SQL        string     `arg:"sql,required" help:"A statement, or several separated by ;"`
	Params     parameters `arg:"params" help:"Values for $1, $2… of a single statement"`
	DryRun     bool       `arg:"dry_run" help:"Only count and show what it would affect"`
	ExpectRows *int64     `arg:"expect_rows" help:"Refuse unless dry_run's count is this; -1: no check"`
	OnConflict string     `arg:"on_conflict" enum:"overwrite,refuse" help:"If a time-series row exists. overwrite, the default, asks first"`
	Database   string     `arg:"database" help:"Refuse unless the connection is to this one"`
}

// noRowCheck lets a client that fills every argument leave expect_rows out.
const noRowCheck = -1

// expectedRows is nil if the count is not to be checked.
func expectedRows(given *int64) (*int64, error) {
	if given != nil && *given < noRowCheck {
		return nil, errors.New(`the argument "expect_rows" must be a count of rows, or -1 for no check. Nothing was run`)
	}
	if given != nil && *given == noRowCheck {
		given = nil
	}
	return given, nil
}

// pendingWrite is a script that has passed the classifier and has not been sent.
type pendingWrite struct {
	server *Server
	call   *call
	args   writeArguments
	tenant *database.Tenant
	script sqltext.Script
	facts  *write.Script
}

// writeQuery flows one way: outline, facts from the database, decision, question, run. It sets its
// own timeouts, so that the time a person takes to answer is not the write's.
func (s *Server) writeQuery(ctx context.Context, c *call, args writeArguments) (_ *mcp.CallToolResult, err error) {
	if args.ExpectRows, err = expectedRows(args.ExpectRows); err != nil {
		return nil, err
	}
	connecting, cancel := s.withWriteTimeout(ctx)
	defer cancel()
	tenant, script, err := s.checkedScript(connecting, args)
	if err != nil {
		return nil, err
	}
	if err := checkDatabase(tenant, args.Database); err != nil {
		return nil, err
	}
	w := &pendingWrite{server: s, call: c, args: args, tenant: tenant, script: script}
	w.facts = w.newFacts()
	if args.DryRun {
		return w.dryRun(ctx)
	}
	onDanger, err := s.onDanger(ctx, c, tenant)
	if err != nil {
		return nil, err
	}
	return w.decide(ctx, onDanger)
}

func (w *pendingWrite) terms(onDanger preview.OnDanger) preview.Terms {
	return preview.Terms{OnDanger: onDanger, ExpectRows: w.args.ExpectRows, RefuseConflicts: w.args.OnConflict == "refuse"}
}

func (w *pendingWrite) decide(ctx context.Context, onDanger preview.OnDanger) (*mcp.CallToolResult, error) {
	gather := w.assess
	if w.args.ExpectRows != nil {
		gather = w.preview
	}
	report, err := gather(ctx)
	if err != nil {
		return nil, err
	}
	outcome, reason := preview.Decide(report, w.terms(onDanger))
	switch outcome {
	case preview.Run:
		return w.run(ctx, report)
	case preview.Ask:
		question, err := w.question(ctx)
		if err != nil {
			return nil, err
		}
		return w.server.ask(ctx, w.call, w.tenant, question, func() (*mcp.CallToolResult, error) {
			w.facts = w.newFacts() // the data may have changed while the person thought
			return w.decide(ctx, preview.AllowDanger)
		})
	}
	return nil, refusal(reason)
}

// checkDatabase keeps a write that names one database from running in another.
func checkDatabase(tenant *database.Tenant, named string) error {
	connected, _ := tenant.Place()
	if _, same := schema.FindDatabase([]schema.Database{{Name: connected}}, named); same || strings.TrimSpace(named) == "" {
		return nil
	}
	return refusal(fmt.Sprintf("database is %.100q, but this connection is to %q, and the argument does not change that. Nothing was run. "+
		"On KWDB, leave it out and name each table as database.table.", named, connected))
}

func (s *Server) checkedScript(ctx context.Context, args writeArguments) (*database.Tenant, sqltext.Script, error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, sqltext.Script{}, err
	}
	verdict, err := tenant.Classify(ctx, args.SQL, sqltext.KindWrite)
	if err != nil {
		return nil, sqltext.Script{}, err
	}
	script, ok := verdict.Script()
	switch {
	case verdict.Kind == sqltext.KindRead:
		err = refusal("this statement only reads. Use read-query.")
	case !ok:
		err = refusal(verdict.Reason + ".")
	case len(args.Params) > 0 && len(script.Statements) > 1:
		err = errors.New("params are for a single statement; send the script's statements one a call")
	}
	return tenant, script, err
}
