package mcpserver

import (
	"context"
	"io/fs"
	"os"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/database"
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
	SQL    string `arg:"sql,required" help:"One read"`
	Format string `arg:"format" enum:"csv,jsonl,xlsx" help:"Default csv; xlsx for Excel"`
	Name   string `arg:"name" help:"File name"`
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
	if downloads := caller.From(ctx).DownloadURL; downloads != "" {
		link, err := s.exports.Link(summary)
		if err != nil {
			return nil, err
		}
		summary.URL = downloads + link
	}
	summary.Notice = joinNotices(summary.Notice, read.Slip())
	return dataResult("export_result", summary)
}

func exportOwner(ctx context.Context, tenant *database.Tenant) export.Owner {
	return export.Owner{TenantID: tenant.ID, Subject: caller.From(ctx).Subject}
}

// OpenExport implements transport.Exports.
func (s *Server) OpenExport(ctx context.Context, secret, name string) (*os.File, error) {
	if s.exports == nil {
		return nil, fs.ErrNotExist
	}
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	return s.exports.OpenLinked(exportOwner(ctx, tenant), secret, name)
}
