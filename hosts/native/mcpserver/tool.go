package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// tool is a tool as a value. Its registration, its page in the manual, who may call it and what is
// recorded of a call are all derived from it.
type tool struct {
	name, description string
	// failure begins the text of the tool's errors.
	failure string
	// writes marks a tool that changes the database. --read-only and a read token withhold it, and the
	// repeat of a call whose answer was lost does not run. It takes no misspelt argument, and goes
	// through runWrite, which sets its timeouts.
	writes bool
	// createsFile marks a tool that leaves a file under --export-dir, and so needs that.
	createsFile bool
	// needs is the other settings without which the tool is not offered.
	needs []setting
	// unrecorded keeps the tool's calls out of the history and the audit file.
	unrecorded bool
	// unlimited exempts a tool that sends no statement from --rate-limit and the bounds on calls, as tools/list is.
	unlimited bool
	// draws marks a tool whose answer may have a chart. It answers through chartResult, which serves a zoom too.
	draws bool
	// unlisted marks a tool for a page of ours. It is in no model's list, and --tools does not name it.
	unlisted bool
	action
}

// action is a tool's code, with the arguments that it declares.
type action struct {
	arguments []argument
	run       func(s *Server, ctx context.Context, c *call) (*mcp.CallToolResult, error)
}

// isDeclared is false for the stand-in of a tool that a caller named and the server does not have.
func (t tool) isDeclared() bool { return t.run != nil }

// takesStatement holds for an undeclared tool too, so that the history shows what a caller meant to run.
func (t tool) takesStatement() bool {
	return !t.isDeclared() || slices.ContainsFunc(t.arguments, func(a argument) bool { return a.name == statementArgument })
}

// actionOf makes an action of a method whose arguments are the tagged fields of A.
func actionOf[A any](run func(*Server, context.Context, *call, A) (*mcp.CallToolResult, error)) action {
	arguments := argumentsOf(reflect.TypeFor[A]())
	return action{arguments, func(s *Server, ctx context.Context, c *call) (*mcp.CallToolResult, error) {
		var args A
		if c.malformed {
			return nil, errors.New("the arguments must be a JSON object")
		}
		if err := c.decodeArguments(arguments, reflect.ValueOf(&args).Elem()); err != nil {
			return nil, err
		}
		return run(s, ctx, c, args)
	}}
}

func (s *Server) definition(t tool) mcp.Tool {
	definition := mcp.Tool{
		Name:           t.name,
		Description:    t.description,
		RawInputSchema: inputSchema(t.arguments),
		// idempotentHint would add nothing: it applies only to a tool that writes, and is false by default.
		Annotations: mcp.ToolAnnotation{OpenWorldHint: new(false)},
	}
	// readOnlyHint is false by default, and destructiveHint has a meaning only then.
	if t.writes || t.createsFile || t.draws && s.options.ChartsAsFiles {
		definition.Annotations.DestructiveHint = new(t.writes)
	} else {
		definition.Annotations.ReadOnlyHint = new(true)
	}
	if !s.options.Compact { // a client refuses an answer that has an output schema and no structured content
		definition.RawOutputSchema = json.RawMessage(`{"type":"object"}`)
	}
	return definition
}

func (s *Server) handler(t tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if !t.writes {
			var cancel context.CancelFunc
			ctx, cancel = s.withQueryTimeout(ctx)
			defer cancel()
		}
		c := newCall(ctx, &t, &request)
		defer s.reportProgress(ctx, c)()
		answer, err := s.admittedCall(ctx, c)
		if err != nil {
			answer = mcp.NewToolResultError(s.failureText(ctx, c, err))
		}
		answer = withNotice(answer, joinNotices(c.nullWordsNotice(err != nil), ignoredKeysNotice(c.given, t)))
		sent := answer
		if c.turn != nil {
			sent = s.endTurn(ctx, c, answer, err)
		}
		s.record(ctx, c, answer, err)
		return s.compacted(s.withinBudget(sent)), nil
	}
}

// runTool turns a panic into an error, so that even such a call is recorded and ends its turn.
func (s *Server) runTool(ctx context.Context, c *call) (answer *mcp.CallToolResult, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, so the outcome is unknown: %v", cause)
		}
	}()
	c.began = true
	if c.tool.writes && !c.malformed {
		if err := s.awaitTurn(ctx, c); err != nil {
			return nil, err
		}
	}
	return c.tool.run(s, ctx, c)
}
