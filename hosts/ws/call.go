package ws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/remote"
)

// call sends a page's request to the server, but holds back a write that the person has not confirmed.
func (p *peer) call(ctx context.Context, r request) (reply, error) {
	method := mcp.MCPMethod(r.Method)
	if method == mcp.MethodInitialize || method == "" {
		return reply{}, errors.New("method must be an MCP request other than initialize")
	}
	if method == mcp.MethodToolsCall && !r.Confirmed {
		if writes, err := p.wouldWrite(ctx, r.Params); writes || err != nil {
			return reply{NeedsConfirmation: writes}, err
		}
	}
	ask := func(ctx context.Context, question string) bool {
		if r.Answers {
			return p.askPerson(ctx, r.ID, question)
		}
		return r.Confirmed
	}
	send := func() (reply, error) { return p.server.relay(ctx, r.Session, method, r.Params, ask) }
	if !r.Confirmed {
		return withinRateLimit(ctx, send)
	}
	answer, err := send()
	if errors.Is(err, remote.ErrSessionEnded) { // the person said yes to a server that may have had another database
		_, err = p.wouldWrite(ctx, r.Params) // which tells the page of the new one
		return reply{NeedsConfirmation: err == nil}, err
	}
	return answer, err
}

func (p *peer) askPerson(ctx context.Context, id int64, question string) bool {
	answer := make(chan bool, 1)
	p.asked.Store(id, answer)
	defer p.asked.CompareAndDelete(id, answer)
	p.send(reply{Event: "question", ID: id, Question: question})
	select {
	case yes := <-answer:
		return yes
	case <-ctx.Done():
		return false
	}
}

// wouldWrite reports whether a tools/call may change data, by what the server declares of the tool.
func (p *peer) wouldWrite(ctx context.Context, params json.RawMessage) (bool, error) {
	var call struct {
		Name      string
		Arguments map[string]json.RawMessage
	}
	_ = json.Unmarshal(params, &call) // the server reports params of the wrong shape
	if t, listed := p.server.tools.Load().byName[call.Name]; listed && !t.writes() {
		return false, nil
	}
	// The server may have been restarted with other tools since the last look.
	tools, err := p.server.listTools(ctx)
	if err != nil {
		return false, err
	}
	p.showTools(tools) // the page's dialog needs them, for its preview
	t, listed := tools.byName[call.Name]
	if reason := p.server.whyNoWrites(tools); call.Name == writeQuery && reason != "" {
		return false, fmt.Errorf("%s Nothing was sent.", reason) //nolint:staticcheck // sentences, for the page
	}
	// The server refuses a tool that it does not list, and says why.
	isDryRun := t.hasDryRun() && string(call.Arguments["dry_run"]) == "true"
	listsSavedWrites := call.Name == undoWrite && call.Arguments["undo_id"] == nil
	return listed && t.writes() && !isDryRun && !listsSavedWrites, nil
}
