package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/backup"
)

var backupDatabaseTool = tool{
	name:        "backup-database",
	description: "Back up a KWDB database and prove that it restores.",
	failure:     "Backup failed",
	writes:      true,
	action:      actionOf((*Server).backupDatabase),
}

type backupArguments struct {
	Database string `arg:"database,required" manual:"Its name"`
	To       string `arg:"to" help:"Folder on the node" null:"told"`
	Verify   *bool  `arg:"verify" help:"Default true"`
}

func (s *Server) backupDatabase(ctx context.Context, c *call, args backupArguments) (*mcp.CallToolResult, error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := s.withWriteTimeout(ctx)
	defer cancel()
	verify := args.Verify == nil || *args.Verify
	report, err := backup.Run(ctx, tenant, backup.Request{Database: args.Database, To: args.To, Verify: verify, BeforeWriting: c.beginWriting})
	if err != nil {
		return nil, err
	}
	envelope, err := result.Envelope("backup_result", report)
	return resultOrError(result.Fit(envelope, s.options.MaxResultBytes, "restore"), err)
}
