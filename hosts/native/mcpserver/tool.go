package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/core/sqltext"
)

// tool is a tool as a value, from which its registration and its page in the manual are derived.
type tool struct {
	name, description string
	// failure begins the text of the tool's errors.
	failure string
	// writes marks a tool that changes the database. It takes no misspelt argument, and sets its own timeouts.
	writes bool
	// createsFile marks a tool that leaves a file under --export-dir.
	createsFile bool
	action
}

// action is a tool's code, with the arguments that it declares.
type action struct {
	arguments []argument
	run       func(s *Server, ctx context.Context, c *call) (*mcp.CallToolResult, error)
}

// call is one use of a tool.
type call struct {
	request *mcp.CallToolRequest
	tool    *tool
	// sql is the caller's statement, for tools that take one.
	sql     string
	given   map[string]json.RawMessage
	started time.Time
	// began is false for a call that was turned away for overload.
	began bool
	// rows is how many rows the call has returned or changed so far.
	rows atomic.Int64
	// wrote says that the tool has begun to change data.
	wrote atomic.Bool
	// masked is sql without its secrets, once it has been asked for.
	masked *string
}

// beginWriting must be called just before a tool sends anything that changes data.
func (c *call) beginWriting() { c.wrote.Store(true) }

// maskedSQL is the caller's statement without its secrets.
func (c *call) maskedSQL() string {
	if c.masked == nil {
		c.masked = new(sqltext.MaskSecrets(c.sql))
	}
	return *c.masked
}

// taking makes an action of a method whose arguments are the tagged fields of A.
func taking[A any](run func(*Server, context.Context, *call, A) (*mcp.CallToolResult, error)) action {
	arguments := argumentsOf(reflect.TypeFor[A]())
	return action{arguments, func(s *Server, ctx context.Context, c *call) (*mcp.CallToolResult, error) {
		var args A
		if raw := c.request.Params.RawArguments; len(raw) > 0 && json.Unmarshal(raw, &c.given) != nil {
			return nil, errors.New("the arguments must be a JSON object")
		}
		if err := decodeArguments(c.given, arguments, reflect.ValueOf(&args).Elem(), c.tool.writes); err != nil {
			return nil, err
		}
		return run(s, ctx, c, args)
	}}
}

func (t tool) definition() mcp.Tool {
	return mcp.Tool{
		Name:            t.name,
		Description:     t.description,
		RawInputSchema:  inputSchema(t.arguments),
		RawOutputSchema: json.RawMessage(`{"type":"object"}`),
		Annotations: mcp.ToolAnnotation{
			ReadOnlyHint:    new(!t.writes && !t.createsFile),
			DestructiveHint: new(t.writes),
			IdempotentHint:  new(!t.writes && !t.createsFile),
			OpenWorldHint:   new(false),
		},
	}
}

func (s *Server) handler(t tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if !t.writes {
			var cancel context.CancelFunc
			ctx, cancel = s.withQueryTimeout(ctx)
			defer cancel()
		}
		c := &call{request: &request, tool: &t, started: time.Now()}
		defer s.reportProgress(ctx, c)()
		answer, err := admitted(ctx, s, func(ctx context.Context) (*mcp.CallToolResult, error) {
			c.began = true
			return t.run(s, ctx, c)
		})
		if err != nil {
			answer = mcp.NewToolResultError(s.failureText(ctx, c, err))
		}
		s.record(ctx, c, answer, err)
		return answer, nil
	}
}
