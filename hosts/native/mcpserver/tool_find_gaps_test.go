package mcpserver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/gaps"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func findGaps(c *mcptest.Client, members string) gaps.Report {
	return mcptest.Data[gaps.Report](c.Call("find-gaps", "{"+members+"}"))
}

// gapFindings is a report's lists, a line each.
func gapFindings(r gaps.Report) string {
	var lines []string
	for _, s := range r.Stopped {
		lines = append(lines, fmt.Sprintf("%s stopped %s", s.Device, s.LastReading))
	}
	for _, g := range r.Gaps {
		lines = append(lines, fmt.Sprintf("%s %s %s missed %d", g.Device, g.Start, g.Duration, g.Missed))
	}
	return strings.Join(lines, "\n")
}

func TestFindGapsInTheDemo(t *testing.T) {
	r := findGaps(mcptest.Start(t, mcptest.Demo(t)), `"table":"readings","interval":"15 minutes"`)
	var found []string
	for _, g := range r.Gaps {
		found = append(found, fmt.Sprintf("%s %d", g.Device, g.Missed))
	}
	equal(t, strings.Join(found, ", "), `{"meter_id":"M010"} 96, {"meter_id":"M003"} 24, {"meter_id":"M007"} 8`)
	equal(t, r.DeviceCount, 12)
	// The other meters fall overdue too once the demo is 22 minutes old, but by far less.
	for i, s := range r.Stopped {
		equal(t, s.Missed >= 200, i == 0)
	}
	equal(t, string(r.Stopped[0].Device), `{"meter_id":"M009"}`)
	contains(t, r.Notice, "default, 30d")
}

// plantedReadings is rows of (time, value, site, number), due each minute, with the newest first.
func plantedReadings() string {
	var rows []string
	add := func(site string, number, from, to int, missing ...int) {
		for minute := from; minute <= to; minute++ {
			if !slices.Contains(missing, minute) {
				rows = append(rows, fmt.Sprintf("('2026-01-15 08:%02d:00', NULL, '%s', %d)", minute, site, number))
			}
		}
	}
	add("北", 1, 0, 30)
	add("北", 2, 0, 30, 20, 21, 22)
	add("south", 1, 0, 30, 8, 9, 10, 11, 12) // across the start
	add("south", 2, 0, 3)                    // silent throughout
	add("south", 3, 0, 25)                   // stops inside
	add("south", 4, 18, 30)                  // starts late
	add("south", 5, 0, 30, 7, 8, 9)          // back just as the window starts
	add("south", 6, 0, 27, 15, 16)
	add("south", 7, 40, 41) // starts after the end
	// Exactly 1.5 intervals, between readings and at the end.
	rows = append(rows, "('2026-01-15 08:15:30', 1, 'south', 6)", "('2026-01-15 08:28:30', 1, 'south', 6)")
	slices.Reverse(rows)
	return strings.Join(rows, ", ")
}

const (
	plantedWindow   = `"interval":"PT1M","since":"2026-01-15 08:10","until":"2026-01-15T00:30:00Z"`
	plantedFindings = `{"site":"south","No":2} stopped 2026-01-15T08:03:00+08:00
{"site":"south","No":3} stopped 2026-01-15T08:25:00+08:00
{"site":"south","No":1} 2026-01-15T08:07:00+08:00 6m missed 5
{"site":"北","No":2} 2026-01-15T08:19:00+08:00 4m missed 3`
)

func checkPlantedGaps(t *testing.T, c *mcptest.Client, table, want string) {
	t.Helper()
	r := findGaps(c, table+","+plantedWindow)
	equal(t, gapFindings(r), want)
	equal(t, fmt.Sprint(r.DeviceCount, r.StoppedCount, r.GapCount, r.Truncated, " ", r.Zone), "8 2 2 false Asia/Shanghai")
	r = findGaps(c, table+`,"interval":"1m","since":"20m","until":"2026-01-15 08:30","where":"WHERE site = '北' OR \"No\" = 4 -- two sites"`)
	equal(t, gapFindings(r), want[strings.LastIndex(want, "\n")+1:])
	equal(t, r.DeviceCount, 3)
}

