package mcpserver_test

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/remote"
	"kwdb-mcp-server/hosts/native/transport"
)

// The messages are read as text, since a client's own JSON would round the tokens too.
func TestAProgressTokenIsEchoedExactly(t *testing.T) {
	const (
		hello      = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"pipe","version":"1"}}}`
		modernMeta = `,"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}`
	)
	uri := mcptest.Postgres(t, "")
	tokens := []string{"9007199254740993", "-9223372036854775807", "123456789012345678901234567890", `"9007199254740993"`, "0"}
	calls := func(meta string) (messages []string) {
		for i, token := range tokens {
			messages = append(messages, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"read-query",`+
				`"arguments":{"sql":"SELECT pg_sleep(0.9)"},"_meta":{"progressToken":%s%s}}}`, i+1, token, meta))
		}
		return messages
	}
	batch := "[" + strings.Join(calls(""), ",") + "]"
	bridge := func(t *testing.T, messages ...string) string {
		link, err := remote.NewLink(mcptest.Serve(t, uri), nil)
		must(t, err)
		var out strings.Builder
		must(t, transport.Bridge(t.Context(), link, strings.NewReader(strings.Join(messages, "\n")), &out))
		return out.String()
	}
	for name, converse := range map[string]func(*testing.T) string{
		"stdio": func(t *testing.T) string {
			options := mcpserver.DefaultOptions()
			options.Database.DefaultURI = uri
			server, err := mcpserver.New(options)
			must(t, err)
			defer server.Close()
			var out strings.Builder
			must(t, transport.ServeStdio(t.Context(), server.MCP, strings.NewReader(hello+"\n"+strings.Join(calls(""), "\n")), &out))
			return out.String()
		},
		"HTTP with a session, and the bridge": func(t *testing.T) string { return bridge(t, append([]string{hello}, calls("")...)...) },
		"HTTP with none, and the bridge":      func(t *testing.T) string { return bridge(t, calls(modernMeta)...) },
		"a batch over HTTP": func(t *testing.T) string {
			url := mcptest.Serve(t, uri)
			session := mcptest.Connect(t, url, mcptest.ClientOptions{Revision: "2025-03-26"}).GetSessionId()
			return fetch(t, http.MethodPost, url, batch, mcp.HeaderSessionID+": "+session, "Accept: application/json, text/event-stream")
		},
		"SSE": func(t *testing.T) string {
			url := mcptest.ServeHTTP(t, uri, transport.HTTPOptions{SSE: true})
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
			must(t, err)
			stream, err := http.DefaultClient.Do(request)
			must(t, err)
			defer stream.Body.Close()
			events := bufio.NewReader(stream.Body)
			var endpoint, received string
			_, err = fmt.Fscanf(events, "event: endpoint\ndata: %s", &endpoint)
			must(t, err)
			for _, message := range append([]string{hello}, calls("")...) {
				fetch(t, http.MethodPost, strings.TrimSuffix(url, "/sse")+endpoint, message)
			}
			for strings.Count(received, `"result":`) <= len(tokens) {
				line, err := events.ReadString('\n')
				must(t, err)
				received += line
			}
			return received
		},
	} {
		t.Run(name, func(t *testing.T) {
			received := converse(t)
			for _, token := range tokens {
				contains(t, received, `"progressToken":`+token+"}")
			}
		})
	}
}
