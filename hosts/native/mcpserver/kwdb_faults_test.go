package mcpserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const (
	threeDeviceTable = "CREATE TABLE t (ts TIMESTAMPTZ NOT NULL, v FLOAT8, n INT4, ok BOOL) TAGS (dev INT4 NOT NULL, site VARCHAR(8)) PRIMARY TAGS (dev)"
	threeDeviceRows  = `INSERT INTO t VALUES
		('2026-03-01', 1, 1, true, 1, 'a'), ('2026-03-02', 2, 1, NULL, 1, 'a'), ('2026-03-03', 3, 1, false, 1, 'a'), ('2026-03-04', 4, 7, true, 1, 'a'),
		('2026-03-01', 10, 1, true, 2, 'b'), ('2026-03-02', 20, 1, NULL, 2, 'b'), ('2026-03-03', 30, 1, false, 2, 'b'), ('2026-03-04', 40, 7, true, 2, 'b'),
		('2026-03-01', 100, 1, true, 3, 'a')`
	// twoSpans keeps the readings 1 and 30 of t. Given it bare, KWDB keeps those of other devices too.
	twoSpans = "(dev = 1 AND ts >= '2026-03-01' AND ts < '2026-03-02') OR (dev = 2 AND ts >= '2026-03-03' AND ts < '2026-03-04')"

	shanghai, newYork, kolkata, berlin = "Asia/Shanghai", "America/New_York", "Asia/Kolkata", "Europe/Berlin"
)

// fault is a query that KWDB answers wrongly, and its right rows. Without an ORDER BY, they are sorted as text.
type fault struct {
	name, zone, sql, want string
	// only says why a bare 3.2.1 is not asked to show the fault, or is "".
	only string
}

const (
	inOtherVersions = "other versions have it"
	overAFence      = "the node has it only where the readings come through a fence"
	// neverBare marks a query on which the planner of KWDB 3.2 spins until the node is restarted.
	neverBare = "it takes the node down"
)

var faultsOfConditions = []fault{
	{name: "spans of two devices", sql: "SELECT v FROM t WHERE " + twoSpans, want: "[1] [30]"},
	{name: "an empty range with now()", sql: "SELECT v FROM t WHERE ts > now() - INTERVAL '7 days' AND ts < '2026-03-03'"},
	{name: "a bound from a subquery", want: `["2026-03-03T00:00:00Z",2] ["2026-03-04T00:00:00Z",2]`,
		sql: "SELECT time_bucket(ts, '1d') AS b, count(*) FROM t WHERE ts >= (SELECT max(ts) - INTERVAL '1 day' FROM t) GROUP BY b"},
	{name: "a bound finer than the column", sql: "SELECT v FROM t WHERE ts >= '2026-03-03 00:00:00.0004'", want: "[40] [4]"},
	{name: "a bare boolean", sql: "SELECT v FROM t WHERE ok", want: "[100] [10] [1] [40] [4]"},
	{name: "close floats", sql: "SELECT dev FROM odd WHERE v > 50", want: "[1]"},
	{name: "lists of primary tags", sql: "SELECT kw FROM p WHERE " + fourDevices, want: "[1] [2] [3] [4]"},
	{name: "arrays of primary tags", sql: "SELECT kw FROM p WHERE site = ANY (ARRAY['a', 'b']) AND unit = ANY (ARRAY[1, 2])", want: "[1] [2] [3] [4]"},
	{name: "two lists of one tag", sql: "SELECT count(*) FROM t WHERE dev IN (1, 2) AND dev IN (2, 3)", want: "[4]"},
	{name: "lists over SHOW TAG VALUES", sql: "SELECT site, unit FROM [SHOW TAG VALUES FROM p] WHERE " + fourDevices, want: `["a",1] ["a",2] ["b",1] ["b",2]`},
	{name: "a repeated tuple", sql: "SELECT kw FROM p WHERE (site, unit) IN (('b', 3), ('b', 3))", want: "[5]", only: inOtherVersions},
	{name: "tuples left out", sql: "SELECT kw FROM p WHERE (site, unit) NOT IN (('a', 1), ('b', 3))", want: "[2] [3] [4]", only: inOtherVersions},
	{name: "one instant in another order", sql: "SELECT v FROM t WHERE dev = 1 AND ts = '2026-03-02' ORDER BY n", want: "[2]", only: neverBare},
}

