package mcpserver

import (
	"cmp"
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/export"
)

var exportQueryTool = tool{
	name:        "export-query",
	description: "Save all rows of a read to a new file on the server, up to 1 GiB.",
	failure:     "Export failed",
	createsFile: true,
	action:      taking((*Server).exportQuery),
}

type exportArguments struct {
	SQL    string `arg:"sql,required" help:"One read"`
	Format string `arg:"format" enum:"csv,jsonl" help:"Default csv"`
}

func (s *Server) exportQuery(ctx context.Context, c *call, args exportArguments) (*mcp.CallToolResult, error) {
	tenant, read, err := s.checkedRead(ctx, args.SQL)
	if err != nil {
		return nil, err
	}
	file, err := s.exports.Create(tenant.ID, cmp.Or(export.Format(args.Format), export.CSV))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := tenant.Read(ctx, read, nil, countingSink{file, c}); err != nil {
		return nil, err
	}
	summary, err := file.Finish()
	if err != nil {
		return nil, err
	}
	summary.Notice = joinNotices(summary.Notice, engineFault(ctx, tenant, read, nil), read.Limit(0).Warning)
	return dataResult("export_result", summary)
}
