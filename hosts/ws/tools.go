package ws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
)

const writeQuery, undoWrite = "write-query", "undo-write"

// tool is what the console needs of an entry of tools/list. The page gets the whole entry.
type tool struct {
	Name        string
	Annotations mcp.ToolAnnotation
	InputSchema struct{ Properties map[string]json.RawMessage }
	Meta        struct{ UI struct{ Visibility []string } } `json:"_meta"`
}

// isForViewer marks a tool that only a chart calls.
func (t tool) isForViewer() bool { return slices.Equal(t.Meta.UI.Visibility, []string{"app"}) }

// writes holds unless the server declares otherwise, as MCP's defaults have it.
func (t tool) writes() bool {
	readOnly, destructive := t.Annotations.ReadOnlyHint, t.Annotations.DestructiveHint
	return (readOnly == nil || !*readOnly) && (destructive == nil || *destructive)
}

func (t tool) hasDryRun() bool { return t.InputSchema.Properties["dry_run"] != nil }

// toolList is the server's tools, in its order.
type toolList struct {
	entries []json.RawMessage
	writers []string
	byName  map[string]tool
	// session changes when the server restarts.
	session string
	hints   argumentHints
}

// argumentHints has, by tool and then by argument, the help that tools/list spares a model.
type argumentHints map[string]map[string]string

type toolsPage struct {
	Tools      []json.RawMessage
	NextCursor string
}

// listTools asks the server. It costs nothing under --rate-limit.
func (u *upstream) listTools(ctx context.Context) (*toolList, error) {
	list := &toolList{byName: map[string]tool{}}
	for params := `{}`; ; {
		page, err := fetch[toolsPage](ctx, u, mcp.MethodToolsList, params)
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Tools {
			var t tool
			if err := json.Unmarshal(entry, &t); err != nil {
				return nil, fmt.Errorf("the server's list of tools cannot be read: %w", err)
			}
			if list.byName[t.Name] = t; !t.isForViewer() {
				list.entries = append(list.entries, entry)
			}
			if t.writes() {
				list.writers = append(list.writers, t.Name)
			}
		}
		if page.NextCursor == "" {
			list.session = u.link.SessionID(ctx)
			if list.hints, err = u.hintsIn(ctx, list.session); err != nil {
				return nil, err
			}
			u.tools.Store(list)
			return list, nil
		}
		params = fmt.Sprintf(`{"cursor":%s}`, result.AppendString(nil, page.NextCursor))
	}
}

// hintsIn asks the server once in a session. Unless it was only too slow, the forms do without what it does not give.
func (u *upstream) hintsIn(ctx context.Context, session string) (argumentHints, error) {
	if last := u.tools.Load(); last.hints != nil && last.session == session {
		return last.hints, nil
	}
	answer := struct{ Data argumentHints }{argumentHints{}}
	err := u.fetchDocument(ctx, answerTimeout, mcp.MethodToolsCall, `{"name":"describe-arguments"}`, &answer)
	if errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
		return nil, err
	}
	return answer.Data, nil
}

// whyNoWrites says why a statement cannot be run as a write, or nothing if it can.
func (u *upstream) whyNoWrites(list *toolList) string {
	switch _, listed := list.byName[writeQuery]; {
	case listed:
		return ""
	case len(list.writers) > 0:
		return "This server does not offer write-query (--tools)."
	case u.hasToken:
		return "This token cannot write: it is a read token, or the server has --read-only or --tools."
	}
	return "This server cannot write: it has --read-only or --tools."
}
