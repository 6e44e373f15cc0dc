package mcpserver_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/native/kwdbtest"
	"kwdb-mcp-server/hosts/native/mcptest"
)

const julyReadings = `INSERT INTO readings VALUES ('2026-07-01 03:30:00+00', 1, 1, 1, 'a'), ('2026-07-01 04:30:00+00', 2, 1, 1, 'a'),
	('2026-07-01 18:45:00+00', 3, 1, 1, 'a')`

// checkTrueDays follows the notice of a query by day, and wants these days and counts from the SQL that it gives.
func checkTrueDays(t *testing.T, c *mcptest.Client, cut, want string) {
	t.Helper()
	byDay := func(day string) string {
		return "SELECT " + day + " AS d, count(*) FROM readings GROUP BY d ORDER BY d"
	}
	notice := c.Read(byDay(cut)).Table().Metadata.Notice
	contains(t, notice, "MAY BE WRONG")
	_, right, _ := strings.Cut(notice, "write ")
	followed := c.Read(byDay(right), `"format":"arrays"`).Table()
	equal(t, string(followed.Rows)+followed.Metadata.Notice, want)
}

const (
	newYorkDays = `[["2026-06-30T00:00:00",1],["2026-07-01T00:00:00",2]]`
	kolkataDays = `[["2026-07-01T00:00:00",2],["2026-07-02T00:00:00",1]]`
)

func TestKWDBANoticeLeadsToTheTrueDays(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_days", readingsTable, julyReadings)
	in := func(zone string) *mcptest.Client {
		return mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", zone))
	}
	newYork, kolkata, shanghai := in("America/New_York"), in("Asia/Kolkata"), in("Asia/Shanghai")
	for _, cut := range []string{"time_bucket(ts, '1d')", "date_trunc('day', readings.ts)"} {
		checkTrueDays(t, newYork, cut, newYorkDays)
		checkTrueDays(t, kolkata, cut, kolkataDays)
	}
	warns := func(c *mcptest.Client, width string) bool {
		return c.Read("SELECT time_bucket(ts, '"+width+"') FROM readings").Table().Metadata.Notice != ""
	}
	equal(t, [5]bool{warns(newYork, "1h"), warns(newYork, "2h"), warns(kolkata, "1h"), warns(kolkata, "15m"), warns(shanghai, "1d")},
		[5]bool{false, true, true, false, false})
}

func TestKWDBAdviceHoldsInDescendingOrder(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_descending", readingsTable, julyReadings))
	const sql = "SELECT * FROM readings WHERE meter_id = 1 AND ts::date = '2026-07-01' ORDER BY ts"
	ascending, descending := explain(c, sql), explain(c, sql+" DESC")
	equal(t, descending.Rewrite, ascending.Rewrite+" DESC")
	equal(t, descending.Findings[0].Rule, ascending.Findings[0].Rule)
	c.Read("SELECT time_bucket(ts, 'hour') AS h, count(*) FROM readings GROUP BY h").Fails("time_bucket(ts, '1h')")
}

// has reports whether the test's KWDB has a feature.
func has(t *testing.T, feature release.Feature) bool {
	return mcptest.Release(t, kwdbtest.URL(t)).Has(feature)
}

func TestKWDBAggregatesAfterAnAverageAreRightOrDoubted(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_average", readingsTable, julyReadings))
	first := c.Read("SELECT meter_id, avg(voltage), max(voltage) FROM readings GROUP BY meter_id", `"format":"arrays"`).Table()
	equal(t, string(first.Rows) == "[[1,2,3]]", has(t, release.SoundAverages))
	equal(t, first.Metadata.Notice == "", has(t, release.SoundAverages))
	last := c.Read("SELECT meter_id, max(voltage), avg(voltage) FROM readings GROUP BY meter_id", `"format":"arrays"`).Table()
	equal(t, string(last.Rows)+last.Metadata.Notice, "[[1,3,2]]")
}

func TestKWDBTheClustersZoneGetsTheNoticeToo(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_clusterdays", readingsTable, julyReadings)
	if !has(t, release.ClusterZone) {
		t.Skip("this version has no cluster.connection.timezone")
	}
	mcptest.Exec(t, uri, "SET CLUSTER SETTING cluster.connection.timezone = 'Asia/Kolkata'")
	t.Cleanup(func() { mcptest.Exec(t, uri, "RESET CLUSTER SETTING cluster.connection.timezone") })
	checkTrueDays(t, mcptest.Start(t, uri), "date_trunc('day', ts)", kolkataDays)
}
