package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/internal/backup"
)

var restoreBackupTool = tool{
	name:        "restore-backup",
	description: "Restore and check a KWDB backup, or some of its tables. Never replaces.",
	failure:     "Restore failed",
	writes:      true,
	action:      actionOf((*Server).restoreBackup),
}

type restoreArguments struct {
	Location string   `arg:"location,required" help:"From backup-database"`
	Tables   []string `arg:"tables" manual:"Default all"`
	Into     string   `arg:"into" help:"Another database"`
	DryRun   bool     `arg:"dry_run" help:"Only list the tables"`
}

func (s *Server) restoreBackup(ctx context.Context, c *call, args restoreArguments) (*mcp.CallToolResult, error) {
	return s.runWrite(ctx, c, writeRequest{dryRun: args.DryRun, Change: backup.Restore{Location: args.Location, Into: args.Into, Tables: args.Tables}})
}
