package ws_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func TestAnOpenPageLeavesTheRateToTheAssistant(t *testing.T) {
	// The allowance is two calls, and the page's look at the database takes one.
	server := mcptest.Serve(t, mcptest.Demo(t), func(o *mcpserver.Options) { o.RateLimit = 2 })
	p := open(t, startConsole(t, server, 0))
	p.untilText(`"full_version":"PostgreSQL`)
	assistant := mcptest.Connect(t, server, mcptest.ClientOptions{})
	for range 20 {
		assistant.Call("query-history", `{}`).OK()
	}
	assistant.Read("SELECT 'served'").OK()
	p.untilText(`"event":"history"`, "'served'")
}
