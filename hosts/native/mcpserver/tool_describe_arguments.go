package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
)

var describeArgumentsTool = tool{
	name:        "describe-arguments",
	description: "For the console: the manual's line on each argument, which tools/list may shorten or leave out.",
	failure:     "No description",
	unlisted:    true,
	unrecorded:  true,
	unlimited:   true,
	action:      actionOf((*Server).describeArguments),
}

// describeArguments answers by tool, and then by argument.
func (s *Server) describeArguments(ctx context.Context, _ *call, _ struct{}) (*mcp.CallToolResult, error) {
	meanings := map[string]map[string]string{}
	for _, t := range s.toolsFor(caller.From(ctx)) {
		meanings[t.name] = map[string]string{}
		for _, a := range t.arguments {
			if a.meaning != a.property.Description {
				meanings[t.name][a.name] = a.meaning
			}
		}
	}
	return dataResult("argument_meanings", meanings)
}
