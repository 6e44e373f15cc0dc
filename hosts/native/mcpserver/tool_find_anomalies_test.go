package mcpserver_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/anomaly"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/demo"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func findAnomalies(c *mcptest.Client, arguments string) anomaly.Report {
	return mcptest.Data[anomaly.Report](c.Call("find-anomalies", arguments))
}

// faultsOf lists each anomaly as its device and kind.
func faultsOf(r anomaly.Report) string {
	var faults []string
	for _, a := range r.Anomalies {
		faults = append(faults, fmt.Sprintf("%s %s", a.Device, a.Kind))
	}
	slices.Sort(faults)
	return strings.Join(faults, "; ")
}

func TestTheDemosOddMetersAreFound(t *testing.T) {
	// The demo's readings end now. Here they end at a fixed time, so that every run sees the same days.
	c := mcptest.Start(t, mcptest.Postgres(t, strings.ReplaceAll(demo.MetersSQL, "now()", "'2026-05-06 10:00+00'::timestamptz")))
	const readings = `{"table":"readings","until":"2026-05-06 10:00"`
	const inPower = `{"meter_id":"M002"} spike; {"meter_id":"M004"} spike; {"meter_id":"M006"} spike; {"meter_id":"M008"} drift; ` +
		`{"meter_id":"M011"} spike; {"meter_id":"M012"} stuck`
	report := findAnomalies(c, readings+"}")
	equal(t, faultsOf(report), `{"meter_id":"M001"} dropout; {"meter_id":"M002"} spike; {"meter_id":"M004"} spike; {"meter_id":"M005"} counter_reset; `+
		`{"meter_id":"M006"} spike; {"meter_id":"M008"} drift; {"meter_id":"M011"} spike; {"meter_id":"M012"} stuck`)
	equal(t, fmt.Sprint(report.DeviceCount, report.SeriesCount, report.AnomalyCount, report.Counters), "12 36 8 [energy_kwh]")
	equal(t, faultsOf(findAnomalies(c, mcptest.SQL("SELECT ts, meter_id, power_kw FROM readings ORDER BY random()"))), inPower)
	equal(t, faultsOf(findAnomalies(c, readings+`,"since":"36h","where":"meter_id <> 'M008'","columns":"power_kw"}`)), `{"meter_id":"M006"} spike`)

	answer := c.Call("find-anomalies", readings+`,"limit":2,"chart":true}`)
	contains(t, answer.OK().Text, `"anomaly_count":8`, `"truncated":true`)
	picture, err := base64.StdEncoding.DecodeString(answer.Content[1].(mcp.ImageContent).Data)
	must(t, err)
	_, err = png.Decode(bytes.NewReader(picture))
	must(t, err)
}

// fleetRows selects five weeks of 15-minute readings up to 2026-04-06, with a daily and a weekly shape.
// Meters 1 to 7 each get one fault in the last week, and on 2026-04-02 every meter loses power for an hour.
func fleetRows(meters int) string {
	return fmt.Sprintf(`SELECT ts, kw, sum(kw / 4) OVER (PARTITION BY meter, meter = 7 AND n >= 3200 ORDER BY ts) AS kwh, meter FROM (
	SELECT ts, meter, n, CASE
		WHEN n BETWEEN 3020 AND 3023 THEN 0.0
		WHEN meter = 1 AND n = 2900 THEN 4.0 * usual
		WHEN meter = 2 AND n BETWEEN 2930 AND 2932 THEN 0.1 * usual
		WHEN meter = 3 AND n BETWEEN 3100 AND 3160 THEN 12.5
		WHEN meter = 4 AND n >= 2800 THEN 1.5 * usual * noise
		WHEN meter = 5 AND n >= 2750 THEN usual * noise * (1.0 + (n - 2750)::FLOAT8 / 1000.0)
		WHEN meter = 6 AND n >= 3140 THEN usual * (1.0 + 7.0 * (noise - 1.0))
		ELSE usual * noise END::FLOAT8 AS kw
	FROM (SELECT '2026-03-02 00:00:00+00'::TIMESTAMPTZ + n * INTERVAL '15 minutes' AS ts, meter::INT4 AS meter, n,
			(10.0 + meter::FLOAT8) * (1.0 + 0.4 * sin((n + 3 * meter)::FLOAT8 * pi() / 48.0)) * CASE WHEN n %% 672 >= 480 THEN 0.7 ELSE 1.0 END::FLOAT8 AS usual,
			1.0 + 0.06 * (%s + %s - 1.0) AS noise
		FROM generate_series(1, %d) AS meters (meter), generate_series(0, 3359) AS steps (n)) AS shapes) AS loads`, scatter(12.9898), scatter(78.233), meters)
}

// scatter looks random, from 0 to 1, and is the same on every run and engine.
func scatter(factor float64) string {
	wave := fmt.Sprintf("sin((n + 3361 * meter)::FLOAT8 * %g) * 43758.5453", factor)
	return "(" + wave + " - floor(" + wave + "))"
}