var faultsOfGroups = []fault{
	{name: "a summary of no device under a join", want: "[null]", only: overAFence,
		sql: "SELECT max(v) FROM t JOIN mcp_faults_rel.d ON t.dev = d.dev AND t.dev > 1 WHERE t.dev IN (1)"},
	{name: "two lists around one device's summary", sql: "SELECT max(v) FROM t WHERE dev IN (1) AND dev IN (1, 2)", want: "[4]"},
	{name: "the newest buckets", sql: newestHours + " LIMIT 2", want: `["2026-02-11T15:00:00Z",999] ["2026-02-11T14:00:00Z",998]`},
	{name: "a LIMIT on each device's buckets", sql: dailyMeans + " LIMIT 40", want: meansOfDays(30)},
	{name: "a device outside the range", sql: "SELECT dev, avg(v) FROM t WHERE ts >= '2026-03-03' GROUP BY dev", want: "[1,3.5] [2,35]"},
	{name: "the tag of a device outside the range", sql: "SELECT count(*), max(dev) FROM t WHERE ts >= '2026-03-03'", want: "[4,2]"},
	{name: "a device whose readings are deleted", sql: "SELECT DISTINCT dev FROM odd", want: "[1]"},
	{name: "DISTINCT of a fixed tag", sql: "SELECT DISTINCT site FROM p WHERE site = 'a'", want: `["a"]`},
	{name: "a DISTINCT aggregate", sql: "SELECT avg(DISTINCT n)::FLOAT8, count(*) FROM t", want: "[4,9]"},
	{name: "the sum of a tag", sql: "SELECT dev, sum(dev)::INT8 FROM t GROUP BY dev", want: "[1,4] [2,8] [3,3]"},
	{name: "the least of close FLOAT4s", sql: "SELECT min(f) < 2e-7 FROM odd", want: "[true]"},
	{name: "the last time of a bucket in microseconds", sql: "SELECT lastts(v) FROM fine GROUP BY time_bucket(ts, '1d')", want: `["2026-03-01T08:00:00.000001Z"]`},
	{name: "an OFFSET past a total", sql: "SELECT count(*) FROM t WHERE dev = 1 AND ts >= now() - INTERVAL '9999 days' OFFSET 2 LIMIT 20"},
	{name: "a tiny FLOAT4 is distinct from 0", sql: "SELECT count(*) FROM odd WHERE f IS NOT DISTINCT FROM 0", want: "[0]"},
	{name: "a table read twice", sql: "SELECT count(*) FROM t WHERE ts < '2026-03-02' UNION ALL SELECT count(*) FROM t WHERE ts >= '2026-03-02'", want: "[3] [6]"},
	{name: "a condition outside a gapfill", sql: "SELECT * FROM (" + filledHalfDays + ") AS f" + withinFirstDay, want: filledNoon},
	{name: "a condition outside a gapfill's LIMIT", sql: "WITH f AS (" + filledHalfDays + " ORDER BY b LIMIT 9) SELECT * FROM f" + withinFirstDay,
		want: filledNoon, only: overAFence},
	{name: "a condition outside two gapfills", sql: "SELECT * FROM (" + filledHalfDays + " UNION ALL " + filledHalfDays + ") AS f" + withinFirstDay,
		want: filledNoon + " " + filledNoon},
	{name: "one device's total", sql: "SELECT sum(kw) FROM p WHERE site = 'b' AND unit = 2", want: "[4]", only: inOtherVersions},
	{name: "an aggregate after avg", sql: "SELECT dev, avg(v), max(v) FROM t GROUP BY dev", want: "[1,2.5,4] [2,25,40] [3,100,100]", only: inOtherVersions},
}

const namedDevices = " FROM mcp_faults_rel.d JOIN t ON t.dev = d.dev WHERE "

var faultsOfJoins = []fault{
	{name: "a join on one date", sql: "SELECT t.v" + namedDevices + "t.ts::date = '2026-03-02'", want: "[20] [2]"},
	{name: "a join under OR", sql: "SELECT t.v" + namedDevices + "t.n < 1.5 OR t.dev > 2", want: "[100] [10] [1] [20] [2] [30] [3]"},
	{name: "count(1) of a join", sql: "SELECT count(1)" + namedDevices + "t.site = 'a'", want: "[5]"},
	{name: "groups of an empty join", sql: "SELECT d.name, count(*)" + namedDevices + "d.name = 'three' AND t.v < 0 GROUP BY d.name"},
	{name: "a star under UNION", sql: "SELECT * FROM (SELECT dev, n FROM t WHERE dev = 3) AS s UNION ALL SELECT 8::INT4, 9::INT4", want: "[3,1] [8,9]"},
}

