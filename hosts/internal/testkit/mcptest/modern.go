package mcptest

import (
	"fmt"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/remote"
)

// Modern sends one 2026-07-28 request from a client that can elicit, and returns the answer as text.
// members are those of its params; headers are "Name: value".
func Modern(t testing.TB, url string, method mcp.MCPMethod, members string, headers ...string) (answer string) {
	t.Helper()
	link, err := remote.NewLink(url, headers)
	Must(t, err)
	defer link.Close()
	Must(t, link.Send(t.Context(), fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s,"_meta":{%q:"2026-07-28",%q:{"elicitation":{}}}}}`,
		method, members, mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientCapabilities), func(message []byte) { answer = string(message) }))
	return answer
}
