//go:build kwdb

package mcpserver_test

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const oneDevicesDay = "SELECT ts, kw FROM %s WHERE meter = 7 AND ts >= '2026-03-24' AND ts < '2026-03-25' ORDER BY ts"

// everydayQueries have the fastest SQL that is known to give the right answer, unless that is their own.
var everydayQueries = []struct{ name, zone, sql, byHand string }{
	{name: "one-devices-day", sql: fmt.Sprintf(oneDevicesDay, "readings")},
	{name: "the-same-on-a-tenth-of-the-rows", sql: fmt.Sprintf(oneDevicesDay, "few")},
	{name: "latest-readings", sql: "SELECT * FROM readings ORDER BY ts DESC LIMIT 20"},
	{name: "totals", sql: "SELECT count(*), avg(kw), max(kw) FROM readings WHERE ts >= '2026-03-26'"},
	{name: "daily-mean", zone: "Asia/Shanghai",
		sql: "SELECT time_bucket(ts, '1d') AS b, avg(kw) FROM readings WHERE ts >= '2026-03-01' GROUP BY b ORDER BY b"},
	{name: "each-devices-last", sql: "SELECT meter, last_row(kw) FROM readings GROUP BY meter",
		byHand: "SELECT meter, last_row(kw) FROM readings GROUP BY meter HAVING count(*) > 0"},
	{name: "the-same-by-distinct-on", sql: "SELECT DISTINCT ON (meter) meter, ts, kw FROM readings ORDER BY meter, ts DESC",
		byHand: "SELECT meter, last_row(ts), last_row(kw) FROM readings GROUP BY meter HAVING count(*) > 0 ORDER BY meter"},
	{name: "top-devices", sql: "SELECT meter, round(avg(kw), 2) AS mean FROM readings GROUP BY meter ORDER BY mean DESC LIMIT 10",
		byHand: "SELECT meter, round(avg(kw), 2) AS mean FROM readings GROUP BY meter HAVING count(*) > 0 ORDER BY mean DESC LIMIT 10"},
	{name: "by-site", sql: "SELECT site, avg(kw) FROM readings GROUP BY site"},
	{name: "join", sql: "SELECT m.feeder, sum(r.kw) FROM readings r JOIN mcp_everyday_rel.meters m ON m.meter = r.meter GROUP BY m.feeder",
		byHand: "SELECT m.feeder, sum(r.kw) FROM (SELECT meter, sum(kw) AS kw FROM readings GROUP BY meter HAVING count(*) > 0) r " +
			"JOIN mcp_everyday_rel.meters m ON m.meter = r.meter GROUP BY m.feeder"},
	{name: "over-a-threshold", sql: "SELECT count(*) FROM readings WHERE kw > 95",
		byHand: "SELECT count(*) FROM readings WHERE kw >= 95 AND (kw - 95) * 1e30 > 0"},
	{name: "a-date", sql: "SELECT avg(kw) FROM readings WHERE ts::date = '2026-03-26'",
		byHand: "SELECT avg(kw) FROM readings WHERE ts >= '2026-03-26' AND ts < '2026-03-27'"},
	{name: "the-last-day-of-data", sql: "SELECT time_bucket(ts, '6h') AS b, avg(kw) FROM readings WHERE ts >= (SELECT max(ts) - 1d FROM readings) GROUP BY b",
		byHand: "SELECT max(ts) - 1d FROM readings; " +
			"SELECT time_bucket(ts, '6h') AS b, avg(kw) FROM readings WHERE ts >= '2026-04-01 09:45:00' GROUP BY b"},
	{name: "daily-mean-with-daylight-saving", zone: "Europe/Berlin", sql: "SELECT time_bucket(ts, '1d') AS b, avg(kw) FROM readings GROUP BY b ORDER BY b",
		byHand: "SELECT date_trunc('day', ts) AS b, avg(kw) FROM (SELECT ts, kw FROM readings) WITH ORDINALITY GROUP BY b ORDER BY b"},
	{name: "two-devices-two-days", sql: "SELECT ts, kw FROM readings WHERE (meter = 1 AND ts::date = '2026-03-24') OR (meter = 2 AND ts::date = '2026-03-26')",
		byHand: "SELECT ts, kw FROM readings WHERE meter = 1 AND ts >= '2026-03-24' AND ts < '2026-03-25' UNION ALL " +
			"SELECT ts, kw FROM readings WHERE meter = 2 AND ts >= '2026-03-26' AND ts < '2026-03-27'"},
}

