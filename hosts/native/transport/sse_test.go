package transport

import (
	"strings"
	"testing"
)

func TestSSETenantAndElicitation(t *testing.T) {
	h := startHTTP(t, HTTPOptions{SSE: true})
	endpoint, events, _ := h.openSSE("X-Database-URI", "opened", "X-Admin-Base-URL", "admin")
	h.post(202, endpoint, initialize)
	await(t, events)
	h.post(202, endpoint, callTool(1, "tenant"), "X-Database-URI", "posted")
	contains(t, await(t, events), "posted|admin")
	h.post(202, endpoint, callTool(2, "tenant"))
	contains(t, await(t, events), "opened|admin")
	h.post(202, endpoint, callTool(3, "ask"))
	h.post(202, endpoint, acceptReply(t, await(t, events)))
	contains(t, await(t, events), `"id":3`, "accept")
}

func TestSSEBaseURL(t *testing.T) {
	h := startHTTP(t, HTTPOptions{SSE: true, BaseURL: "https://mcp.example/kwdb/"})
	endpoint, events, _ := h.openSSE("Host", "mcp.example")
	contains(t, endpoint, "https://mcp.example/kwdb/message?sessionId=")
	for _, stripped := range []string{"https://mcp.example", "https://mcp.example/kwdb"} {
		h.post(202, strings.TrimPrefix(endpoint, stripped), ping)
		contains(t, await(t, events), `"ping"`)
	}
}

func TestDroppedSSEStreamCancelsItsCalls(t *testing.T) {
	h := startHTTP(t, HTTPOptions{SSE: true})
	endpoint, _, stream := h.openSSE()
	h.post(202, endpoint, callTool(1, "wait"))
	await(t, h.started)
	must(t, stream.Close())
	await(t, h.cancelled)
	await(t, h.forgotten)
	h.post(404, endpoint, ping)
}

func TestSSEShutdownDeliversRunningCalls(t *testing.T) {
	h := startHTTP(t, HTTPOptions{SSE: true})
	_, idle, _ := h.openSSE()
	endpoint, events, _ := h.openSSE()
	h.post(202, endpoint, callTool(1, "wait"))
	await(t, h.started)
	h.stop()
	awaitEnd(t, idle)
	close(h.release)
	contains(t, await(t, events), "released")
	must(t, await(t, h.done))
}
