package transport

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
)

// RequestElicitation asks the client's user and waits for the reply.
func (p *peer) RequestElicitation(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	params, err := json.Marshal(request.Params)
	if err != nil {
		return nil, err
	}
	// A random id cannot be mistaken for one of the client's, even in the refusal of a broken reply.
	id := mcp.NewRequestId(rand.Text())
	reply := make(chan *message, 1)
	p.replies.Store(id.String(), reply)
	defer p.replies.Delete(id.String())
	noReplies, done := p.calls.awaitClient()
	defer done()
	p.send(mcp.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION,
		ID:      id,
		Request: mcp.Request{Method: string(mcp.MethodElicitationCreate)},
		Params:  json.RawMessage(params),
	})
	select {
	case m := <-reply:
		return elicitationResult(m)
	case <-noReplies:
		if len(reply) > 0 { // the reply was the last line before EOF
			return elicitationResult(<-reply)
		}
		return nil, errNoReply
	case <-ctx.Done():
		p.send(mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: mcp.Notification{
			Method: string(mcp.MethodNotificationCancelled),
			Params: mcp.NotificationParams{AdditionalFields: map[string]any{"requestId": id}},
		}})
		return nil, ctx.Err()
	}
}

func elicitationResult(m *message) (*mcp.ElicitationResult, error) {
	if m.Error != nil {
		return nil, fmt.Errorf("elicitation failed: %s", m.Error.Message)
	}
	var result mcp.ElicitationResult
	if err := json.Unmarshal(m.Result, &result); err != nil {
		return nil, fmt.Errorf("read the reply to an elicitation: %w", err)
	}
	return &result, nil
}

func (p *peer) deliverReply(m *message) bool {
	reply, ok := p.replies.LoadAndDelete(m.ID.String())
	if ok {
		reply.(chan *message) <- m
	}
	return ok
}
