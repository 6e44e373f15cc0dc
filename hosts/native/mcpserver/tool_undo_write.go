package mcpserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/undo"
	"kwdb-mcp-server/hosts/native/internal/write"
)

var undoWriteTool = tool{
	name:        "undo-write",
	description: "Put back what a write removed, replaced or dropped. With no undo_id, list the saved writes.",
	failure:     "Undo error",
	writes:      true,
	needs:       []setting{{"--undo-dir", func(o Options) bool { return o.UndoDir != "" }}},
	action:      actionOf((*Server).undoWrite),
}

type undoArguments struct {
	UndoID  string `arg:"undo_id" manual:"From the write's result"`
	DryRun  bool   `arg:"dry_run" help:"Only compare with the tables" manual:"Only compare the saved rows with the tables"`
	Into    string `arg:"into" help:"Copy the rows to this new table instead" null:"refused"`
	Skip    int    `arg:"skip" manual:"How many of the list to leave out, newest first"`
	Confirm string `arg:"confirm" manual:"A refusal's token, after the person's yes"`
}

func (s *Server) undoWrite(ctx context.Context, c *call, args undoArguments) (*mcp.CallToolResult, error) {
	if strings.TrimSpace(args.UndoID) == "" {
		return s.listSavedWrites(ctx, max(args.Skip, 0))
	}
	return s.runWrite(ctx, c, writeRequest{dryRun: args.DryRun, token: args.Confirm, Change: write.Restore{ID: args.UndoID, Into: strings.TrimSpace(args.Into)}})
}

func (s *Server) listSavedWrites(ctx context.Context, skip int) (*mcp.CallToolResult, error) {
	const pageLength = 20
	ctx, cancel := s.withQueryTimeout(ctx)
	defer cancel()
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	owner, err := undo.OwnerOf(ctx, tenant)
	if err != nil {
		return nil, err
	}
	var list struct {
		Writes []undo.Listed `json:"saved_writes"`
		Notice string        `json:"notice,omitempty"`
	}
	older := 0
	if list.Writes, older = s.undo.List(owner, skip, pageLength); older > 0 {
		list.Notice = fmt.Sprintf("%d older writes are saved too; skip: %d lists the next.", older, skip+pageLength)
	}
	return resultOrError(result.Envelope("saved_writes", list))
}
