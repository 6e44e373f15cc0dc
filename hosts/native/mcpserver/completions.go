package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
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
	start := plain(typed.Value)
	var atStart, afterDot []string
	for _, name := range names {
		if at := strings.Index(plain(name), start); at == 0 {
			atStart = append(atStart, name)
		} else if at > 0 && plain(name)[at-1] == '.' {
			afterDot = append(afterDot, name)
		}
	}
	values := slices.Concat(atStart, afterDot)
	// A name that was cut would complete to nothing, so one that does not fit is left out.
	completion, room := &mcp.Completion{Total: len(values)}, result.Room(c.options.MaxResultBytes)
	for _, value := range values {
		if len(completion.Values) < maxCompletions && result.Take(&room, 0, value) {
			completion.Values = append(completion.Values, value)
		}
	}
	completion.HasMore = len(completion.Values) < len(values)
	return completion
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
	for _, e := range offeredTables(entries) {
		names = append(names, resourceName(e))
	}
	return names, err
}
