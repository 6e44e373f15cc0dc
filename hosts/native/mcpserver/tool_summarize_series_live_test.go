//go:build kwdb

package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveSimulatedMetersGetTheirTrueUseBack(t *testing.T) {
	const database = "mcp_simulation"
	root := kwdbtest.LiveURL(t)
	mcptest.Exec(t, root, "DROP DATABASE IF EXISTS "+database+" CASCADE", "CREATE TS DATABASE "+database)
	t.Cleanup(func() { mcptest.Exec(t, root, "DROP DATABASE "+database+" CASCADE") })
	uri := kwdbtest.WithDatabase(root, database)
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Europe/Berlin"))
	for seed, table := range []string{"spring", "autumn"} {
		s := simulate(t, uint64(seed), 150, clockChanges[seed])
		mcptest.Exec(t, uri, "CREATE TABLE "+table+" (ts TIMESTAMPTZ NOT NULL, kwh FLOAT8) TAGS (site VARCHAR(8) NOT NULL, meter INT4 NOT NULL) PRIMARY TAGS (site, meter)",
			s.insert(table))
		s.check(t, c, table)
	}
}
