package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/native/mcptest"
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

func TestKWDBListsOfPrimaryTagsAreRightOrDoubted(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_pairs_read", twoTagTable, twoTagRows))
	read := func(condition string) (rows, notice string) {
		table := c.Read("SELECT kw FROM p WHERE "+condition+" ORDER BY kw", `"format":"arrays"`).Table()
		return string(table.Rows), table.Metadata.Notice
	}
	for _, condition := range []string{fourDevices, "site = ANY (ARRAY['a', 'b']) AND unit = ANY (ARRAY[1, 2])"} {
		rows, notice := read(condition)
		equal(t, rows, "[[1],[4]]")
		contains(t, notice, "MAY BE WRONG", "IS TRUE")
	}
	for _, condition := range []string{"(" + fourDevices + ") IS TRUE", "site IN ('a', 'b') AND unit IN (1, 2, 9)"} {
		rows, notice := read(condition)
		equal(t, rows+notice, "[[1],[2],[3],[4]]")
	}
	equal(t, explain(c, "SELECT kw FROM p WHERE "+fourDevices).Findings[0].Rule, "misread-tag-lists")

	c.Write("CREATE TABLE one (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (unit INT NOT NULL) PRIMARY TAGS (unit)").OK()
	contains(t, c.Read("SELECT kw FROM one WHERE unit IN (1, 2) AND unit IN (2, 3)").Table().Metadata.Notice, "MAY BE WRONG")

	const scope = `"table":"p","since":"2026-07-31","until":"2026-08-02","where":"` + fourDevices + `"`
	contains(t, c.Call("find-gaps", `{"interval":"1h",`+scope+`}`).OK().Text, `"device_count":4`)
	equal(t, findAnomalies(c, "{"+scope+"}").DeviceCount, 4)
}

func TestKWDBOneDevicesTotalIsRightOrDoubted(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_pairs_total", twoTagTable, twoTagRows)
	// The fault needs two threads, which KWDB otherwise uses only at times.
	mcptest.Exec(t, uri, "SET CLUSTER SETTING ts.parallel_degree = 2")
	t.Cleanup(func() { mcptest.Exec(t, uri, "RESET CLUSTER SETTING ts.parallel_degree") })
	c := mcptest.Start(t, uri)
	const device = " FROM p WHERE site = 'b' AND unit = 2"
	for range 8 { // the two rows come in either order
		equal(t, shown(dryRun(c, "DELETE"+device).AffectedRows), "1")
	}
	total := c.Read("SELECT sum(kw)" + device).Table()
	equal(t, total.Metadata.RowCount == 1, has(t, release.WholeTotals))
	equal(t, total.Metadata.Notice == "", has(t, release.WholeTotals))
	grouped := c.Read("SELECT sum(kw)"+device+" GROUP BY site, unit", `"format":"arrays"`).Table()
	equal(t, string(grouped.Rows)+grouped.Metadata.Notice, "[[4]]")
}
