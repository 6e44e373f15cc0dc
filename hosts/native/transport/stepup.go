package transport

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/caller"
)

// offerStepUp answers a write that lacks only a scope with 403, at which a client gets a wider token and
// calls again. It is no guard: the server refuses a write that passes here, as one in a batch does.
func (a authenticator) offerStepUp(s *server.MCPServer, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who := caller.From(r.Context())
		if !who.MayStepUp || r.Method != http.MethodPost {
			next(w, r)
			return
		}
		body, ok := readBody(w, r)
		if !ok {
			return
		}
		tool := calledTool(s, body)
		if tool == nil || !changesData(tool.Tool) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			next(w, r)
			return
		}
		scopes := a.gate.scopesToWrite()
		a.logger.Info("write needs a wider token", "caller", who.Name, "address", who.Address, "tool", tool.Tool.Name)
		a.challenge(w, r, insufficientScope, scopes)
		http.Error(w, "forbidden: "+tool.Tool.Name+" changes data, and needs a token with the scope "+scopes[0], http.StatusForbidden)
	}
}

// calledTool is nil unless the message calls a tool that the server has.
func calledTool(s *server.MCPServer, body []byte) *server.ServerTool {
	var request struct {
		Method mcp.MCPMethod `json:"method"`
		Params struct {
			Name string `json:"name"`
		} `json:"params"`
	}
	if json.Unmarshal(body, &request) != nil || request.Method != mcp.MethodToolsCall {
		return nil
	}
	return s.GetTool(request.Params.Name)
}

// changesData does not go by ReadOnlyHint, which is also false for an export that any reader may make.
func changesData(tool mcp.Tool) bool {
	hint := tool.Annotations.DestructiveHint
	return hint != nil && *hint
}
