package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tsquery"
	"kwdb-mcp-server/hosts/native/internal/database"
)

var readQueryTool = tool{
	name:        "read-query",
	description: "Run one SELECT, SHOW or EXPLAIN. Anything that could write is refused. With no LIMIT a small one is added: see metadata.truncated.",
	failure:     "Query error",
	action:      actionOf((*Server).readQuery),
}

type readArguments struct {
	SQL    string     `arg:"sql,required" manual:"One statement"`
	Params parameters `arg:"params" help:"Values of $1, $2… as strings, numbers too: [\"2\"]. For NULL, write NULL in the SQL"`
	Format string     `arg:"format" enum:"objects,arrays,csv" help:"csv is shortest" manual:"arrays and csv are the most compact"`
}

func (s *Server) readQuery(ctx context.Context, c *call, args readArguments) (*mcp.CallToolResult, error) {
	ctx, endLease := database.WithLease(ctx)
	defer endLease()
	tenant, read, err := s.checkedRead(ctx, args.SQL)
	if err != nil {
		return nil, err
	}
	vetted, err := tenant.Vet(ctx, read, args.Params)
	if err != nil {
		return nil, err
	}
	vetted, limited := vetted.Limit(s.options.DefaultLimit)
	query := result.Query{
		Sent:        sqltext.MaskSecrets(limited.Shown),
		Original:    c.maskedSQL(),
		Compact:     s.options.Compact,
		AutoLimited: limited.Appended,
		LimitUnsafe: limited.Unsafe,
		Rewritten:   vetted.Method != tsquery.AsWritten,
		Notices:     []string{read.Slip()},
	}
	sink := s.newTableSink(result.Format(args.Format))
	if limited.Rows > 0 && limited.Rows <= sink.Budget.Rows {
		sink.Budget.Rows, query.DefaultLimit = limited.Rows, limited.Rows
	}
	if err := tenant.ReadTable(ctx, vetted, args.Params, sink); err != nil {
		return nil, err
	}
	c.rows.Store(int64(sink.RowCount()))
	return envelopeResult(sink.QueryResult(query)), nil
}
