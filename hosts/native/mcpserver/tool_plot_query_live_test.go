//go:build kwdb

package mcpserver_test

import (
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveSpikeInAMillionRowsIsInTheChart(t *testing.T) {
	uri := kwdbtest.WithDatabase(kwdbtest.LiveURL(t), "mcp_spike_ts")
	mcptest.KWDB(t, "mcp_spike")
	plantReadings(t, uri, "readings", 10, 100_000)
	mcptest.Exec(t, uri, "INSERT INTO readings VALUES ('2026-01-21 20:00:00+00', 950, 7)") // in the place of minute 30,000
	c := mcptest.Start(t, uri, exportingTo(t.TempDir()), withQueryTimeout(time.Hour))

	answer := c.Call("plot-query", mcptest.SQL("SELECT ts, kw FROM readings"))
	contains(t, answer.Text, `"row_count":1000000`, `"max":950,"max_at":"2026-01-21T20:00:00Z"`)
	checkSpike(t, pictureOf(t, answer), 0.3)

	summary, text := exported(t, c, "SELECT ts, kw, unit FROM readings")
	equal(t, summary.RowCount, 1_000_000)
	equal(t, strings.Count(text, "\n2026-01-21T20:00:00Z,950,7\n"), 1)

	mcptest.Exec(t, uri, "INSERT INTO readings VALUES ('2026-01-01 00:00:30+00', 1, 7)")
	c.Call("plot-query", mcptest.SQL("SELECT ts, kw FROM readings")).Fails("over 1,000,000 rows")
}
