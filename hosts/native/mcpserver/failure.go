package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tsquery"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/admission"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// maxFailurePart bounds each part of an error's text: a database quotes values and statements whole.
const maxFailurePart = 1500

// timeoutError is the cause of a context that ran out of time.
type timeoutError struct {
	limit time.Duration
	flag  string
}

func (e timeoutError) Error() string {
	return fmt.Sprintf("timeout: stopped after %s (%s); narrow the time range or the WHERE", e.limit, e.flag)
}

// failureText renders err for the model: what went wrong, what took effect, and what to do next.
func (s *Server) failureText(ctx context.Context, c *call, err error) string {
	if errors.Is(err, caller.ErrNoTenant) {
		return caller.ErrNoTenant.Error()
	}
	lines := describeMasked(err, c.maskMessage)
	if refusal, ok := database.Refusal(err); ok {
		if hint := s.hint(ctx, c.sql, refusal); hint != "" {
			lines = append(lines, "Hint: "+result.Cut(c.maskMessage(hint), maxFailurePart))
		}
	}
	if slow, ok := errors.AsType[database.SlowPathError](err); ok && errors.As(err, new(timeoutError)) {
		lines = append(lines, c.maskMessage(slow.Advice))
	}
	if hidden, ok := errors.AsType[tsquery.BeneathViewError](err); ok && database.IsForbidden(err) {
		lines = append(lines, hidden.Advice())
	}
	if failed, ok := errors.AsType[*database.WriteError](err); ok {
		if aftermath := failed.Aftermath(); aftermath != "" {
			lines = append(lines, aftermath)
		}
	}
	if stopped, ok := errors.AsType[write.StoppedError](err); ok && len(stopped.Aftermath) > 0 {
		lines = append(lines, "Before it stopped: "+result.Cut(strings.Join(stopped.Aftermath, " "), maxFailurePart))
	}
	if advised, ok := errors.AsType[write.AdvisedError](err); ok {
		lines = append(lines, advised.Advice)
	}
	return c.tool.failure + ": " + strings.Join(lines, "\n")
}

func describe(err error) []string { return describeMasked(err, sqltext.MaskSecrets) }

func describeMasked(err error, masked func(string) string) []string {
	// A secret that is cut first may no longer look like one.
	part := func(text string) string { return result.Cut(masked(text), maxFailurePart) }
	pgErr, ok := database.Refusal(err)
	if !ok {
		if errors.Is(err, context.Canceled) {
			return []string{"cancelled"}
		}
		return []string{part(err.Error())}
	}
	lines := []string{part(pgErr.Message) + " (SQLSTATE " + pgErr.Code + ")"}
	if pgErr.Code == "XX000" { // KWDB adds a stack trace, and a request to report it
		return lines
	}
	if pgErr.Detail != "" && !strings.HasPrefix(pgErr.Detail, "source SQL:") { // the caller has the SQL
		lines = append(lines, "Detail: "+part(pgErr.Detail))
	}
	// KWDB's stock hints are about its own shell and its website.
	if pgErr.Hint != "" && !strings.HasPrefix(pgErr.Hint, `try \h`) && !strings.Contains(pgErr.Hint, "our website") {
		lines = append(lines, "Hint: "+part(pgErr.Hint))
	}
	return lines
}

type refusal = admission.Refusal
