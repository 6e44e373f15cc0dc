package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"kwdb-mcp-server/core/summary"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

type summaryAnswer struct {
	Rows []struct {
		Period, Site    string
		Meter           int
		State           json.RawMessage
		Value, Coverage float64
	}
	Metadata summary.Metadata
}

func summarize(c *mcptest.Client, members string) summaryAnswer {
	return mcptest.Data[summaryAnswer](c.Call("summarize-series", "{"+members+"}"))
}

func (a summaryAnswer) String() string {
	var rows []string
	for _, r := range a.Rows {
		rows = append(rows, strings.Join(strings.Fields(fmt.Sprintf("%s %d %s %v %v", r.Site, r.Meter, r.State, r.Value, r.Coverage)), " "))
	}
	return strings.Join(rows, "; ")
}

// pumpRows are (ts, kwh, kw, running, mode, meter, site). Meter 2 has no reading near the window, 3 has stopped, and 10 sends NULLs.
const (
	pumpRows = `('2026-03-02 00:00', 40000, 2, true, 'eco', 1, 'a'), ('2026-03-02 01:00', 40001, 2, true, 'eco', 1, 'a'),
		('2026-03-02 02:00', 0, 4, false, 'eco', 1, 'a'), ('2026-03-02 03:00', 40003, 4, true, '满', 1, 'a'), ('2026-03-02 04:00', 40004, 2, true, '满', 1, 'a'),
		('2026-02-01', 0, 0, false, 'x', 2, 'b'), ('2026-02-25', 100, 1, true, 'off', 2, 'b'), ('2026-02-26', NULL, NULL, NULL, NULL, 2, 'b'),
		('2026-03-07', 580, 1, false, 'eco', 2, 'b'), ('2026-03-09', 600, 9, true, 'x', 2, 'b'),
		('2026-01-01', 5, 5, true, 'eco', 3, 'b'), ('2026-03-02 01:00', NULL, NULL, NULL, NULL, 10, 'a')`
	pumpWindow = `"since":"2026-03-02","until":"2026-03-02 04:00"`
)

func checkPumps(t *testing.T, c *mcptest.Client, table string) {
	t.Helper()
	table = `"table":"` + table + `",` + pumpWindow
	for _, want := range [][2]string{
		{`"column":"kwh","measure":"increase"`, "1 4 0.5; 2 8 0"},
		{`"column":"kwh","measure":"increase","by":[]`, "0 12 0.125"},
		{`"column":"kwh","measure":"increase","by":["site"],"where":"meter IN (1, 2)"`, "a 0 4 0.5; b 0 8 0"},
		{`"column":"KW","measure":"integral","every":"hour","where":"site = 'a'"`, "1 2 1; 1 3 1; 1 4 1; 1 3 1"},
		{`"column":"running","measure":"time_in_state"`, "1 false 1 1; 1 true 3 1; 2 true 4 0"},
		{`"column":"mode","measure":"time_in_state","by":"site, meter"`, `a 1 "eco" 3 1; a 1 "满" 1 1; b 2 "off" 4 0`},
	} {
		equal(t, summarize(c, table+","+want[0]).String(), want[1])
	}
	contains(t, c.Call("summarize-series", "{"+table+`,"column":"kwh","measure":"increase"}`).Text,
		`"events":[{"device":{"meter":1},"kind":"dropout","at":"2026-03-02T02:00:00Z","from":40001,"to":0}]`,
		`"silent_devices":{"count":2,"first":[{"meter":2},{"meter":3}]}`, `"null_only_devices":{"count":1,"first":[{"meter":10}]}`)
}

const postgresPumps = `SET timezone = 'UTC';
	CREATE TABLE pumps (ts timestamptz, kwh numeric, kw real, running bool, mode text, meter int, site text, PRIMARY KEY (meter, ts));
	INSERT INTO pumps VALUES ` + pumpRows

func TestSummarizeOnPostgres(t *testing.T) {
	checkPumps(t, mcptest.Start(t, mcptest.Postgres(t, postgresPumps)), "pumps")
}

func TestKWDBSummarize(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_summary",
		"CREATE TABLE pumps (ts TIMESTAMPTZ NOT NULL, kwh INT8, kw FLOAT4, running BOOL, mode VARCHAR(8)) TAGS (meter INT4 NOT NULL, site VARCHAR(8)) PRIMARY TAGS (meter)",
		"INSERT INTO pumps VALUES "+pumpRows,
		"CREATE TABLE mcp_summary_rel.copy (ts TIMESTAMP, kwh DECIMAL, kw FLOAT8, running BOOL, mode STRING, meter INT4, site STRING, PRIMARY KEY (meter, ts))",
		"INSERT INTO mcp_summary_rel.copy VALUES "+pumpRows))
	checkPumps(t, c, "pumps")
	checkPumps(t, c, "mcp_summary_rel.copy")
	c.Call("summarize-series", `{"table":"pumps","column":"kw","measure":"integral","by":["mode"],`+pumpWindow+`}`).Fails("by takes tags")
	const onePump = `"table":"pumps","column":"kw","measure":"integral",` + pumpWindow
	equal(t, summarize(c, onePump+`,"where":"pumps.meter = 1"`).String(), summarize(c, onePump+`,"where":"meter = 1"`).String())
}

