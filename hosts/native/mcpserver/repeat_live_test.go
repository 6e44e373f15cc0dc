//go:build kwdb

package mcpserver_test

import (
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveDroppedTimeSeriesScriptRunsOnce(t *testing.T) {
	root := kwdbtest.LiveURL(t)
	mcptest.Exec(t, root, "DROP DATABASE IF EXISTS mcp_dropped CASCADE", "CREATE TS DATABASE mcp_dropped",
		"CREATE TABLE mcp_dropped.r (ts TIMESTAMPTZ NOT NULL, v INT) TAGS (dev INT NOT NULL) PRIMARY TAGS (dev)")
	t.Cleanup(func() { mcptest.Exec(t, root, "DROP DATABASE mcp_dropped CASCADE") })
	count := func() string { return mcptest.Exec(t, root, "SELECT count(*) FROM mcp_dropped.r") }
	const script = "INSERT INTO mcp_dropped.r VALUES (now(), 1, 1); SELECT pg_sleep(3); INSERT INTO mcp_dropped.r VALUES (now(), 2, 1)"

	url, options := mcptest.Serve(t, root, mcptest.Unguarded), mcptest.ClientOptions{Revision: mcp.ProtocolVersion20260728}
	network := mcptest.NewProxy(t, mcptest.Address(t, url))
	dropping := mcptest.Connect(t, mcptest.Through(t, url, network), options)
	go func() { _, _ = dropping.Try(t.Context(), "write-query", mcptest.SQL(script)) }()
	mcptest.Eventually(t, "the first row is in", func() bool { return count() == "1" })
	network.Down()
	contains(t, mcptest.Connect(t, url, options).Write(script).OK().Text, notRunAgain, `"affected_rows":2`)
	equal(t, count(), "2")
}
