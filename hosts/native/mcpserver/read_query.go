package mcpserver

import (
	"cmp"
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/database"
)

var readQueryTool = tool{
	name: "read-query",
	description: "Run one read: SELECT, SHOW or EXPLAIN. Anything that could write is refused. " +
		"A query with no LIMIT gets a small one; metadata.truncated says whether rows were left out.",
	failure: "Query error",
	action:  taking((*Server).readQuery),
}

type readArguments struct {
	SQL    string     `arg:"sql,required" help:"One statement"`
	Params parameters `arg:"params" help:"Values for $1, $2…"`
	Format string     `arg:"format" enum:"objects,arrays,csv" help:"arrays and csv are the most compact"`
}

func (s *Server) readQuery(ctx context.Context, c *call, args readArguments) (*mcp.CallToolResult, error) {
	c.sql = args.SQL
	tenant, read, err := s.checkedRead(ctx, args.SQL)
	if err != nil {
		return nil, err
	}
	limited := read.Limit(s.options.DefaultLimit)
	query := result.Query{
		Sent:        sqltext.MaskSecrets(limited.Shown),
		Original:    sqltext.MaskSecrets(args.SQL),
		AutoLimited: limited.Appended,
		LimitUnsafe: limited.Unsafe,
		Notices:     []string{engineFault(ctx, tenant, read, args.Params), limited.Warning},
	}
	sink := s.newTableSink(result.Format(args.Format))
	if limited.Rows > 0 && limited.Rows <= sink.Budget.Rows {
		sink.Budget.Rows, query.DefaultLimit = limited.Rows, limited.Rows
	}
	if err := tenant.Read(ctx, limited.Read, args.Params, sink); err != nil {
		return nil, err
	}
	c.rows.Store(int64(sink.RowCount()))
	return envelopeResult(sink.QueryResult(query)), nil
}

// checkedRead is the gate that every caller's SQL passes on its way to the read path.
func (s *Server) checkedRead(ctx context.Context, sql string) (*database.Tenant, sqltext.Read, error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, sqltext.Read{}, err
	}
	verdict, err := tenant.Classify(ctx, sql, sqltext.KindRead)
	if err != nil {
		return nil, sqltext.Read{}, err
	}
	read, ok := verdict.Read()
	if ok {
		return tenant, read, nil
	}
	next := ""
	if verdict.Kind == sqltext.KindWrite {
		next = " Use write-query."
		if s.MCP.GetTool(writeQueryName) == nil {
			next = " It needs write-query, which this read-only server does not offer."
		} else if caller.From(ctx).ReadOnly {
			next = " It needs write-query, which this read-only token does not allow."
		}
	}
	return nil, read, refusal(verdict.Reason + "." + next)
}

// engineFault warns of a read that KWDB is known to get wrong. One that cannot be explained is left
// to fail by itself.
func engineFault(ctx context.Context, tenant *database.Tenant, read sqltext.Read, params parameters) string {
	if tokens, _, _ := read.Tokens(); read.Dialect() != sqltext.KWDB || !advice.NamesATableTwice(tokens) {
		return ""
	}
	var plan database.Rows
	explain, err := tenant.Checked(ctx, "EXPLAIN "+read.Text())
	if err == nil && tenant.Read(ctx, explain, params, &plan) == nil && advice.LosesTimeBound(plan.Values) {
		return advice.LostBoundNotice
	}
	return ""
}

// refusal is the reason why the server sent nothing to the database.
type refusal string

func (r refusal) Error() string { return "refused: " + string(r) }

func (s *Server) newTableSink(format result.Format) *database.TableSink {
	return &database.TableSink{
		Format: cmp.Or(format, s.options.RowFormat),
		Budget: result.Budget{Rows: s.options.MaxRows, Bytes: s.options.MaxResultBytes},
	}
}
