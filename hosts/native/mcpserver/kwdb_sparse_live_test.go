//go:build kwdb

package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveASparseTablesStarHasEveryColumn(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_sparse")
	if !has(t, release.SparseTables) {
		t.Skip("this version has no sparse tables")
	}
	mcptest.Exec(t, uri, "CREATE SPARSE TABLE s (ts TIMESTAMPTZ NOT NULL, a INT4, b INT4) TAGS (dev VARCHAR(8) NOT NULL) PRIMARY TAGS (dev)",
		"INSERT INTO s (ts, a, dev) VALUES ('2026-03-01', 1, 'y')", "INSERT INTO s VALUES ('2026-03-02', 2, 3, 'y')")
	equal(t, mcptest.Start(t, uri).Rows("SELECT * FROM s WHERE dev = 'y' ORDER BY ts"), `[["2026-03-01T00:00:00Z",1,null,"y"],["2026-03-02T00:00:00Z",2,3,"y"]]`)
}