var faultsOfCalendars = []fault{
	{name: "a minute", zone: shanghai, sql: "SELECT date_trunc('minute', ts) FROM t WHERE dev = 3", want: `["2026-03-01T08:00:00+08:00"]`},
	{name: "the epoch", zone: shanghai, sql: "SELECT extract(epoch FROM ts) FROM t WHERE dev = 3", want: "[1772323200]"},
	{name: "a window of a day", zone: shanghai, sql: "SELECT first(ts), count(*) FROM readings GROUP BY meter_id, TIME_WINDOW(ts, '1d')",
		want: `["2026-07-01T00:00:00+08:00",2] ["2026-07-02T00:00:00+08:00",1]`},
	{name: "the hour in summer", zone: newYork, sql: "SELECT extract(hour FROM ts) FROM readings", want: "[0] [14] [23]"},
	{name: "the hour at +05:30", zone: kolkata, sql: "SELECT extract(hour FROM ts) FROM readings", want: "[0] [10] [9]"},
	{name: "the local time in summer", zone: newYork, sql: "SELECT ts::timestamp FROM readings WHERE voltage = 1", want: `["2026-06-30T23:30:00"]`},
	{name: "the local time at +05:30", zone: kolkata, sql: "SELECT ts::timestamp FROM readings WHERE voltage = 1", want: `["2026-07-01T09:00:00"]`},
	{name: "buckets in summer", zone: newYork, sql: countsBy("time_bucket(ts, '1d')"), want: newYorkDays},
	{name: "buckets at +05:30", zone: kolkata, sql: countsBy("time_bucket(ts, '1d')"), want: kolkataDays},
	{name: "days in summer", zone: newYork, sql: countsBy("date_trunc('day', readings.ts)"), want: newYorkDays},
	{name: "days at +05:30", zone: kolkata, sql: countsBy("date_trunc('day', readings.ts)"), want: kolkataDays},
	{name: "one day in summer", zone: newYork, sql: onFirstOfJuly, want: "[2] [3]"},
	{name: "one day at +05:30", zone: kolkata, sql: onFirstOfJuly, want: "[1] [2]"},
	{name: "one day at +08", zone: shanghai, sql: onFirstOfJuly, want: "[1] [2]", only: inOtherVersions},
	{name: "a decade", sql: "SELECT date_trunc('decade', ts) FROM odd WHERE ts < '2020-01-01'", want: `["2010-01-01T00:00:00Z"]`},
}

