//go:build e2e

package e2e

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// waitForWrite waits for a write's result, and for the schema that is then read again. A recording holds the
// answers to each statement in their order, so those reads must not race with the next write.
func (p *page) waitForWrite(panel string, fragments ...string) {
	p.t.Helper()
	p.waitFor(panel+" .view", fragments...)
	p.waitFor("#tree[aria-busy=false]")
}

func TestKWDBAChartAnUndoAndARestoreInTheConsole(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_way_back",
		"CREATE TABLE power (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (feeder INT4 NOT NULL, slot INT4 NOT NULL) PRIMARY TAGS (feeder, slot)",
		`INSERT INTO power VALUES ('2026-05-01 00:00:00+00', 1, 1, 1), ('2026-05-01 01:00:00+00', 2, 1, 1), ('2026-05-01 02:00:00+00', 3, 1, 1),
			('2026-05-01 00:00:01+00', 5, 1, 2), ('2026-05-01 01:00:01+00', 4, 1, 2)`,
		"CREATE TABLE mcp_way_back_rel.sites (id INT8 PRIMARY KEY)", "INSERT INTO mcp_way_back_rel.sites VALUES (1), (2)")
	t.Cleanup(func() { mcptest.Exec(t, uri, "DROP DATABASE IF EXISTS mcp_way_back_rel_restored CASCADE") })
	p := open(t, mcptest.Serve(t, uri))
	p.waitFor("#tree summary", "power")
	p.chartOf("SELECT ts, feeder, slot, kw FROM power ORDER BY ts", "5 rows")
	mcptest.Equal(t, p.texts("#sql .u-label"), "UTC|feeder 1, slot 1|feeder 1, slot 2")

	t.Log("a write to another database is headed with that one")
	p.setField("#statement", "DELETE FROM mcp_way_back_rel.sites WHERE id = 1")
	p.click("#run-write")
	p.waitFor("#confirm .place strong", "mcp_way_back_rel.sites")
	p.click("#confirm-no")

	t.Log("a device's tags are no row")
	p.runWrite("DELETE FROM power WHERE feeder = 1 AND slot = 1")
	p.answerYes("power")
	p.waitForWrite("#sql", "It affected 3 rows")
	p.click("#sql .undo")
	p.waitFor("#confirm-preview", "It would put back 3 missing rows and put back the tags of 1 device.")
	p.checkLayout("undo-of-a-device")
	p.approveWrite()
	p.waitForWrite("#sql", "It restored 3 rows and put back the tags of 1 device.")

	p.submitTool("backup-database", "database=mcp_way_back_rel")
	p.approveWrite()
	p.waitForWrite("#tools", "The backup is verified.")
	p.click("#tools .view button", "Restore a copy")
	p.waitFor("#confirm-preview", "mcp_way_back_rel_restored", "It would restore 2 rows in 1 table.")
	p.checkLayout("restore-preview")
	p.approveWrite()
	p.waitForWrite("#tools", "It restored and verified 1 table.")
	p.checkLayout("restore-backup")
	mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM mcp_way_back_rel_restored.sites"), "2")
}
