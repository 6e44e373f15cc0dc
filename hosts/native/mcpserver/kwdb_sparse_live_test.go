//go:build kwdb

package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// withSparseTable has a sparse table s of some columns. It asks the node, as a build from source has them before its version says so.
func withSparseTable(t *testing.T, database, columns string) (string, *mcptest.Client) {
	uri := mcptest.KWDB(t, database)
	c := mcptest.Start(t, uri)
	made := c.Write("CREATE SPARSE TABLE s (ts TIMESTAMPTZ NOT NULL, " + columns + ") TAGS (dev VARCHAR(8) NOT NULL) PRIMARY TAGS (dev)")
	if strings.Contains(made.Text, `near "sparse"`) {
		made.Fails("A sparse table needs KWDB 3.2.2")
		t.Skip("this version has no sparse tables")
	}
	made.OK()
	return uri, c
}

func TestKWDBLiveASparseTablesStarHasEveryColumn(t *testing.T) {
	uri, c := withSparseTable(t, "mcp_sparse", "a INT4, b INT4")
	mcptest.Exec(t, uri, "INSERT INTO s (ts, a, dev) VALUES ('2026-03-01', 1, 'y')", "INSERT INTO s VALUES ('2026-03-02', 2, 3, 'y')")
	equal(t, c.Rows("SELECT * FROM s WHERE dev = 'y' ORDER BY ts"), `[["2026-03-01T00:00:00Z",1,null,"y"],["2026-03-02T00:00:00Z",2,3,"y"]]`)
}

func TestKWDBLiveASparseTableIsNamedWithItsLimits(t *testing.T) {
	uri, c := withSparseTable(t, "mcp_sparsenamed", "a INT4")
	mcptest.Exec(t, uri, "CREATE TABLE o (ts TIMESTAMPTZ NOT NULL, a INT4) TAGS (dev VARCHAR(8) NOT NULL) PRIMARY TAGS (dev)")
	contains(t, c.Call("describe-schema", `{"database":"mcp_sparsenamed_ts"}`).OK().Text, `"SPARSE TIME SERIES TABLE"`, `"TIME SERIES TABLE"`)
	contains(t, c.Call("describe-schema", `{"table":"s"}`).OK().Text, `"table_type":"SPARSE TIME SERIES TABLE"`, "only some of these columns")
	lacks(t, c.Call("describe-schema", `{"table":"o"}`).OK().Text, "SPARSE", `"sparse"`)
	mcptest.Start(t, uri, mcptest.Unguarded).Write("INSERT INTO o SELECT ts, a, dev FROM s").Fails("export-query")
}

func manyColumns(n int) string {
	columns := make([]string, n)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d INT4", i)
	}
	return strings.Join(columns, ", ")
}

func TestKWDBLiveAWideTableIsDescribedAndGuarded(t *testing.T) {
	t.Run("ordinary", func(t *testing.T) {
		checkWideTable(t, mcptest.KWDB(t, "mcp_ordinarywide",
			"CREATE TABLE s (ts TIMESTAMPTZ NOT NULL, "+manyColumns(2000)+") TAGS (dev VARCHAR(8) NOT NULL) PRIMARY TAGS (dev)"))
	})
	t.Run("sparse", func(t *testing.T) {
		uri, _ := withSparseTable(t, "mcp_sparsewide", manyColumns(19_990))
		checkWideTable(t, uri)
	})
}

func checkWideTable(t *testing.T, uri string) {
	mcptest.Exec(t, uri, "COMMENT ON COLUMN s.c1 IS 'inlet pressure'", "INSERT INTO s (ts, c1, dev) VALUES ('2026-03-01', 1, 'y')")
	network := mcptest.NewProxy(t, mcptest.Address(t, uri))
	c := mcptest.Start(t, mcptest.Through(t, uri, network))
	contains(t, c.Call("describe-schema", `{"table":"s"}`).OK().Text, "inlet pressure")
	contains(t, c.Write("INSERT INTO s (ts, c1, dev) VALUES ('2026-03-01', 2, 'y')", `"dry_run":true`).OK().Text, `"overwritten_rows":1`)
	equal(t, c.Rows("SELECT c1 FROM s"), "[[1]]")
	equal(t, network.Count("WITH COMMENT"), 0)
}
