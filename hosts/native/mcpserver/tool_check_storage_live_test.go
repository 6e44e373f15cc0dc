//go:build kwdb

package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveStorageAndSlowSQLReachEveryNode(t *testing.T) {
	c := mcptest.Start(t, kwdbtest.LiveURL(t), adminAt(kwdbtest.LiveAdminURL(t)))
	contains(t, c.Call("query-slow-sql", `{}`).OK().Text, "Covers every node")
	answer := c.Call("check-storage", `{}`)
	stores := mcptest.Data[storage.Report](answer).Stores
	if len(stores) == 0 || stores[0].FreeBytes <= 0 {
		t.Errorf("no store has free bytes: %+v", stores)
	}
	lacks(t, answer.Text, "Unknown", "Growth:", "did not answer")
}
