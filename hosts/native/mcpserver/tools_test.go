package mcpserver_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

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
	for _, chartsAsFiles := range []bool{false, true} {
		url := mcptest.Serve(t, "", func(o *mcpserver.Options) {
			o.ImportDir, o.ExportDir, o.ChartsAsFiles = t.TempDir(), t.TempDir(), chartsAsFiles
		})
		// The newest revision has the most around the list.
		sent := mcptest.Modern(t, url, mcp.MethodToolsList, `"cursor":""`)
		withApps := mcptest.ModernWith(t, `{"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`, url, mcp.MethodToolsList, `"cursor":""`)
		contains(t, withApps, `"zoom-chart"`)
		if t.Logf("tools/list takes %d bytes, and %d with MCP Apps", len(sent), len(withApps)); max(len(sent), len(withApps)) >= 13500 {
			t.Error("that is too many")
		}
		contains(t, sent, `"undo-write"`, `"import-file"`, `"export-query"`, `numbers too`, `write NULL in the SQL`)
		lacks(t, sent, "anyOf", "$ref", `"type":[`)
		equal(t, strings.Count(sent, `"type":"array"`), strings.Count(sent, `"items"`))
		var answer struct{ Result mcp.ListToolsResult }
		must(t, json.Unmarshal([]byte(sent), &answer))
		equal(t, len(answer.Result.Tools), 20)
		for _, tool := range answer.Result.Tools {
			want := `{"readOnlyHint":true,"openWorldHint":false}`
			switch draws := slices.Contains([]string{"plot-query", "query-metrics", "find-anomalies", "forecast"}, tool.Name); {
			case slices.Contains([]string{"write-query", "undo-write", "import-file", "backup-database", "restore-backup"}, tool.Name):
				want = `{"destructiveHint":true,"openWorldHint":false}`
			case tool.Name == "export-query", draws && chartsAsFiles:
				want = `{"destructiveHint":false,"openWorldHint":false}`
			}
			annotations, err := json.Marshal(tool.Annotations)
			must(t, err)
			equal(t, tool.Name+string(annotations), tool.Name+want)
		}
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
