package mcpserver_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const (
	// provedRead goes as it is written, and fencedRead does not. Both find the reading 100 of t.
	provedRead = "SELECT * FROM t WHERE dev = 3 LIMIT 5"
	fencedRead = "SELECT * FROM t WHERE v + n = 101 LIMIT 5"
	lastOfT    = `[["2026-03-01T00:00:00Z",100,1,true,3,"a"]]`
)

func TestKWDBReadsInsideAWriteAreRight(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_inner", twoTagTable, twoTagRows,
		"CREATE TABLE archive (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (site VARCHAR(8) NOT NULL, unit INT NOT NULL, floor INT) PRIMARY TAGS (site, unit)",
		"CREATE TABLE mcp_inner_rel.kept (kw FLOAT8 PRIMARY KEY)", "INSERT INTO mcp_inner_rel.kept VALUES (1), (2), (3), (4), (5)",
		"CREATE TABLE mcp_inner_rel.pairs (unit INT, kw FLOAT8)")
	c := mcptest.Start(t, uri)
	const kept, archived, pairs = "SELECT kw FROM mcp_inner_rel.kept ORDER BY kw", "SELECT kw FROM archive ORDER BY kw", "SELECT * FROM mcp_inner_rel.pairs"
	checkPreview(t, c, archived, "INSERT INTO archive SELECT * FROM p WHERE "+fourDevices, "", 4)
	equal(t, c.Rows(archived), "[[1],[2],[3],[4]]")
	const deleteOthers = "DELETE FROM mcp_inner_rel.kept WHERE kw NOT IN (SELECT kw FROM p WHERE " + fourDevices + ")"
	if !has(t, release.Routines) { // KWDB 2.2 lets no write to a relational table read a time-series one
		c.Write(deleteOthers).Fails("Mixed DML")
		return
	}
	checkPreview(t, c, kept, deleteOthers, "", 1)
	equal(t, c.Rows(kept), "[[1],[2],[3],[4]]")
	// Under a bare star, KWDB would put the tag after the value.
	written := c.Write("INSERT INTO mcp_inner_rel.pairs SELECT * FROM (SELECT unit, kw FROM p WHERE unit = 3) AS s").Table()
	equal(t, c.Rows(pairs), "[[3,5]]")
	contains(t, written.Metadata.Query, "WITH ORDINALITY")
}

func TestKWDBAScriptReadsWhatItsEarlierStatementsLeft(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_turns", readingsTable, julyReadings, "CREATE TABLE mcp_turns_rel.readings (voltage FLOAT8)",
		"INSERT INTO mcp_turns_rel.readings VALUES (9)"))
	last := func(script string) string { return string(c.Write(script).Table().Rows) }
	equal(t, last(twoTagTable+"; "+twoTagRows+"; SELECT count(*) FROM p WHERE "+fourDevices), `[{"count":4}]`)
	equal(t, last("ALTER TABLE p ADD COLUMN w INT4; SELECT * FROM p WHERE kw * 2 = 10"),
		`[{"ts":"2026-08-01T00:00:00Z","kw":5,"w":null,"site":"b","unit":3,"floor":1}]`)
	const touch = "UPDATE mcp_turns_rel.readings SET voltage = 9 WHERE voltage = 9; "
	equal(t, last(touch+"SET timezone = 'Asia/Kolkata'; "+countsBy("time_bucket(ts, '1d')")),
		`[{"d":"2026-07-01T00:00:00+05:30","count":2},{"d":"2026-07-02T00:00:00+05:30","count":1}]`)
	// Each name is a time-series table in one database, and not in the other.
	equal(t, last(touch+"USE mcp_turns_rel; SELECT * FROM readings WHERE voltage * 2 > 0"), `[{"voltage":9}]`)
	equal(t, last(touch+"USE mcp_turns_rel; SELECT * FROM readings; USE mcp_turns_ts; SELECT sum(meter_id)::INT8 AS n FROM readings GROUP BY meter_id"), `[{"n":3}]`)
}

func TestKWDBEveryToolReadsRightly(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_ways", threeDeviceTable, threeDeviceRows, twoTagTable, twoTagRows), exportingTo(t.TempDir()))
	for _, scope := range []struct {
		table, where string
		devices      int
	}{
		{"p", fourDevices, 4},
		{"t", twoSpans, 2},
		{"t", "dev IN (1, 2) AND dev IN (2, 3)", 1},
		{"t", "dev IN (SELECT dev FROM t WHERE ts >= '2026-03-03')", 2},
	} {
		members := `"table":"` + scope.table + `","since":"2026-02-28","until":"2026-08-02","where":"` + scope.where + `"`
		if got := [2]int{findGaps(c, `"interval":"1d",`+members).DeviceCount, findAnomalies(c, "{"+members+"}").DeviceCount}; got != [2]int{scope.devices, scope.devices} {
			t.Errorf("%s: got %v devices, want %d", scope.where, got, scope.devices)
		}
	}
	const spans = "SELECT ts, v FROM t WHERE " + twoSpans + " ORDER BY ts"
	contains(t, c.Call("plot-query", mcptest.SQL(spans)).OK().Text, `"count":2,`, `"min":1,`, `"max":30,`)
	_, text := exported(t, c, spans)
	equal(t, text, "ts,v\n2026-03-01T00:00:00Z,1\n2026-03-03T00:00:00Z,30\n")
}

