package transport

import (
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
)

// callKey lets a client with no session stop a write, which closing its request does not: the call and its
// cancellation carry the same caller.CallKeyHeader.
type callKey struct {
	owner owner
	key   string
}

// cancelFunc stops the call that a request made, or of a batch's calls the one with this id.
type cancelFunc func(id mcp.RequestId)

func callKeyOf(r *http.Request) callKey {
	return callKey{ownerOf(r.Context()), r.Header.Get(caller.CallKeyHeader)}
}

// registerCallKey leaves a key with the request that has it, since a cancellation carries it too.
func (h *streamable) registerCallKey(r *http.Request, cancel cancelFunc) (unregister func()) {
	if key := callKeyOf(r); key.key != "" {
		if _, taken := h.cancelByKey.LoadOrStore(key, cancel); !taken {
			return func() { h.cancelByKey.Delete(key) }
		}
	}
	return func() {}
}

// cancelByCallKey does nothing unless raw is a cancellation, and r has the key of a running request.
func (h *streamable) cancelByCallKey(r *http.Request, raw []byte) {
	if cancel, ok := h.cancelByKey.Load(callKeyOf(r)); ok {
		if m := parseMessage(raw); m.isCancellation() {
			cancel.(cancelFunc)(m.Params.RequestID)
		}
	}
}
