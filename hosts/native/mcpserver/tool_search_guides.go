package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/prompts"
)

var searchGuidesTool = tool{
	name:        "search-guides",
	description: "Search the KWDB guides: SQL syntax, time-series functions, backup, migration, tuning, clusters, troubleshooting.",
	failure:     "Search error",
	action:      actionOf((*Server).searchGuides),
}

const (
	maxGuideQueryBytes = 4000
	maxGuideSections   = 4
)

type guideArguments struct {
	Query string `arg:"query,required" manual:"A few keywords"`
}

type guideMatches struct {
	Sections []prompts.Section `json:"sections"`
	Notice   string            `json:"notice,omitempty"`
}

func (s *Server) searchGuides(_ context.Context, _ *call, args guideArguments) (*mcp.CallToolResult, error) {
	if strings.TrimSpace(args.Query) == "" || len(args.Query) > maxGuideQueryBytes {
		return nil, errors.New("the query must be a few keywords, 4,000 bytes at most")
	}
	matches := guideMatches{Sections: prompts.Search(args.Query, maxGuideSections)}
	if len(matches.Sections) == 0 {
		matches.Notice = noMatchNotice(prompts.Nearest(args.Query, maxGuideSections))
	}
	return dataResult("guide_sections", matches)
}

// noMatchNotice gives only the headings of poor matches: enough to ask for one, in few bytes.
func noMatchNotice(nearest []prompts.Section) string {
	const advice = "Try other words, such as a SQL keyword or a part of an error message."
	if len(nearest) == 0 {
		return "Nothing matched. " + advice
	}
	headings := make([]string, len(nearest))
	for i, section := range nearest {
		headings[i] = section.Heading
	}
	return fmt.Sprintf("Nothing matched well: the guides may not cover this. %s To read one of the nearest sections, search for its heading: %s.",
		advice, strings.Join(headings, "; "))
}