// faultsOfWallClocks read the two hours before Berlin's clocks go forward.
var faultsOfWallClocks = []fault{
	{name: "a sort", zone: berlin, sql: "SELECT n FROM spring ORDER BY ts::timestamp LIMIT 1", want: "[1]", only: overAFence},
	{name: "a sort by a star's column", zone: berlin, sql: "SELECT n FROM (SELECT * FROM spring ORDER BY 3 LIMIT 1) AS first", want: "[1]", only: overAFence},
	{name: "a sort under DISTINCT", zone: berlin, sql: "SELECT DISTINCT seen FROM spring ORDER BY seen LIMIT 1", want: `["2024-03-31T00:15:00"]`, only: overAFence},
	{name: "a sort of a UNION", zone: berlin, sql: "SELECT n, seen FROM spring UNION ALL SELECT 9, TIMESTAMP '2025-01-01' ORDER BY 2 LIMIT 1", want: `[1,"2024-03-31T00:15:00"]`},
	{name: "a window", zone: berlin, sql: "SELECT n, rank() OVER (ORDER BY seen) FROM spring", want: "[1,1] [2,2] [3,3]", only: overAFence},
	{name: "the earliest", zone: berlin, sql: "SELECT min(ts::timestamp) FROM spring ORDER BY 1", want: `["2024-03-31T00:15:00"]`, only: overAFence},
	{name: "a comparison", zone: berlin, sql: "SELECT n FROM spring WHERE ts::timestamp > '2024-03-31 00:30:00'", want: "[2] [3]"},
	{name: "equality", zone: berlin, sql: "SELECT n FROM spring WHERE ts::timestamp = '2024-03-31 00:15:00'", want: "[1]"},
	{name: "a comparison with an instant", zone: berlin, sql: "SELECT n FROM spring WHERE seen = ts", want: "[1] [2] [3]"},
	{name: "a time that the clocks skip", zone: berlin, sql: "SELECT n FROM spring WHERE seen + INTERVAL '1h' < '2024-03-31 02:12:00'", want: "[1] [2]"},
	{name: "a gapfill", zone: berlin, want: `["2024-03-31T00:00:00","1"] ["2024-03-31T00:30:00",null] ["2024-03-31T01:00:00","5"]`, only: overAFence,
		sql: "SELECT time_bucket_gapfill(seen, '30m') AS b, sum(n) FROM spring GROUP BY b ORDER BY b"},
	{name: "a condition outside a gapfill", zone: berlin, want: `["2024-03-31T01:00:00","5"]`,
		sql: "SELECT * FROM (SELECT time_bucket_gapfill(ts::timestamp, '1h') AS b, sum(n) FROM spring GROUP BY b) AS f WHERE b >= '2024-03-31 01:00'"},
	{name: "a cast to an instant", zone: berlin, sql: "SELECT seen::timestamptz FROM spring WHERE n = 2", want: `["2024-03-31T01:10:00+01:00"]`},
	{name: "an hour of a named zone", want: `["2024-03-31T00:00:00Z"]`,
		sql: "SELECT date_trunc('hour', ts AT TIME ZONE 'Europe/Berlin') AT TIME ZONE 'Europe/Berlin' FROM spring WHERE n = 2"},
}

const (
	newestHours   = "SELECT time_bucket(ts, '1h') AS b, avg(v) FROM hours GROUP BY b ORDER BY b DESC"
	dailyMeans    = "SELECT time_bucket(ts, '1d') AS b, dev, avg(v) FROM days GROUP BY b, dev"
	onFirstOfJuly = "SELECT voltage FROM readings WHERE date_trunc('day', ts) = '2026-07-01'"

	filledHalfDays = "SELECT time_bucket_gapfill(ts, '12h') AS b, interpolate(avg(v), 'linear') AS v FROM t WHERE dev = 1 GROUP BY b"
	withinFirstDay = " WHERE b > '2026-03-01' AND b < '2026-03-02'"
	filledNoon     = `["2026-03-01T12:00:00Z",1.5]`
)

// hourlyTable makes a table in which one device reads 0, 1, 2… each hour from the start of 2026.
func hourlyTable(name string, hours int) []string {
	rows := make([]string, hours)
	for hour := range rows {
		rows[hour] = fmt.Sprintf("('%s', %d, 1)", time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC).Format(time.DateTime), hour)
	}
	return []string{"CREATE TABLE " + name + " (ts TIMESTAMPTZ NOT NULL, v FLOAT8) TAGS (dev INT4 NOT NULL) PRIMARY TAGS (dev)",
		"INSERT INTO " + name + " VALUES " + strings.Join(rows, ", ")}
}

// meansOfDays is the first rows of dailyMeans.
func meansOfDays(count int) string {
	rows := make([]string, count)
	for day := range rows {
		rows[day] = fmt.Sprintf(`["2026-01-%02dT00:00:00Z",1,%d.5]`, day+1, 24*day+11)
	}
	return strings.Join(rows, " ")
}

