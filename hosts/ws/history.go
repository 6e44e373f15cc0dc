package ws

import (
	"context"
	"encoding/json"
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

// callsAfter gives calls oldest first, each with all the arguments that would repeat it.
func (u *upstream) callsAfter(ctx context.Context, id int64) (calls []history.Entry, more bool, err error) {
	var envelope struct {
		Data struct {
			Calls     []history.Entry
			Truncated bool
		}
	}
	params := fmt.Sprintf(`{"name":"query-history","arguments":{"limit":%d,"after":"%d"}}`, historyPage, id)
	if err := u.fetchDocument(ctx, historyTimeout, mcp.MethodToolsCall, params, &envelope); err != nil {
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
