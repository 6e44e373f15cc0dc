package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestAPoorGuideMatchGivesHeadingsOnly(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	poor := c.Call("search-guides", `{"query":"docker swarm overlay network"}`).OK().Text
	contains(t, poor, `"sections":[]`, "Nothing matched well", "Try it in a Docker container")
	if len(poor) > 600 {
		t.Errorf("it takes %d bytes: %s", len(poor), poor)
	}
	good := c.Call("search-guides", `{"query":"Try it in a Docker container"}`).OK().Text
	contains(t, good, "docker run")
	lacks(t, good, "Nothing matched")
}
