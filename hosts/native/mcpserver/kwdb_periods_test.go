package mcpserver_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const julyReadings = `INSERT INTO readings VALUES ('2026-07-01 03:30:00+00', 1, 1, 1, 'a'), ('2026-07-01 04:30:00+00', 2, 1, 1, 'a'),
	('2026-07-01 18:45:00+00', 3, 1, 1, 'a')`

// countsBy counts the readings of each period.
func countsBy(period string) string {
	return "SELECT " + period + " AS d, count(*) FROM readings GROUP BY d ORDER BY d"
}

// These are the days of julyReadings.
const (
	newYorkDays = `["2026-06-30T00:00:00-04:00",1] ["2026-07-01T00:00:00-04:00",2]`
	kolkataDays = `["2026-07-01T00:00:00+05:30",2] ["2026-07-02T00:00:00+05:30",1]`
)

func TestKWDBAdviceHoldsInDescendingOrder(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_descending", readingsTable, julyReadings))
	const sql = "SELECT * FROM readings WHERE meter_id = 1 AND extract(hour FROM ts) = 3 ORDER BY ts"
	ascending, descending := explain(c, sql).rules(), explain(c, sql+" DESC").rules()
	contains(t, strings.Join(descending, " "), "time-function")
	equal(t, strings.Join(descending, " "), strings.Join(ascending, " "))
	c.Read("SELECT time_bucket(ts, 'hour') AS h, count(*) FROM readings GROUP BY h").Fails("time_bucket(ts, '1h')")
}

// has reports whether the test's KWDB has a feature.
func has(t *testing.T, feature release.Feature) bool {
	return mcptest.Release(t, kwdbtest.URL(t)).Has(feature)
}

func TestKWDBDaysFollowTheClustersZone(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_clusterdays", readingsTable, julyReadings)
	if !has(t, release.ClusterZone) {
		t.Skip("this version has no cluster.connection.timezone")
	}
	mcptest.Exec(t, uri, "SET CLUSTER SETTING cluster.connection.timezone = 'Asia/Kolkata'")
	t.Cleanup(func() { mcptest.Exec(t, uri, "RESET CLUSTER SETTING cluster.connection.timezone") })
	days, _ := listed(t, mcptest.Start(t, uri), countsBy("date_trunc('day', ts)"))
	equal(t, days, kolkataDays)
}
