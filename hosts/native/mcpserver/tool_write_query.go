package mcpserver

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/hosts/native/internal/write"
)

const writeQueryName = "write-query"

var writeQueryTool = tool{
	name: writeQueryName,
	description: "Run DML, DDL, grants or administration: one statement, or a script that stops at its first failure. " +
		"There is no ROLLBACK; a result's undo_id is the way back.",
	failure: "Query error",
	writes:  true,
	action:  actionOf((*Server).writeQuery),
}

type writeArguments struct {
	SQL        string     `arg:"sql,required" manual:"A statement, or several separated by ;"`
	Params     parameters `arg:"params" help:"Values of $1, $2… as strings, numbers too: [\"2\"]. For NULL, write NULL in the SQL"`
	DryRun     bool       `arg:"dry_run" help:"Only count and show what it would affect"`
	ExpectRows *int64     `arg:"expect_rows" help:"Refuse unless dry_run's count is this; -1: no check"`
	OnConflict string     `arg:"on_conflict" enum:"overwrite,refuse" help:"If a time-series row exists. Default overwrite"`
	Database   string     `arg:"database" help:"Refuse unless the connection is to this one"`
	Confirm    string     `arg:"confirm" manual:"A refusal's token, after the person's yes"`
}

// noRowCheck lets a client that fills every argument leave expect_rows out.
const noRowCheck = -1

func (s *Server) writeQuery(ctx context.Context, c *call, args writeArguments) (*mcp.CallToolResult, error) {
	terms := preview.Terms{RefuseConflicts: args.OnConflict == "refuse"}
	if expected := args.ExpectRows; expected != nil && *expected < noRowCheck {
		return nil, errors.New(`the argument "expect_rows" must be a count of rows, or -1 for no check. Nothing was run`)
	} else if expected != nil && *expected != noRowCheck {
		terms.ExpectRows = expected
	}
	maskedParams := func() string { return string(c.maskedOthers().byName["params"]) }
	return s.runWrite(ctx, c, writeRequest{dryRun: args.DryRun, token: args.Confirm, terms: terms, Change: write.Query{
		SQL: args.SQL, Params: args.Params, Database: args.Database, MaskedSQL: c.maskedSQL, MaskedParams: maskedParams,
		NoEcho: s.options.Compact, Returned: s.newTableSink(""), WithQueryTimeout: s.withQueryTimeout,
	}})
}
