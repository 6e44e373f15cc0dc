package ws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/history"
)

const (
	historyInterval = 500 * time.Millisecond
	historyRetry    = 2 * time.Second
	historyTimeout  = 10 * time.Second
	historyPage     = 200
)

// followHistory pushes the server's calls as they come, and says when they cannot be read.
func (p *peer) followHistory(ctx context.Context) {
	var after int64
	pace := pace{usual: historyInterval}
	for reported := "nothing yet"; ctx.Err() == nil; {
		calls, more, err := p.server.callsAfter(ctx, after)
		if isTooFast(err) { // no failure: the calls are read at the next try
			pace.wait(ctx, err)
			continue
		}
		push := reply{Event: "history", Calls: append([]history.Entry{}, calls...)}
		if err != nil {
			push.Error = err.Error()
		}
		if len(calls) > 0 || push.Error != reported {
			p.send(push)
		}
		reported = push.Error
		if len(calls) > 0 {
			after = calls[len(calls)-1].ID
		}
		if err != nil {
			pause(ctx, historyRetry)
		} else if !more {
			pace.wait(ctx, nil)
		}
	}
}

// historyResult has only the text, as a compact server sends no structured content.
type historyResult struct {
	IsError bool
	Content []struct{ Text string }
}

// callsAfter gives calls oldest first, each with all the arguments that would repeat it.
func (u *upstream) callsAfter(ctx context.Context, id int64) (calls []history.Entry, more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	answer, err := fetch[historyResult](ctx, u, mcp.MethodToolsCall,
		fmt.Sprintf(`{"name":"query-history","arguments":{"limit":%d,"after":"%d"}}`, historyPage, id))
	if err != nil {
		return nil, false, err
	}
	if len(answer.Content) == 0 {
		return nil, false, errors.New("query-history gave an empty answer")
	}
	text := answer.Content[0].Text
	if answer.IsError {
		return nil, false, errors.New(text)
	}
	var envelope struct {
		Data struct {
			Calls     []history.Entry
			Truncated bool
		}
	}
	if err := json.Unmarshal([]byte(text), &envelope); err != nil {
		return nil, false, err
	}
	data := envelope.Data
	slices.Reverse(data.Calls)
	for i := range data.Calls {
		call := &data.Calls[i]
		if call.Arguments == nil {
			call.Arguments = map[string]json.RawMessage{}
		}
		if call.Statement != "" {
			call.Arguments["sql"] = result.AppendString(nil, call.Statement)
		}
	}
	return data.Calls, data.Truncated, nil
}
