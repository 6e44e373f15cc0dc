package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/hosts/native/internal/write"
)

var undoWriteTool = tool{
	name:        "undo-write",
	description: "Put back the rows that a write removed or replaced. Asks before it replaces newer values.",
	failure:     "Undo error",
	writes:      true,
	needs:       []setting{{"--undo-dir", func(o Options) bool { return o.UndoDir != "" }}},
	action:      actionOf((*Server).undoWrite),
}

type undoArguments struct {
	UndoID string `arg:"undo_id,required" help:"From the write's result"`
	DryRun bool   `arg:"dry_run" help:"Only compare the saved rows with the tables"`
}

func (s *Server) undoWrite(ctx context.Context, c *call, args undoArguments) (*mcp.CallToolResult, error) {
	return s.runWrite(ctx, c, args.DryRun, preview.Terms{}, write.Restore{ID: args.UndoID})
}