func TestSummarizeTakesATimestampAsLocalTime(t *testing.T) {
	uri := mcptest.Postgres(t, `SET timezone = 'Europe/Berlin';
		CREATE TABLE wall AS SELECT ts::timestamp, 1 AS kw FROM generate_series(timestamptz '2026-03-28', '2026-03-31', '1 hour') AS ts`)
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Europe/Berlin"))
	got := summarize(c, `"table":"wall","device_columns":[],"column":"kw","measure":"integral","every":"day","since":"2026-03-28","until":"2026-03-30 12:00"`)
	equal(t, got.String(), "0 24 1; 0 23 1; 0 12 0.5")
	contains(t, got.Metadata.Notice, "only a part of its first or last period")
}

func TestSummarizeRefusesSeveralDevicesAsOne(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `CREATE TABLE t AS SELECT now() - hour * interval '1 hour' AS ts, meter AS kw, 5 AS alike
		FROM generate_series(1, 2) meter, generate_series(-1, 30) hour`))
	const asOne = `"table":"t","device_columns":[],"measure":"integral","since":"10h"`
	c.Call("summarize-series", `{"column":"kw",`+asOne+`}`).Fails("several values for each time")
	equal(t, summarize(c, `"column":"alike",`+asOne).String(), "0 50 1")
}

func TestSummarizeGoesOnWhereItsRowsRanOut(t *testing.T) {
	uri := mcptest.Postgres(t, `CREATE TABLE t AS SELECT meter, now() - hour * interval '1 hour' AS ts, meter AS kw
		FROM generate_series(1, 11) meter, generate_series(-1, 30) hour`)
	c := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.MaxRows = 4 })
	const arguments = `"table":"t","device_columns":["meter"],"column":"kw","measure":"integral","since":"10h"`
	var pages []string
	for resume := ""; len(pages) == 0 || resume != ""; {
		page := summarize(c, arguments+`,"resume":"`+resume+`"`)
		pages, resume = append(pages, page.String()), page.Metadata.Resume
		equal(t, page.Metadata.Truncated, resume != "")
	}
	equal(t, strings.Join(pages, " | "), "1 10 1; 2 20 1; 3 30 1; 4 40 1 | 5 50 1; 6 60 1; 7 70 1; 8 80 1 | 9 90 1; 10 100 1; 11 110 1")
	hours := summarize(c, arguments+`,"every":"hour"`)
	equal(t, fmt.Sprint(len(hours.Rows), hours.Metadata.DevicesLeft), "4 10")
	contains(t, hours.Metadata.Notice, "More rows exist")

	small := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.MaxResultBytes = 2000 }).Call("summarize-series", "{"+arguments+`,"every":"hour"}`)
	mcptest.AtMost(t, len(small.Text), 2000)
	equal(t, summarize(c, arguments+`,"resume":"`+mcptest.Data[summaryAnswer](small).Metadata.Resume+`"`).Rows[0].Meter, 2)
}

func TestSummarizeInTheDemo(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	const fleet = `"table":"readings","by":[],"since":"20d",`
	counted := summarize(c, fleet+`"column":"energy_kwh","measure":"increase"`)
	equal(t, fmt.Sprint(counted.Metadata.Counts), "map[dropout:1 reset:1]")
	mcptest.AtMost(t, math.Abs(counted.Rows[0].Value/summarize(c, fleet+`"column":"power_kw","measure":"integral"`).Rows[0].Value-1), 0.01)
}

func TestSummarizeSaysWhatToChange(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, postgresPumps))
	const increase = `"column":"kwh","measure":"increase",`
	for members, want := range map[string]string{
		`"column":"kwh","measure":"sum"`:                 "one of increase, integral, time_in_state",
		`"column":"kwh","measure":""`:                    "measure must be",
		`"column":"mode","measure":"integral"`:           "takes a numeric column",
		`"column":"kw","measure":"time_in_state"`:        "boolean, integer or text",
		`"column":"power","measure":"integral"`:          "Its columns are",
		increase + `"every":"15m"`:                       "hour, day, week or month",
		increase + `"every":"hour","since":"1990-01-01"`: "over 100000 periods",
		increase + `"by":["mode"],` + pumpWindow:         `{"meter":1} has several`,
		increase + `"by":["district"]`:                   "has no column",
		increase + `"resume":"page 2"`:                   "exactly what the last call",
		increase + `"where":"true; SELECT 1"`:            "semicolon",
	} {
		c.Call("summarize-series", `{"table":"pumps",`+members+"}").Fails("Summary error: ", want)
	}
}