func checkFleet(t *testing.T, c *mcptest.Client, meters int) {
	report := findAnomalies(c, `{"table":"fleet","since":"2026-03-30","until":"2026-04-06","chart":true}`)
	equal(t, faultsOf(report), `null dip; {"meter":1} spike; {"meter":2} dip; {"meter":3} stuck; {"meter":4} level_shift; {"meter":5} drift; `+
		`{"meter":6} pattern; {"meter":7} counter_reset`)
	equal(t, fmt.Sprint(report.DeviceCount, report.AnomalousDevices, report.NotJudgedCount), fmt.Sprint(meters, 7, 0))
	for _, a := range report.Anomalies {
		switch a.Kind {
		case "spike":
			equal(t, fmt.Sprint(a.Column, a.AlsoIn, a.Start, a.At, a.Value > 3*a.Expected), "kw[kwh]2026-04-01T05:00:00Z2026-04-01T05:00:00Ztrue")
		case "stuck":
			equal(t, fmt.Sprint(a.Start, a.End, a.Value), "2026-04-03T07:00:00Z2026-04-03T22:00:00Z12.5")
		}
		equal(t, a.Fleet, a.Devices > meters*9/10)
	}
}

func TestEveryFaultOfAFleetIsOneEntry(t *testing.T) {
	checkFleet(t, mcptest.Start(t, mcptest.Postgres(t, "CREATE TABLE fleet AS "+fleetRows(200)+"; ALTER TABLE fleet ADD PRIMARY KEY (meter, ts)"),
		withQueryTimeout(time.Hour)), 200)
}

func TestAColumnOfADomainIsSearchedAsTheTypeBeneath(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `CREATE DOMAIN moment AS timestamptz; CREATE DOMAIN measure AS float8;
CREATE DOMAIN voltage AS measure CHECK (VALUE > 0);
CREATE TABLE dense (ts moment, volts voltage, meter int, phases voltage[], PRIMARY KEY (meter, ts));
INSERT INTO dense `+denseRows))
	checkDense(t, c)
	contains(t, c.Call("describe-schema", `{"table":"dense"}`).OK().Text, `"data_type":"voltage"`)
}

// denseRows selects two days of readings, one every three seconds, of which one is high and one low.
const denseRows = `SELECT '2026-03-02 00:00:00+00'::TIMESTAMPTZ + n * INTERVAL '3 seconds' AS ts,
	CASE n WHEN 40001 THEN 260.125 WHEN 50002 THEN 201.5 ELSE 230.0 + sin(n::FLOAT8 * n::FLOAT8) END::FLOAT8 AS volts, 1::INT4 AS meter
	FROM generate_series(0, 57599) AS steps (n)`

func checkDense(t *testing.T, c *mcptest.Client) {
	report := findAnomalies(c, `{"table":"dense","since":"2026-03-02","until":"2026-03-05","chart":true}`)
	var found []string
	for _, a := range report.Anomalies {
		found = append(found, fmt.Sprint(a.Kind, " ", a.At, " ", a.Value))
	}
	slices.Sort(found)
	equal(t, strings.Join(found, "; "), "dip 2026-03-03T17:40:06Z 201.5; spike 2026-03-03T09:20:03Z 260.125")
	contains(t, report.Notice, "each 10s")
}

func TestADenseSeriesIsAggregatedAndKeepsItsSpikes(t *testing.T) {
	checkDense(t, mcptest.Start(t, mcptest.Postgres(t, "CREATE TABLE dense AS "+denseRows+"; ALTER TABLE dense ADD PRIMARY KEY (meter, ts)")))
}

func TestWhatCannotBeJudgedIsNamed(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `CREATE TABLE r (id SERIAL, at TIMESTAMP, dev TEXT, v FLOAT4, empty INT, note TEXT);
		INSERT INTO r (at, dev, v) SELECT '2026-03-01'::timestamp + n * interval '1h' + (n % 7) * interval '1 minute', 'long',
			CASE WHEN n = 300 THEN 99.5 WHEN n = 301 THEN 'NaN' WHEN n % 5 > 0 THEN 5 + sin(n * n) END FROM generate_series(1, 400) n WHERE n NOT BETWEEN 100 AND 150;
		INSERT INTO r (at, dev, v) SELECT '2026-03-01'::timestamp + n * interval '1h', NULL, n FROM generate_series(1, 5) n`))
	const window = `{"table":"r","since":"2026-03-01","until":"2026-04-01"`
	report := findAnomalies(c, window+`,"device_columns":["dev"]}`)
	equal(t, fmt.Sprint(report.Columns, faultsOf(report), report.Anomalies[0].At, report.NotJudgedCount), `[v empty]{"dev":"long"} spike2026-03-13T12:06:003`)
	contains(t, c.Call("find-anomalies", window+`,"device_columns":["dev"]}`).Text, `{"device":{"dev":null},"column":"v","reason":"it has fewer than 30`, "no value in the window")
	contains(t, findAnomalies(c, `{"table":"r","since":"2020-01-01","until":"2020-02-01","device_columns":[]}`).Notice, "Nothing was judged")
	contains(t, c.Call("find-anomalies", mcptest.SQL("SELECT at, v FROM r, generate_series(1, 3)")).OK().Text, "share their time")
	for arguments, cause := range map[string]string{
		`{}`: "either table or sql", window + `}`: "device_columns", window + `,"device_columns":[],"columns":["note"]}`: "must be numeric",
		window + `,"device_columns":[],"where":"nope = 1"}`: "42703", mcptest.SQL("DELETE FROM r"): "refused", mcptest.SQL("SELECT v FROM r"): "no timestamp",
		mcptest.SQL("SELECT * FROM r"): "give device_columns", mcptest.SQL("SELECT at, v FROM r", `"since":"7d"`): "go with table",
	} {
		c.Call("find-anomalies", arguments).Fails(cause)
	}
}

