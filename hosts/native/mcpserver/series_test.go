package mcpserver_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/prompts"
)

// The last of 2,001 meters, which is in a batch of its own, cannot be read while the table stall has a row. Each takes 1 kW.
const stallingFleet = `CREATE TABLE stall AS SELECT 1;
	CREATE FUNCTION stalled(kw int) RETURNS int STABLE LANGUAGE plpgsql AS $$BEGIN PERFORM pg_sleep(60) FROM stall; RETURN kw; END$$;
	CREATE TABLE stored AS SELECT meter, timestamptz '2026-03-02 00:00+00' + hour * interval '1 hour' AS ts FROM generate_series(1, 2001) meter, generate_series(0, 10) hour;
	CREATE VIEW fleet AS SELECT meter, ts, CASE WHEN meter = 2001 THEN stalled(meter / 2001) ELSE 1 END AS kw FROM stored`

func TestASumThatRunsOutOfTimeIsMarkedAndGoesOn(t *testing.T) {
	uri := mcptest.Postgres(t, stallingFleet)
	c := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.QueryTimeout = 4 * time.Second })
	const fleet = `"table":"fleet","device_columns":["meter"],"column":"kw","by":[],"until":"2026-03-02 10:00"`
	const used, next = fleet + `,"measure":"integral","since":"10h"`, fleet + `,"horizon":"1h"`
	firstUsed, firstNext := c.Call("summarize-series", "{"+used+"}"), callForecast(c, "{"+next+"}")
	contains(t, firstUsed.OK().Text, `"partial_value":20000,`, `"devices_left":1,`, `"truncated":true`)
	equal(t, fmt.Sprint(len(firstNext.Forecasts), firstNext.PartialSums[0].Values, firstNext.DevicesLeft), "0 [2000] 1")

	mcptest.Exec(t, uri, "DELETE FROM stall")
	resume := mcptest.Data[summaryAnswer](firstUsed).Metadata.Resume
	contains(t, c.Call("summarize-series", "{"+used+`,"resume":"`+resume+`"}`).OK().Text, `"partial_value":10,`, `"devices_before":2000`)
	rest := callForecast(c, "{"+next+`,"resume":"`+firstNext.Resume+`"}`)
	equal(t, fmt.Sprint(len(rest.Forecasts), rest.PartialSums[0].Values, rest.DevicesLeft), "0 [1] 0")
}

func TestTheGuidesCallsOfSeriesToolsRun(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `CREATE SCHEMA plant_ts;
		CREATE TABLE plant_ts.pumps AS SELECT timestamptz '2026-03-02 00:00+00' + n * interval '1 hour' AS ts, 101 AS pump_id, 7 AS station,
			2 AS flow, true AS running, CASE n WHEN 2 THEN 0 ELSE 40000 + n END AS total_m3 FROM generate_series(0, 9) n;
		ALTER TABLE plant_ts.pumps ADD PRIMARY KEY (pump_id, ts)`))
	for _, want := range []struct{ query, tool, answer string }{
		{"counter reset", "summarize-series", `"value":9,`}, {"运行时长", "summarize-series", `"value":18,`}, {"预测", "forecast", `"values":[2,2,`},
	} {
		section := prompts.Search(want.query, 1)[0].Text
		contains(t, section, "`"+want.tool+"`")
		var answers string
		for _, arguments := range regexp.MustCompile(`(?m)^\{.*\}$`).FindAllString(section, -1) {
			answers += c.Call(want.tool, arguments).OK().Text
		}
		contains(t, answers, want.answer)
	}
}
