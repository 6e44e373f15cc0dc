package mcpserver

import (
	"context"
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/prompts"
)

var searchGuidesTool = tool{
	name:        "search-guides",
	description: "Search the KWDB guides: SQL syntax, time-series functions, backup, migration, tuning, clusters, troubleshooting.",
	failure:     "Search error",
	action:      taking((*Server).searchGuides),
}

type guideArguments struct {
	Query string `arg:"query,required" help:"A few keywords"`
}

type guideMatches struct {
	Sections []prompts.Section `json:"sections"`
	Notice   string            `json:"notice,omitempty"`
}

func (s *Server) searchGuides(_ context.Context, _ *call, args guideArguments) (*mcp.CallToolResult, error) {
	if strings.TrimSpace(args.Query) == "" || len(args.Query) > 4000 {
		return nil, errors.New("the query must be a few keywords, 4,000 bytes at most")
	}
	matches := guideMatches{Sections: prompts.Search(args.Query, 4)}
	if len(matches.Sections) == 0 {
		matches.Notice = "Nothing matched. Try other words, such as a SQL keyword or a part of an error message."
	}
	return dataResult("guide_sections", matches)
}
