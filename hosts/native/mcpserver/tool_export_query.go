package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/internal/export"
)

var exportQueryTool = tool{
	name:        "export-query",
	description: "Save all rows of a read to a new file on the server, up to 1 GiB.",
	failure:     "Export failed",
	createsFile: true,
	action:      actionOf((*Server).exportQuery),
}

type exportArguments struct {
	SQL    string `arg:"sql,required" manual:"One read"`
	Format string `arg:"format" enum:"csv,jsonl,xlsx" help:"Default csv; xlsx for Excel"`
	Name   string `arg:"name" manual:"File name" null:"told"`
}

func (s *Server) exportQuery(ctx context.Context, c *call, args exportArguments) (*mcp.CallToolResult, error) {
	tenant, read, err := s.checkedRead(ctx, args.SQL)
	if err != nil {
		return nil, err
	}
	zone, err := tenant.Zone(ctx)
	if err != nil {
		return nil, err
	}
	file, err := s.exports.Start(export.Request{Owner: exportOwner(ctx, tenant), Name: args.Name, Format: export.Format(args.Format), Zone: zone})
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
	if summary.URL, err = s.downloadURL(ctx, summary.Path); err != nil {
		return nil, err
	}
	summary.Notice = joinNotices(summary.Notice, read.Slip())
	return dataResult("export_result", summary)
}
