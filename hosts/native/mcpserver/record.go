package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/history"
)

// record puts a finished call into the log, the history and the audit file.
func (s *Server) record(ctx context.Context, c *call, answer *mcp.CallToolResult, err error) {
	took := time.Since(c.started)
	e := history.Entry{Time: c.started.UTC().Truncate(time.Millisecond), Caller: cmp.Or(caller.From(ctx).Name, "anonymous"), Tool: c.tool.name,
		DurationMS: float64(took.Microseconds()) / 1000, Rows: c.rows.Load(), Outcome: outcomeOf(answer, err)}
	s.options.Logger.LogAttrs(ctx, slog.LevelDebug, "tool call", slog.String("tool", e.Tool), slog.String("caller", e.Caller),
		slog.Duration("duration", took), slog.String("outcome", string(e.Outcome)))
	if c.tool.isDeclared() {
		s.Telemetry.Call(e.Tool, string(e.Outcome), took)
	} else { // a caller must not be able to add labels
		s.Telemetry.Call("unknown", string(e.Outcome), took)
	}
	// A flood of calls that never began must not push the real ones out.
	if c.tool.unrecorded || !c.began {
		return
	}
	e.Client = result.Cut(clientName(ctx), maxNameBytes)
	e.Statement, e.Arguments = c.maskedSQL(), c.maskedOthers().byName
	e.Masked = e.Statement != c.statement
	for name, shown := range e.Arguments {
		e.Masked = e.Masked || !bytes.Equal(shown, c.given[name])
	}
	if err != nil {
		e.Error = mcp.GetTextFromContent(answer.Content[0])
	}
	if err == nil || strings.Contains(e.Error, c.undoID) { // a write that changed nothing gives its id up
		e.UndoID = c.undoID
	}
	database := ""
	if tenant, err := s.tenant(ctx); err == nil {
		e.ID, database = s.history.Add(tenant.ID, e), tenant.Label
	} else {
		e.ID = s.history.Add("", e) // which no caller can read
	}
	if s.audit != nil {
		if err := s.audit.Append(database, e); err != nil {
			s.options.Logger.Error("a call is missing from --history-file", "error", err)
		}
	}
}

func outcomeOf(answer *mcp.CallToolResult, err error) history.Outcome {
	_, refused := errors.AsType[refusal](err)
	switch {
	case refused:
		return history.Refused
	case errors.Is(err, context.Canceled):
		return history.Cancelled
	case err != nil:
		return history.Failed
	case answer.NeedsInput():
		return history.Asked
	}
	return history.OK
}

// clientName is what the client calls itself, which nothing checks.
func clientName(ctx context.Context) string {
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientInfo != nil {
		return info.ClientInfo.Name
	}
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		return session.GetClientInfo().Name
	}
	return ""
}