func TestFindGapsOnPostgres(t *testing.T) {
	uri := mcptest.Postgres(t, `SET timezone = 'Asia/Shanghai';
		CREATE TABLE "电表 Log" ("At" timestamptz, v float8, site text, "No" int);
		INSERT INTO "电表 Log" VALUES `+plantedReadings()+`;
		CREATE VIEW wall AS SELECT "At"::timestamp AS gap_start, site, "No" FROM "电表 Log";
		CREATE TABLE odd (ts timestamptz, "设备 %" text);
		INSERT INTO odd VALUES ('2026-01-15 08:05', NULL), ('2026-01-15 08:30', NULL), ('2026-01-15 08:29', ''), (NULL, 'x'), ('-infinity', '');
		CREATE TABLE days (day date PRIMARY KEY); INSERT INTO days VALUES ('2026-01-11'), ('2026-01-12'), ('2026-01-15')`)
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Shanghai"))
	checkPlantedGaps(t, c, `"table":"电表 Log","time_column":"at","device_columns":["site","\"No\""]`, plantedFindings)
	checkPlantedGaps(t, c, `"table":"wall","device_columns":"site, no"`, strings.ReplaceAll(plantedFindings, "+08:00", ""))
	equal(t, gapFindings(findGaps(c, `"table":"odd","device_columns":["设备 %"],`+plantedWindow)), `{"设备 %":null} 2026-01-15T08:05:00+08:00 25m missed 24`)
	equal(t, gapFindings(findGaps(c, `"table":"days","interval":"daily","until":"2026-01-15"`)), `{} 2026-01-12T00:00:00 3d missed 2`)
	contains(t, findGaps(c, `"table":"days","interval":"1d","until":"2020-01-01"`).Notice, "Nothing was checked")
	contains(t, findGaps(c, `"table":"days","interval":"1d","until":"2999-01-01"`).Notice, "ends now", "Every device has stopped")
}

func TestKWDBFindGaps(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_gaps", "SET timezone = 'Asia/Shanghai'",
		`CREATE TABLE "Meter_Log" ("At" TIMESTAMPTZ NOT NULL, v FLOAT8) TAGS (site VARCHAR(16) NOT NULL, "No" INT4 NOT NULL) PRIMARY TAGS (site, "No")`,
		`INSERT INTO "Meter_Log" VALUES `+plantedReadings(),
		`CREATE TABLE mcp_gaps_rel.wall (ts TIMESTAMP, v FLOAT8, site STRING, "No" INT4, PRIMARY KEY (site, "No", ts))`,
		"INSERT INTO mcp_gaps_rel.wall VALUES "+plantedReadings(),
		"CREATE TABLE fine (ts TIMESTAMPTZ(9) NOT NULL, v FLOAT8) TAGS (id INT8 NOT NULL) PRIMARY TAGS (id)",
		`INSERT INTO fine VALUES ('2026-01-15 08:26:00', 1, 1), ('2026-01-15 08:27:30', 1, 1), ('2026-01-15 08:29:00.000000001', 1, 1)`)
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Shanghai"))
	checkPlantedGaps(t, c, `"table":"Meter_Log"`, plantedFindings)
	checkPlantedGaps(t, c, `"table":"mcp_gaps_rel.wall"`, strings.ReplaceAll(plantedFindings, "+08:00", ""))
	equal(t, gapFindings(findGaps(c, `"table":"fine",`+plantedWindow)), `{"id":1} 2026-01-15T08:27:30+08:00 1m30.000000001s missed 1`)
	// SESSION_WINDOW cannot follow this condition.
	equal(t, gapFindings(findGaps(c, `"table":"Meter_Log","where":"site || '!' <> '!'",`+plantedWindow)), plantedFindings)
	c.Call("find-gaps", `{"table":"Meter_Log","interval":"1m","device_columns":["No"]}`).Fails("primary tags")
	equal(t, gapFindings(findGaps(c, `"table":"Meter_Log","where":"site IN (SELECT site FROM \"Meter_Log\")",`+plantedWindow)), plantedFindings)
}

func TestFindGapsKeepsTheWorstWithinTheCaps(t *testing.T) {
	// Device n has one gap of n+1 minutes, and stops with it.
	uri := mcptest.Postgres(t, `CREATE TABLE t AS SELECT n, timestamptz '2026-01-15' + k * (n + 1) * interval '1 minute' AS ts
		FROM generate_series(1, 300) n, generate_series(0, 1) k`)
	const arguments = `"table":"t","device_columns":["n"],"interval":"1m","until":"2026-01-16"`
	r := findGaps(mcptest.Start(t, uri, func(o *mcpserver.Options) { o.MaxRows = 2 }), arguments)
	equal(t, gapFindings(r), "{\"n\":1} stopped 2026-01-15T00:02:00Z\n{\"n\":300} 2026-01-15T00:00:00Z 5h1m missed 300")
	equal(t, fmt.Sprint(r.StoppedCount, r.GapCount, r.Truncated), "300 300 true")

	answer := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.MaxResultBytes = 2000 }).Call("find-gaps", "{"+arguments+"}")
	if r = mcptest.Data[gaps.Report](answer); len(answer.Text) > 2000 || len(r.Gaps) < 3 || len(r.Stopped) < 3 || !r.Truncated {
		t.Errorf("%d bytes: %s", len(answer.Text), answer.Text)
	}
}