func kwdbWithFaults(t *testing.T) string {
	return mcptest.KWDB(t, "mcp_faults", slices.Concat(hourlyTable("hours", 1000), hourlyTable("days", 30*24), []string{
		threeDeviceTable, threeDeviceRows, twoTagTable, twoTagRows, readingsTable, julyReadings,
		"CREATE TABLE mcp_faults_rel.d (dev INT4 PRIMARY KEY, name TEXT)", "INSERT INTO mcp_faults_rel.d VALUES (1, 'one'), (2, 'two'), (3, 'three')",
		"CREATE TABLE odd (ts TIMESTAMPTZ NOT NULL, v FLOAT8, f FLOAT4) TAGS (dev INT4 NOT NULL) PRIMARY TAGS (dev)",
		"INSERT INTO odd VALUES ('2019-06-01', 50.0000001, 3e-7, 1), ('2020-06-01', 50, 1e-7, 1), ('2021-06-01', 0, 1, 2)",
		"CREATE TABLE fine (ts TIMESTAMPTZ(6) NOT NULL, v FLOAT8) TAGS (dev INT4 NOT NULL) PRIMARY TAGS (dev)",
		"INSERT INTO fine VALUES ('2026-03-01 08:00:00.000001', 1, 1)",
		"CREATE TABLE spring (ts TIMESTAMPTZ NOT NULL, n INT4, seen TIMESTAMP) TAGS (dev INT4 NOT NULL) PRIMARY TAGS (dev)",
		"INSERT INTO spring VALUES ('2024-03-30 23:15:00Z', 1, '2024-03-31 00:15:00', 1), ('2024-03-31 00:10:00Z', 2, '2024-03-31 01:10:00', 1), " +
			"('2024-03-31 00:15:00Z', 3, '2024-03-31 01:15:00', 1)",
		"DELETE FROM odd WHERE ts > '2021-01-01'",
	})...)
}

func TestKWDBAnswersRightlyWhatTheBareNodeGetsWrong(t *testing.T) {
	uri := kwdbWithFaults(t)
	// A later build from source, such as V3.2.1-28-ga5c90efc1, has mended some of them.
	showsFaults := strings.HasSuffix(release.Name(mcptest.Exec(t, uri, "SELECT version()")), "3.2.1")
	uris, clients := map[string]string{"": uri}, map[string]*mcptest.Client{"": mcptest.Start(t, uri)}
	for _, zone := range []string{shanghai, newYork, kolkata, berlin} {
		uris[zone] = mcptest.WithParameter(t, uri, "timezone", zone)
		clients[zone] = mcptest.Start(t, uris[zone])
	}
	for _, f := range slices.Concat(faultsOfConditions, faultsOfGroups, faultsOfJoins, faultsOfCalendars, faultsOfWallClocks) {
		rows, answer := listed(t, clients[f.zone], f.sql)
		if rows != f.want || answer.Metadata.Notice != "" {
			t.Errorf("%s: %s\n got %s %s\nwant %s", f.name, answer.Metadata.Query, rows, answer.Metadata.Notice, f.want)
		}
		// What the server sent has the right rows, in the text that the node would have to give.
		if showsFaults && f.only == "" && bareRows(t, uris[f.zone], f.sql) == bareRows(t, uris[f.zone], answer.Metadata.Query) {
			t.Errorf("%s: the node is right by itself, so the case shows no cure: %s", f.name, f.sql)
		}
	}

	newest, answer := listed(t, clients[""], newestHours)
	mcptest.StartsWith(t, newest, `["2026-02-11T15:00:00Z",999] `)
	mcptest.EndsWith(t, newest, ",980]")
	equal(t, answer.Metadata.Truncated, true)
	means, answer := listed(t, clients[""], dailyMeans)
	equal(t, answer.Metadata.RowCount, 20)
	equal(t, answer.Metadata.Truncated, true)
	contains(t, meansOfDays(30), strings.Fields(means)...)
}

// listed reads rows as JSON arrays with spaces between. Without an ORDER BY, they are sorted as text.
func listed(t *testing.T, c *mcptest.Client, sql string) (string, mcptest.Table) {
	t.Helper()
	answer := c.Read(sql, `"format":"arrays"`).Table()
	var arrays []json.RawMessage
	mcptest.Must(t, json.Unmarshal(answer.Rows, &arrays))
	rows := make([]string, len(arrays))
	for i, array := range arrays {
		rows[i] = string(array)
	}
	if !strings.Contains(sql, "ORDER BY") {
		slices.Sort(rows)
	}
	return strings.Join(rows, " "), answer
}

// bareRows is the sorted rows that the node gives for a query, past the server.
func bareRows(t *testing.T, uri, sql string) string {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), uri)
	mcptest.Must(t, err)
	defer conn.Close(context.Background())
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	mcptest.Must(t, err)
	var rows []string
	for _, row := range results[0].Rows {
		rows = append(rows, fmt.Sprintf("%q", row))
	}
	slices.Sort(rows)
	return strings.Join(rows, " ")
}
