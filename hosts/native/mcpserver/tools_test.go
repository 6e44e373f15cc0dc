package mcpserver_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func toolNames(t *testing.T, c *mcptest.Client) string {
	t.Helper()
	list, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
	must(t, err)
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func TestToolListIsSmallAndTrue(t *testing.T) {
	c := mcptest.Start(t, "", savingTo(t.TempDir()))
	answer, err := c.GetTransport().SendRequest(t.Context(), transport.JSONRPCRequest{JSONRPC: "2.0", ID: mcp.NewRequestId("list"), Method: "tools/list"})
	must(t, err)
	var list mcp.ListToolsResult
	encoded := answer.Result
	must(t, json.Unmarshal(encoded, &list))
	contains(t, string(encoded), `"undo-write"`)
	if len(encoded) >= 13500 {
		t.Errorf("tools/list takes %d bytes", len(encoded))
	}
	lacks(t, string(encoded), "anyOf", "$ref")
	equal(t, strings.Count(string(encoded), `"type":"array"`), strings.Count(string(encoded), `"items"`))
	for _, tool := range list.Tools {
		writes := tool.Name == "write-query" || tool.Name == "backup-database" || tool.Name == "restore-backup" || tool.Name == "undo-write"
		equal(t, *tool.Annotations.DestructiveHint, writes)
		equal(t, *tool.Annotations.ReadOnlyHint, !writes)
	}
}

func TestToolsCanBeWithheld(t *testing.T) {
	readOnly := mcptest.Start(t, mcptest.Demo(t), func(o *mcpserver.Options) { o.ReadOnly = true })
	lacks(t, toolNames(t, readOnly), "write-query")
	readOnly.Read("DELETE FROM meters").Fails("read-only server")
	contains(t, refusedCall(t, readOnly, "write-query", mcptest.SQL("DELETE FROM absent")), "--read-only")
	equal(t, toolNames(t, mcptest.Start(t, "", func(o *mcpserver.Options) { o.Tools = []string{"read-query"} })), "read-query")

	options := mcpserver.DefaultOptions()
	options.Tools = []string{"read_query"}
	if _, err := mcpserver.New(options); err == nil || !strings.Contains(err.Error(), "read-query") {
		t.Errorf("a wrong tool name gave %v", err)
	}
}
