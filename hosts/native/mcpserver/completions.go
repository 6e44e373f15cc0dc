package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

const maxCompletions = 100 // the protocol's limit

// completer completes database and table names, for resource templates and prompts alike.
type completer struct{ *Server }

func (c completer) CompletePromptArgument(ctx context.Context, _ string, typed mcp.CompleteArgument, known mcp.CompleteContext) (*mcp.Completion, error) {
	return c.complete(ctx, typed, known.Arguments["database"]), nil
}

func (c completer) CompleteResourceArgument(ctx context.Context, _ string, typed mcp.CompleteArgument, _ mcp.CompleteContext) (*mcp.Completion, error) {
	return c.complete(ctx, typed, ""), nil
}

// complete offers nothing when the database cannot be asked: an error at each keystroke helps nobody.
func (c completer) complete(ctx context.Context, typed mcp.CompleteArgument, databaseName string) *mcp.Completion {
	names, err := admittedRead(ctx, c.Server, func(ctx context.Context) ([]string, error) { return c.candidates(ctx, typed.Name, databaseName) })
	if err != nil {
		c.options.Logger.DebugContext(ctx, "no completions", "error", err)
	}
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, `"`, "")) }
	var beginning, holding []string
	for _, name := range names {
		if at := strings.Index(plain(name), plain(typed.Value)); at == 0 {
			beginning = append(beginning, name)
		} else if at > 0 && plain(name)[at-1] == '.' {
			holding = append(holding, name)
		}
	}
	values := slices.Concat(beginning, holding)
	return &mcp.Completion{Values: values[:min(len(values), maxCompletions)], Total: len(values), HasMore: len(values) > maxCompletions}
}

func (c completer) candidates(ctx context.Context, argument, databaseName string) (names []string, err error) {
	kind := strings.TrimSuffix(argument, "_name")
	if kind != "database" && kind != "table" {
		return nil, nil
	}
	cat, err := c.catalog(ctx)
	if err != nil {
		return nil, err
	}
	if kind == "database" {
		databases, err := cat.Databases(ctx)
		for _, d := range databases {
			names = append(names, d.Name)
		}
		return names, err
	}
	entries, err := cat.Tables(ctx, strings.TrimSpace(databaseName))
	return resourceNames(entries), err
}
