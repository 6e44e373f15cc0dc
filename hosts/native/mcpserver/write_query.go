package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/database"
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
	SQL    string     `arg:"sql,required" help:"A statement, or several separated by ;"`
	Params parameters `arg:"params" help:"Values for $1, $2… of a single statement"`
}

func (s *Server) writeQuery(ctx context.Context, c *call, args writeArguments) (*mcp.CallToolResult, error) {
	c.sql = args.SQL
	tenant, script, err := s.checkedScript(ctx, args)
	if err != nil {
		return nil, err
	}
	sink := &returnedRows{tableSink: s.newTableSink(""), kwdb: script.Dialect == sqltext.KWDB}
	written, err := tenant.Write(ctx, script, args.Params, sink)
	if err != nil {
		return nil, err
	}
	answer := result.Write{Query: sqltext.MaskSecrets(args.SQL), Rows: sink.Table, Notices: append(sink.notices(), written.Notices...)}
	for _, statement := range written.Statements {
		answer.AffectedRows += statement.AffectedRows
	}
	c.rows = answer.AffectedRows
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
	*tableSink
	kwdb         bool
	replaced     int
	roundedFloat bool
}

func (r *returnedRows) Begin(columns []result.Column) {
	if r.Table != nil && r.RowCount() > 0 {
		r.replaced++
	}
	r.roundedFloat = r.kwdb && slices.ContainsFunc(columns, func(c result.Column) bool { return result.NeedsBinary(c.OID) && !c.Binary })
	r.tableSink.Begin(columns)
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
