//go:build kwdb

package mcpserver_test

import (
	"crypto/rand"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// KWDB reads a table's meta.sql by running it.
func TestKWDBLiveRestoreRunsNoDefinitionWhileItLooks(t *testing.T) {
	uri := mcptest.KWDB(t, "looked", "USE looked_rel", "CREATE TABLE items (a int)", "INSERT INTO items VALUES (1)")
	location := "nodelocal://1/mcp_looked/" + rand.Text()
	mcptest.Exec(t, uri, "EXPORT INTO CSV '"+location+"' FROM DATABASE looked_rel")
	mcptest.Exec(t, uri, "DROP TABLE looked_rel.items")
	c := mcptest.Start(t, kwdbtest.WithDatabase(uri, "looked_rel"))
	restoreCall(c, location+"/public/items", `,"dry_run":true`)
	restoreCall(c, location+"/public/items").Fails("folder")
	equal(t, c.Rows("SHOW TABLES"), "[]")
	equal(t, *restored(c, location).Tables[0].RestoredRows, 1)
}
