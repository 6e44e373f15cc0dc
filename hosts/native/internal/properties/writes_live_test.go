//go:build kwdb

package properties_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

var seriesWrites = writes.with(grammar{
	"write":  {"<reading>", "<reading>", "<reading>", "<reading>", "<reading>", "EXPLAIN ANALYZE <reading>"},
	"hiding": {"SELECT * FROM [<change> RETURNING id]", "WITH d AS (<reading>) SELECT 1"},
	"reading": {
		"INSERT INTO <series> VALUES <rows>", "INSERT INTO <series> VALUES <rows>, <rows>", "INSERT INTO <series> (id, ts, w) VALUES (<device>, <time>, 7)",
		"INSERT INTO <series> (ts, id, w) SELECT ts, id, 7 FROM <series> WHERE id = <device>",
		"INSERT INTO <series> (id, ts, v) SELECT id + 1, ts + <shift>, 7 FROM <series>",
		"INSERT INTO <series> (ts, v, id) SELECT '2026-05-01'::TIMESTAMPTZ + <shift>, 7, id FROM t WHERE <filter>",
		"WITH k AS (SELECT id FROM log) INSERT INTO <series> (ts, w, id) SELECT '2026-05-01'::TIMESTAMPTZ, 7, id FROM k",
		"DELETE FROM <series> WHERE id = <device>", "DELETE FROM <series> WHERE id = <device> AND ts < '2026-05-01␣00:30:00'",
	},
	"series": {"mcp_writes_ts.power", `mcp_writes_ts.public."power"`},
	"rows":   {"(<time>, 7, NULL, <device>, 'a')", "(<time>, NULL, 7, <device>, <text>), (<time>, 8, 8, <device>, NULL)"},
	"device": {"1", "2", "3", "4"},
	"shift":  {"INTERVAL '0s'", "INTERVAL '1h'", "INTERVAL '5h'"},
	"time": {
		"'2026-05-01'", "'2026-05-01␣01:00:00'", "'2026-05-01T09:00:00+08:00'", "1777593600000", "'2026-05-01␣00:00:00.0004'", "'2026-05-01␣00:00:00.0005'",
		"'2026/5/1␣01:00'", "'2026-06-01'", "'2024-01-01␣12:00'", "now()",
	},
})

func TestKWDBLiveAWriteDoesWhatItSaid(t *testing.T) {
	mcptest.KWDB(t, "mcp_writes", "CREATE TABLE power (ts TIMESTAMPTZ NOT NULL, v INT, w INT) TAGS (id INT NOT NULL, site VARCHAR(64)) PRIMARY TAGS (id)")
	uri := kwdbtest.WithDatabase(kwdbtest.LiveURL(t), "mcp_writes_rel")
	db := connect(t, uri)
	db.run(writtenTables)
	const refillSeries = `; DELETE FROM mcp_writes_ts.power;
		INSERT INTO mcp_writes_ts.power VALUES ('2026-05-01', 1, 1, 1, 'a'), ('2026-05-01 01:00:00', 1, NULL, 1, 'a'), ('2026-05-01', 1, 1, 2, 'b')`
	const seriesSnapshot = "; SELECT '" + seriesKey + "' || id::TEXT || ' ' || ts::TEXT, v, w FROM mcp_writes_ts.power"
	tally := writeTrial{db, uri, tablesSnapshot + seriesSnapshot, refillTables + refillSeries}.check(seriesWrites, 400)
	atLeast(t, 150, tally.counted, "counts held against a snapshot")
	atLeast(t, 60, tally.lostReadings, "writes that took readings")
	atLeast(t, 10, tally.freshReadings, "inserts that took none")
}