func TestKWDBARewriteIsShown(t *testing.T) {
	direct := mcptest.KWDB(t, "mcp_shown", threeDeviceTable, threeDeviceRows)
	network := mcptest.NewProxy(t, mcptest.Address(t, direct))
	c := mcptest.Start(t, mcptest.Through(t, direct, network))
	equal(t, c.Read(provedRead).Table().Metadata.Query, provedRead)
	sent := c.Read(fencedRead).Table().Metadata.Query
	contains(t, sent, "WITH ORDINALITY")
	// On the wire, a comment follows the first word.
	onWire := func(sql string) int { return network.Count(strings.TrimPrefix(sql, "SELECT")) }
	equal(t, [2]int{onWire(sent), onWire(fencedRead)}, [2]int{1, 0})

	isFenced := func(e explained) bool { return slices.Contains(e.rules(), "behind-the-fence") }
	proved, fenced := explain(c, provedRead), explain(c, fencedRead)
	equal(t, [2]string{proved.Sent, fenced.Sent}, [2]string{"", sent})
	equal(t, [2]bool{isFenced(proved), isFenced(fenced)}, [2]bool{false, true})
	contains(t, fenced.Findings[0].Fix, "v + n = 101", "compare ts with constants")

	compact := mcptest.Start(t, direct, func(o *mcpserver.Options) { o.Compact = true })
	lacks(t, compact.Read(provedRead).OK().Text, "rewritten")
	contains(t, compact.Read(fencedRead).OK().Text, `"rewritten":`)
	lacks(t, compact.Read(fencedRead).OK().Text, "ORDINALITY")
}

// If KWDB refused the query for a bound, the read would still be right, but far slower.
func TestKWDBABoundFromASubqueryIsSentAsALiteral(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_bound", threeDeviceTable, threeDeviceRows))
	for _, bound := range []string{
		"(SELECT max(ts) - 1d FROM t)",
		"(SELECT max(ts) FROM t) - INTERVAL '1 day'",
		"date_trunc('day', (SELECT ts FROM t ORDER BY ts DESC LIMIT 1)) - 1d",
		"greatest((SELECT min(ts) FROM t), (SELECT max(ts) - 1d FROM t))",
	} {
		contains(t, c.Read("SELECT count(*) FROM t WHERE ts >= "+bound).Table().Metadata.Query, "FROM t WHERE ts >= '2026-03-03 00:00:00+00:00'")
	}
}

func TestKWDBAVettedReadFailsWithItsCause(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_causes", threeDeviceTable, threeDeviceRows)
	c := mcptest.Start(t, uri)
	c.Read("SELECT last(v) FROM (SELECT v FROM t) AS s").Fails("refused", "Select the time column in the subquery")
	c.Read("SELECT v FROM t WHER dev = 1").Fails("42601", "syntax error")
	c.Read("SELECT v FROM t SAMPLE BY 1h").Fails("42601", "Hint: Group by time")
	c.Read("SELECT v FROM tt").Fails("42P01", "Hint:")
	c.Read("SELECT vv FROM t WHERE v + n > 0").Fails("42703", "Hint:")

	hurried := mcptest.Start(t, uri, withQueryTimeout(2*time.Second))
	hurried.Read("SELECT pg_sleep(602) FROM t WHERE v + n = 101").Fails("timeout", "not trusted with v + n = 101", "To fetch fewer")
	lacks(t, hurried.Read("SELECT pg_sleep(602)").Fails("timeout").Text, "engine")
}

func TestKWDBVettingNeedsOnlySelect(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_onlyselect", threeDeviceTable, threeDeviceRows, twoTagTable, twoTagRows)
	c := mcptest.Start(t, mcptest.KWDBUser(t, uri, "mcp_onlyselect_reader", "SELECT ON TABLE t"))
	equal(t, c.Rows(provedRead)+c.Rows(fencedRead), lastOfT+lastOfT)
	equal(t, c.Rows("SELECT v FROM t WHERE "+twoSpans+" ORDER BY v"), "[[1],[30]]")
	c.Read("SELECT kw FROM p").Fails("42501")
}

func TestKWDBAFencedStarSeesANewColumnAtOnce(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_newcolumn", threeDeviceTable, threeDeviceRows)
	c := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.Database.TrustTablesFor = time.Hour })
	equal(t, c.Rows(fencedRead), lastOfT)
	mcptest.Exec(t, uri, "ALTER TABLE t ADD COLUMN w INT4", "INSERT INTO t (ts, v, n, ok, w, dev) VALUES ('2026-03-01', 100, 1, true, 8, 3)")
	for _, sql := range []string{fencedRead, provedRead} {
		equal(t, string(c.Read(sql).Table().Rows), `[{"ts":"2026-03-01T00:00:00Z","v":100,"n":1,"ok":true,"w":8,"dev":3,"site":"a"}]`)
	}
}

func TestKWDBOnlyAReadOfReadingsNeedsDefinitions(t *testing.T) {
	direct := mcptest.KWDB(t, "mcp_plain", threeDeviceTable, threeDeviceRows,
		"CREATE TABLE mcp_plain_rel.limits (dev INT, top FLOAT4)", "INSERT INTO mcp_plain_rel.limits VALUES (3, 1)")
	network := mcptest.NewProxy(t, mcptest.Address(t, direct))
	c := mcptest.Start(t, mcptest.Through(t, direct, network), func(o *mcpserver.Options) { o.Database.TrustTablesFor = time.Hour })
	for range 2 {
		equal(t, c.Rows("SELECT dev FROM mcp_plain_rel.limits"), "[[3]]")
	}
	equal(t, [2]int{network.Count("EXPLAIN"), network.Count("SHOW COLUMNS")}, [2]int{1, 0})
	equal(t, c.Rows(provedRead), lastOfT)
	// Only the definition shows that top is a FLOAT4.
	joined := c.Read("SELECT count(*) FROM t JOIN mcp_plain_rel.limits USING (dev) WHERE top > 0").Table()
	contains(t, joined.Metadata.Query, "top::FLOAT8 > 0")
}
