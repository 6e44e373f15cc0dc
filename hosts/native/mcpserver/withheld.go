package mcpserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/caller"
)

// withheldToolName is an unlisted tool that takes the calls of unknown and withheld ones. mcp-go would answer
// them all with "not found", and has no other way to let a server give the reason.
const withheldToolName = "withheld"

const maxNameBytes = 100

// divertedCall takes the place of a request's decoded arguments. No client can send one.
type divertedCall struct {
	tool   tool
	reason refusal
}

// divertWithheld sends a call to that tool unless the caller may make it.
func (s *Server) divertWithheld(ctx context.Context, _ any, request *mcp.CallToolRequest) {
	who := caller.From(ctx)
	t, known := findTool(s.tools, request.Params.Name)
	reason := t.whyWithheld(s.options, who)
	if !known {
		t.name = result.Cut(sqltext.MaskSecrets(request.Params.Name), maxNameBytes)
		reason = fmt.Sprintf("there is no tool %q; the tools are %s", t.name, strings.Join(namesOf(s.toolsFor(who)), ", "))
	}
	if reason != "" {
		request.Params.Name, request.Params.Arguments = withheldToolName, divertedCall{t, refusal(reason + ". Nothing was run.")}
	}
}

// refuseCall answers with a protocol error, as MCP asks for a tool that is not in the list.
func (s *Server) refuseCall(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	diverted := request.Params.Arguments.(divertedCall)
	c := newCall(ctx, &diverted.tool, &request)
	_, err := admitted(ctx, s, func(context.Context) (*mcp.CallToolResult, error) {
		c.began = true
		return nil, diverted.reason
	})
	s.record(ctx, c, mcp.NewToolResultError(err.Error()), err)
	return nil, server.NewHandlerError(unavailableTool{err})
}

type unavailableTool struct{ error }

func (u unavailableTool) JSONRPCError() mcp.JSONRPCError {
	return mcp.NewJSONRPCError(mcp.RequestId{}, mcp.INVALID_PARAMS, u.Error(), nil)
}
