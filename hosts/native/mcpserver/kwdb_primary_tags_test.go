package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// Given a list for each primary tag, KWDB pairs the lists by position, and so finds only a 1 and b 2.
const (
	twoTagTable = "CREATE TABLE p (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (site VARCHAR(8) NOT NULL, unit INT NOT NULL, floor INT) PRIMARY TAGS (site, unit)"
	twoTagRows  = `INSERT INTO p VALUES ('2026-08-01', 1, 'a', 1, 1), ('2026-08-01', 2, 'a', 2, 1), ('2026-08-01', 3, 'b', 1, 1), ('2026-08-01', 4, 'b', 2, 1),
		('2026-08-01', 5, 'b', 3, 1)`
	fourDevices = "site IN ('a', 'b') AND unit IN (1, 2)"
)

func TestKWDBOverwritesAreFoundAndUndoneForEveryPairOfPrimaryTags(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_pairs", twoTagTable, twoTagRows)
	c := mcptest.Start(t, uri, savingTo(t.TempDir()))
	const crosswise = "INSERT INTO p VALUES ('2026-08-01', 8, 'a', 2, 1), ('2026-08-01', 9, 'b', 1, 7)"
	c.Write(crosswise, `"on_conflict":"refuse"`).Fails("overwrite 2 existing readings")
	writeAndUndo(t, c, rowsOf(c, "SELECT * FROM p ORDER BY site, unit"), crosswise, 2)
	contains(t, insert(t, c, crosswise, "2 overwritten, 0 discarded, lost []"), "SET floor = 7 WHERE site = 'b' AND unit = 1")
}

func TestKWDBAnImportMeetsEveryPairOfPrimaryTags(t *testing.T) {
	im := startImporting(t, mcptest.KWDB(t, "mcp_pairs_import", twoTagTable, twoTagRows), mcptest.ClientOptions{})
	const crosswise, all = "ts,kw,site,unit\n2026-08-01,8,a,2\n2026-08-01,9,b,1\n", "SELECT kw FROM p ORDER BY site, unit"
	im.text(crosswise, "p").Fails("2 already exist")
	contains(t, im.text(crosswise, "p", `"on_conflict":"skip"`).OK().Text, `"skipped_rows":2`)
	overwritten := im.text(crosswise, "p", `"on_conflict":"overwrite"`).OK()
	equal(t, im.Rows(all), "[[1],[8],[9],[4],[5]]")
	undoCall(im.Client, mcptest.Data[undoable](overwritten).UndoID).OK()
	equal(t, im.Rows(all), "[[1],[2],[3],[4],[5]]")
}

func TestKWDBADeviceWithNoReadingsKeepsItsTags(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_idle", twoTagTable, twoTagRows, "DELETE FROM p WHERE ts < '2026-08-02'")
	c := mcptest.Start(t, uri, savingTo(t.TempDir()))
	tags := rowsOf(c, "SELECT * FROM [SHOW TAG VALUES FROM p] ORDER BY site, unit")
	const update = "UPDATE p SET floor = 7 WHERE p.site = 'b' AND unit = 1"
	equal(t, shown(dryRun(c, update).AffectedRows), "1")
	writeAndUndo(t, c, tags, update, 1)
	contains(t, insert(t, c, "INSERT INTO p VALUES ('2026-08-01', 8, 'a', 2, 1), ('2026-08-01', 9, 'b', 1, 7)", nothingLost),
		"SET floor = 7 WHERE site = 'b' AND unit = 1")
}

func TestKWDBOneDevicesTotalIsOneRow(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_pairs_total", twoTagTable, twoTagRows)
	// The fault needs two threads, which KWDB otherwise uses only at times.
	mcptest.Exec(t, uri, "SET CLUSTER SETTING ts.parallel_degree = 2")
	t.Cleanup(func() { mcptest.Exec(t, uri, "RESET CLUSTER SETTING ts.parallel_degree") })
	c := mcptest.Start(t, uri)
	const device = " FROM p WHERE site = 'b' AND unit = 2"
	for range 8 { // the two rows come in either order
		equal(t, shown(dryRun(c, "DELETE"+device).AffectedRows), "1")
	}
	equal(t, c.Rows("SELECT sum(kw)"+device), "[[4]]")
}
