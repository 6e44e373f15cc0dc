package mcpserver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/caller"
)

// errRepeat is what the history says of a call that got an earlier one's outcome.
const errRepeat = refusal("not run again: this repeats a write whose answer was not delivered, and got that outcome")

const overlapNotice = "An identical call was still running when this one came, and its answer was sent. Both have run."

// awaitTurn holds a writing tool's call until identical ones have ended. It returns errRepeat if the
// caller is still owed the outcome of one.
func (s *Server) awaitTurn(ctx context.Context, c *call) (err error) {
	tenant, err := s.tenant(ctx)
	if err != nil {
		return err
	}
	if c.turn, err = s.undelivered.await(ctx, c.key(callerKey(caller.From(ctx)), tenant.ID)); err != nil {
		return err
	}
	if c.turn.earlier != nil {
		return errRepeat
	}
	return nil
}

// key leaves out the session and the request's id, which a reconnection changes, and the confirmation,
// which a repeat may or may not carry.
func (c *call) key(who, tenantID string) writeKey {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q", who, tenantID, c.tool.name)
	for _, name := range slices.Sorted(maps.Keys(c.given)) {
		if name == confirmArgument {
			continue
		}
		value := bytes.NewBufferString(c.statement)
		if name != statementArgument || c.statement == "" {
			value = new(bytes.Buffer)
			_ = json.Compact(value, c.given[name]) // it has been parsed once
		}
		fmt.Fprintf(hash, " %q %d ", name, value.Len())
		hash.Write(value.Bytes())
	}
	return writeKey(hash.Sum(nil))
}

// endTurn gives the answer to send, and keeps the write's outcome if that answer does not get out.
func (s *Server) endTurn(ctx context.Context, c *call, answer *mcp.CallToolResult, err error) *mcp.CallToolResult {
	turn := c.turn
	turn.answered.Store(true)
	undeliveredOutcome := turn.earlier
	_, refused := errors.AsType[refusal](err)
	turn.wrote = c.wrote.Load() && !refused
	if turn.wrote {
		undeliveredOutcome = &outcome{ended: time.Now(), rows: c.rows.Load(), envelope: answer.RawStructuredContent}
		if answer.IsError {
			undeliveredOutcome.failure = mcp.GetTextFromContent(answer.Content[0])
		}
	}
	// A client ignores the answer to a call that it has cancelled.
	cancelled := ctx.Err() != nil
	c.exchange.AtEnd(func(delivered bool) {
		if delivered && !cancelled {
			s.undelivered.finish(turn, nil)
		} else {
			s.undelivered.finish(turn, undeliveredOutcome)
		}
	})
	switch {
	case turn.earlier != nil:
		return s.outcomeWithNotice(c.tool, undeliveredOutcome, fmt.Sprintf("Not run again: this is the outcome of the same call, which ended earlier, at %s, "+
			"and whose answer was not delivered. Send it once more to run it anew.", undeliveredOutcome.ended.UTC().Format(time.RFC3339)))
	case turn.overlapped && turn.wrote:
		return s.outcomeWithNotice(c.tool, undeliveredOutcome, overlapNotice)
	}
	return answer
}

// outcomeWithNotice gives an outcome with a notice at its head, where no cut can reach it.
func (s *Server) outcomeWithNotice(t *tool, o *outcome, notice string) *mcp.CallToolResult {
	if o.failure != "" {
		heading := t.failure + ": "
		return mcp.NewToolResultError(heading + notice + "\n" + strings.TrimPrefix(o.failure, heading))
	}
	head := append(result.AppendString([]byte(`{"repeat_notice":`), notice), ',')
	envelope := o.envelope
	if len(envelope) == 0 {
		envelope = result.WrapData("write_summary", fmt.Appendf(nil, `{"affected_rows":%d,"truncated":true}`, o.rows))
	}
	return envelopeResult(append(head, result.Fit(envelope, s.options.MaxResultBytes-len(head))[1:]...))
}
