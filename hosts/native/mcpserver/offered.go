package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
)

func allTools() []tool {
	return []tool{
		readQueryTool,
		writeQueryTool,
		queryMetricsTool,
		querySlowSQLTool,
		checkHealthTool,
		describeSchemaTool,
		searchGuidesTool,
		explainQueryTool,
		findGapsTool,
		plotQueryTool,
		exportQueryTool,
		queryHistoryTool,
	}
}

func offeredTools(options Options) ([]tool, error) {
	tools := allTools()
	var names []string
	for _, t := range tools {
		names = append(names, t.name)
	}
	for _, name := range options.Tools {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--tools: there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
		}
	}
	if options.ExportDir == "" && slices.Contains(options.Tools, exportQueryTool.name) {
		return nil, errors.New("--tools: export-query needs --export-dir")
	}
	return slices.DeleteFunc(tools, func(t tool) bool {
		return t.writes && options.ReadOnly || t.createsFile && options.ExportDir == "" ||
			len(options.Tools) > 0 && !slices.Contains(options.Tools, t.name)
	}), nil
}

// toolsForCaller is asked both for a list and for a call.
func toolsForCaller(ctx context.Context, tools []mcp.Tool) []mcp.Tool {
	if !caller.From(ctx).ReadOnly {
		return tools
	}
	return slices.DeleteFunc(slices.Clone(tools), func(t mcp.Tool) bool { return t.Name == writeQueryName })
}
