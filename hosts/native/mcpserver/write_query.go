package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/database"
	"kwdb-mcp-server/hosts/native/dryrun"
)

const writeQueryName = "write-query"

var writeQueryTool = tool{
	name: writeQueryName,
	description: "Run DML, DDL, grants or administration: one statement, or a script that stops at its first failure. " +
		"Time-series writes cannot be rolled back.",
	failure: "Query error",
	writes:  true,
	action:  taking((*Server).writeQuery),
}

type writeArguments struct {
	SQL        string     `arg:"sql,required" help:"A statement, or several separated by ;"`
	Params     parameters `arg:"params" help:"Values for $1, $2… of a single statement"`
	DryRun     bool       `arg:"dry_run" help:"Only count and show what it would affect"`
	ExpectRows *int64     `arg:"expect_rows" help:"Refuse unless dry_run's count is this"`
}

// pendingWrite is a script that has passed the classifier and has not been sent.
type pendingWrite struct {
	server *Server
	call   *call
	args   writeArguments
	tenant *database.Tenant
	script sqltext.Script
	dry    *dryrun.Script
	report *preview.Report
	// asked says that this call waited for a person.
	asked bool
}

// writeQuery sets its own timeouts, so that the time a person takes to answer is not the write's.
func (s *Server) writeQuery(ctx context.Context, c *call, args writeArguments) (*mcp.CallToolResult, error) {
	c.sql = args.SQL
	connecting, cancel := s.withWriteTimeout(ctx)
	defer cancel()
	tenant, script, err := s.checkedScript(connecting, args)
	if err != nil {
		return nil, err
	}
	w := &pendingWrite{server: s, call: c, args: args, tenant: tenant, script: script, dry: dryrun.New(tenant, script, args.Params)}
	if args.DryRun {
		return w.dryRun(ctx)
	}
	if err := w.meetsExpectation(ctx); err != nil {
		return nil, err
	}
	if question, err := w.confirmed(ctx); question != nil || err != nil {
		return question, err
	}
	if w.asked { // the data may have changed while the person thought
		w.dry, w.report = dryrun.New(tenant, script, args.Params), nil
		if err := w.meetsExpectation(ctx); err != nil {
			return nil, err
		}
	}
	return w.run(ctx)
}

func (w *pendingWrite) run(ctx context.Context) (*mcp.CallToolResult, error) {
	ctx, cancel := w.server.withWriteTimeout(ctx)
	defer cancel()
	sink := &returnedRows{TableSink: w.server.newTableSink(""), kwdb: w.script.Dialect == sqltext.KWDB}
	w.call.beginWriting()
	written, err := w.tenant.Write(ctx, w.script, w.args.Params, sink)
	if err != nil {
		return nil, err
	}
	answer := result.Write{Query: sqltext.MaskSecrets(w.args.SQL), Rows: sink.Table, Notices: append(sink.notices(), written.Notices...)}
	for _, statement := range written.Statements {
		answer.AffectedRows += statement.AffectedRows
	}
	w.call.rows.Store(answer.AffectedRows)
	if expected := w.args.ExpectRows; expected != nil && *expected != answer.AffectedRows && w.report.WouldLose == nil {
		answer.Notices = append(answer.Notices, fmt.Sprintf("This is not the %d that the preview counted just before: the data changed, or a trigger or function took part.", *expected))
	}
	if len(written.Statements) > 1 {
		answer.Statements = written.Statements
	}
	return envelopeResult(result.WriteResult(answer)), nil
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

// returnedRows keeps the last result of a write, and what the caller should know about it.
type returnedRows struct {
	*database.TableSink
	kwdb         bool
	replaced     int
	roundedFloat bool
}

func (r *returnedRows) Begin(columns []result.Column) {
	if r.Table != nil && r.RowCount() > 0 {
		r.replaced++
	}
	r.roundedFloat = r.kwdb && slices.ContainsFunc(columns, func(c result.Column) bool { return result.NeedsBinary(c.OID) && !c.Binary })
	r.TableSink.Begin(columns)
}

func (r *returnedRows) notices() (notices []string) {
	if r.replaced > 0 {
		notices = append(notices, fmt.Sprintf("Only the last of %d results is shown.", r.replaced+1))
	}
	if r.roundedFloat {
		notices = append(notices, "KWDB rounds FLOAT4 to six decimals for this statement; read-query gives exact values.")
	}
	return notices
}
