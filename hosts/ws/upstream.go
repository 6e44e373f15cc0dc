package ws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/remote"
)

// upstream is the MCP server, reached as any client reaches it.
type upstream struct {
	link   *remote.Link
	lastID atomic.Int64
}

func newUpstream(o Options) (*upstream, error) {
	link, err := remote.NewLink(o.ServerURL, o.Headers)
	if err != nil {
		return nil, err
	}
	link.Introduce(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":%q,`+
		`"capabilities":{"elicitation":{}},"clientInfo":{"name":%q,"version":%q}}}`, mcp.ProtocolVersion20251125, ClientName, o.Version))
	return &upstream{link: link}, nil
}

// relay sends a page's request, and keeps both messages as text so that no value is rounded on the way.
func (u *upstream) relay(ctx context.Context, r request) (reply, error) {
	if r.Method == string(mcp.MethodInitialize) || r.Method == "" {
		return reply{}, errors.New("method must be an MCP request other than initialize")
	}
	if !r.Confirmed && writes(r) {
		return reply{NeedsConfirmation: true}, nil
	}
	message, err := result.Marshal(struct {
		JSONRPC string `json:"jsonrpc"`
		remote.Envelope
	}{mcp.JSONRPC_VERSION, remote.Envelope{ID: strconv.AppendInt(nil, u.lastID.Add(1), 10), Method: mcp.MCPMethod(r.Method), Params: r.Params}})
	if err != nil {
		return reply{}, err
	}
	answer := reply{Request: string(message)}
	err = u.link.Send(ctx, message, func(received []byte) {
		var e remote.Envelope
		if _ = json.Unmarshal(received, &e); e.Method == mcp.MethodElicitationCreate {
			u.confirm(ctx, e.ID, r.Confirmed)
		} else if e.Method == "" {
			answer.Response = string(received)
		}
	})
	if err == nil && answer.Response == "" {
		err = errors.New("the server sent no answer")
	}
	return answer, err
}

// confirm answers the server's question with what the person has already said on the page.
func (u *upstream) confirm(ctx context.Context, id json.RawMessage, confirmed bool) {
	answer := `{"action":"decline"}`
	if confirmed {
		answer = `{"action":"accept","content":{"confirm":true}}`
	}
	// If this is lost, so is the call, which reports it.
	_ = u.link.Send(ctx, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, answer), func([]byte) {})
}

func writes(r request) bool {
	var params struct {
		Name      string
		Arguments map[string]json.RawMessage
	}
	_ = json.Unmarshal(r.Params, &params)
	return r.Method == string(mcp.MethodToolsCall) && params.Name == "write-query" && string(params.Arguments["dry_run"]) != "true"
}