func TestFindGapsSaysWhatToChange(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	const readings = `"table":"readings","interval":"15m",`
	for members, want := range map[string]string{
		`"table":"customers","interval":"15m"`:                          "not a time series",
		`"table":"meters","interval":"15m"`:                             "give device_columns",
		`"table":"reading","interval":"15m"`:                            "did you mean readings",
		`"table":"readings","interval":15`:                              "with a unit",
		readings + `"time_column":"voltage"`:                            "must be a timestamp",
		readings + `"device_columns":["meter"]`:                         "Its columns are ts, meter_id",
		readings + `"since":"soon"`:                                     "a span such as 7d",
		readings + `"since":"2999-01-01"`:                               "must be in the past",
		readings + `"since":"1d","until":"7d"`:                          "must be before until",
		readings + `"where":"true; SELECT 1"`:                           "semicolon",
		readings + `"where":"true) OR (true"`:                           "one condition",
		readings + `"where":"meter_id = 'M001"`:                         "one condition",
		readings + `"where":"true LIMIT 1"`:                             "LIMIT",
		readings + `"where":"meter_id = $1"`:                            "placeholder",
		readings + `"where":"nextval('s') > 0"`:                         "only reads",
		readings + `"where":"voltag > 0"`:                               "42703",
		readings + `"where":"EXISTS (SELECT 1 FROM meters FOR UPDATE)"`: "only reads",
	} {
		c.Call("find-gaps", "{"+members+"}").Fails("Gap search error: ", want)
	}
}

// springRows are local times in Berlin, where the clocks went from 02:00 to 03:00. Meter 1 misses no reading,
// 2 misses two just before the change, 3 stops before it, and 4 is not yet overdue at 03:05.
const springRows = `('2026-03-29 01:15', 0, 1), ('2026-03-29 01:30', 0, 1), ('2026-03-29 01:45', 0, 1), ('2026-03-29 03:00', 0, 1), ('2026-03-29 03:15', 0, 1),
	('2026-03-29 01:15', 0, 2), ('2026-03-29 03:00', 0, 2), ('2026-03-29 03:15', 0, 2), ('2026-03-29 01:15', 0, 3), ('2026-03-29 01:45', 0, 4)`

func checkGapsInSpring(t *testing.T, uri, table string) {
	t.Helper()
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Europe/Berlin"))
	table = `"table":"` + table + `","interval":"15m",`
	for _, since := range []string{"2026-03-28", "2026-03-29 01:50"} {
		r := findGaps(c, table+`"since":"`+since+`","until":"2026-03-29 03:05"`)
		equal(t, gapFindings(r), "{\"meter\":3} stopped 2026-03-29T01:15:00\n{\"meter\":2} 2026-03-29T01:15:00 45m missed 2")
		equal(t, fmt.Sprint(r.GapCount, r.StoppedCount, " ", r.Stopped[0].SilentFor), "1 1 50m")
	}
}

func TestTheHourThatClocksSkipIsNoGap(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE TABLE wall (ts timestamp, v int, meter int, PRIMARY KEY (meter, ts)); INSERT INTO wall VALUES "+springRows+
		", ('2025-10-26 01:45', 0, 5), ('2025-10-26 03:00', 0, 6), ('2025-10-26 01:45', 0, 6)")
	autumn := findGaps(mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Europe/Berlin")), `"table":"wall","interval":"15m","until":"2025-10-26 03:00"`)
	equal(t, autumn.Gaps[0].Duration+" "+autumn.Stopped[0].SilentFor, "2h15m 2h15m")
	mcptest.Exec(t, uri, "DELETE FROM wall WHERE meter > 4")
	checkGapsInSpring(t, uri, "wall")
	equal(t, findGaps(mcptest.Start(t, uri), `"table":"wall","interval":"15m","until":"2026-03-29 03:05"`).GapCount, 2) // UTC skips nothing
}

// The time column of a time-series table always has a zone.
func TestKWDBTheHourThatClocksSkipIsNoGap(t *testing.T) {
	checkGapsInSpring(t, mcptest.KWDB(t, "mcp_spring", "CREATE TABLE mcp_spring_rel.wall (ts TIMESTAMP, v INT4, meter INT4, PRIMARY KEY (meter, ts))",
		"INSERT INTO mcp_spring_rel.wall VALUES "+springRows), "mcp_spring_rel.wall")
}