// BenchmarkKWDBEverydayQueries runs psql and the real binary by turns, on a million readings of 1,000 meters. x-psql is
// the median ratio to the whole psql command (target: 1.15 for a query that goes as written, and 2 beside the SQL
// written by hand for one that does not). x-timing is the ratio to what psql's \timing says, which leaves out its
// start and login, and its printing of the rows.
func BenchmarkKWDBEverydayQueries(b *testing.B) {
	root := kwdbtest.LiveURL(b)
	drop := func() {
		mcptest.Exec(b, root, "DROP DATABASE IF EXISTS mcp_everyday_rel CASCADE", "DROP DATABASE IF EXISTS mcp_everyday_ts CASCADE")
	}
	drop()
	b.Cleanup(drop)
	mcptest.Exec(b, root, "CREATE TS DATABASE mcp_everyday_ts", "CREATE DATABASE mcp_everyday_rel",
		"CREATE TABLE mcp_everyday_rel.meters AS SELECT n::INT4 AS meter, n % 12 AS feeder FROM generate_series(0, 999) AS s (n)")
	uri := kwdbtest.WithDatabase(root, "mcp_everyday_ts")
	first := time.Date(2026, 3, 23, 0, 0, 0, 0, time.UTC) // six days before Europe's clocks change
	fillWithReadings(b, uri, "readings", first, 1000)
	fillWithReadings(b, uri, "few", first.AddDate(0, 0, 1), 100)
	binary := filepath.Join(b.TempDir(), "server")
	mustRun(b, "go", "build", "-o", binary, "kwdb-mcp-server/hosts/native/cmd/kwdb-mcp-server")

	for _, query := range everydayQueries {
		b.Run(query.name, func(b *testing.B) {
			zone := cmp.Or(query.zone, "UTC")
			c, _ := startProcess(b, binary, mcptest.WithParameter(b, uri, "timezone", zone), "--default-limit", "1000", "--compact")
			c.Read(query.sql).OK()
			var calls, toCommand, toTiming []float64
			for b.Loop() {
				command, timing := timePsql(b, uri, zone, cmp.Or(query.byHand, query.sql))
				started := time.Now()
				c.Read(query.sql).OK()
				call := float64(time.Since(started)) / float64(time.Millisecond)
				calls, toCommand, toTiming = append(calls, call), append(toCommand, call/command), append(toTiming, call/timing)
			}
			b.ReportMetric(0, "ns/op") // it would be the sum of both
			for unit, values := range map[string][]float64{"call-ms": calls, "x-psql": toCommand, "x-timing": toTiming} {
				b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
			}
		})
	}
}

// fillWithReadings gives each of 1,000 meters a reading every 15 minutes.
func fillWithReadings(b *testing.B, uri, table string, first time.Time, readings int) {
	mcptest.Exec(b, uri, "CREATE TABLE "+table+" (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (meter INT4 NOT NULL, site VARCHAR(8)) PRIMARY TAGS (meter)")
	const metersInStatement = 10
	for from := 0; from < 1000; from += metersInStatement {
		var rows []string
		for meter := from; meter < from+metersInStatement; meter++ {
			for n := range readings {
				at := first.Add(time.Duration(n) * 15 * time.Minute)
				rows = append(rows, fmt.Sprintf("('%s', %d.5, %d, 's%d')", at.Format(time.RFC3339), (meter*31+n*17)%100, meter, meter%8))
			}
		}
		mcptest.Exec(b, uri, "INSERT INTO "+table+" VALUES "+strings.Join(rows, ", "))
	}
}

var psqlTiming = regexp.MustCompile(`Time: ([\d.]+) ms`)

// timePsql gives the milliseconds of the whole command, and those that psql reports for the statements.
func timePsql(b *testing.B, uri, zone, sql string) (command, statements float64) {
	started := time.Now()
	output, err := exec.Command("psql", "--no-psqlrc", "--no-align", "--set", "ON_ERROR_STOP=1", "--command", "SET timezone = '"+zone+"'",
		"--command", `\timing on`, "--command", sql, uri).CombinedOutput()
	command = float64(time.Since(started)) / float64(time.Millisecond)
	match := psqlTiming.FindSubmatch(output)
	if err != nil || match == nil {
		b.Fatalf("psql: %v\n%.1000s", err, output)
	}
	statements, err = strconv.ParseFloat(string(match[1]), 64)
	must(b, err)
	return command, statements
}