// ailingRows selects 58 days of hourly readings up to 2026-04-14, on ten meters of different noise that all rise on 2026-03-29.
// Meter 1 sends -9999 now and then, 2 is dead, 3 has sent NULL for ten days, and 4 nothing else.
var ailingRows = fmt.Sprintf(`SELECT '2026-02-15 00:00:00+00'::TIMESTAMPTZ + n * INTERVAL '1 hour' AS ts, CASE
		WHEN meter = 1 AND n %% 200 = 0 THEN -9999.0
		WHEN meter = 2 THEN 0.0
		WHEN meter = 3 AND n >= 1152 OR meter = 4 THEN NULL
		ELSE (900.0 + 200.0 * sin(n::FLOAT8 * pi() / 12.0) + 8.0 * meter::FLOAT8 * (%s + %s - 1.0)) * CASE WHEN n >= 1008 THEN 1.15 ELSE 1.0 END::FLOAT8
		END::FLOAT8 AS kw, meter::INT4 AS meter
	FROM generate_series(1, 10) AS meters (meter), generate_series(0, 1391) AS steps (n)`, scatter(12.9898), scatter(78.233))

const ailingWindow = `"table":"ailing","until":"2026-04-14"`

func checkAiling(t *testing.T, c *mcptest.Client) {
	answer := c.Call("find-anomalies", "{"+ailingWindow+`,"chart":true}`)
	equal(t, faultsOf(mcptest.Data[anomaly.Report](answer)), `null level_shift; {"meter":1} dip; {"meter":2} dead`)
	contains(t, answer.Text, `"occurrences":3`, "Shared by 8 of the fleet's 9 devices", `"null_only_devices":{"count":1,"first":[{"meter":4}]}`,
		`"null_series":[{"device":{"meter":3},"column":"kw","since":"2026-04-04T00:00:00Z"}]`)
}

func TestAnAilingFleetIsToldOnceAndGoesOnFromABookmark(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE TABLE ailing AS "+ailingRows+"; ALTER TABLE ailing ADD PRIMARY KEY (meter, ts)")
	c := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.MaxRows = 1 })
	checkAiling(t, c)
	// Only time stops a search. A full summary leaves the same bookmark, on every run.
	resume := summarize(c, ailingWindow+`,"since":"2026-03-15","column":"kw","measure":"integral"`).Metadata.Resume
	rest := findAnomalies(c, `{"table":"ailing","resume":"`+resume+`"}`)
	equal(t, fmt.Sprint(rest.DevicesBefore, rest.DeviceCount, faultsOf(rest)), `1 9null level_shift; {"meter":2} dead`)
	c.Call("find-anomalies", `{"table":"ailing","resume":"page 2"}`).Fails("exactly what the last call")
}

func TestAClockChangeInLocalTimesIsNoAnomaly(t *testing.T) {
	for _, days := range [][2]string{{"2025-03-20", "2025-04-03"}, {"2025-10-16", "2025-10-30"}} {
		uri := mcptest.Postgres(t, `SET timezone = 'Europe/Berlin';
			CREATE TABLE wall AS SELECT minutes, (timestamptz '`+days[0]+`' + n * minutes * interval '1 minute')::timestamp AS ts, 100 + 3 * n AS kwh
			FROM unnest('{15,60}'::int[]) AS minutes, generate_series(0, 18000 / minutes) AS n`)
		c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Europe/Berlin"))
		for _, arguments := range []string{
			mcptest.SQL("SELECT minutes::text, ts, kwh FROM wall"),
			`{"table":"wall","device_columns":["minutes"],"since":"` + days[0] + `","until":"` + days[1] + `"}`,
		} {
			report := findAnomalies(c, arguments)
			equal(t, fmt.Sprint(days, report.SeriesCount, faultsOf(report)), fmt.Sprint(days, 2, ""))
		}
	}
}
