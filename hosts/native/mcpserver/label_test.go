package mcpserver_test

import (
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func TestLabelIsInTitleAndInstructions(t *testing.T) {
	discover := func(label string) string {
		url := mcptest.Serve(t, "", func(o *mcpserver.Options) { o.Label = label })
		return mcptest.Modern(t, url, mcp.MethodServerDiscover, `"unused":0`)
	}
	contains(t, discover(" production\n"), `"name":"KWDB (KaiwuDB) MCP Server"`, `"title":"KWDB (production)"`, "labels this server: production.", "describe-schema")
	contains(t, discover("生产 1"), `"title":"KWDB (生产 1)"`)
	lacks(t, discover(""), `"title"`, "labels this server")
}

func TestLabelMustBeShortAndVisible(t *testing.T) {
	for _, label := range []string{strings.Repeat("x", 41), "a\x1b[2Jb", "test\u202eprod", "\xff"} {
		options := mcpserver.DefaultOptions()
		options.Label = label
		if _, err := mcpserver.New(options); err == nil || !strings.Contains(err.Error(), "--label") {
			t.Errorf("%q gave %v", label, err)
		}
	}
}
