package mcpserver_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/png"
	"math"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/forecast"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

type forecastAnswer struct {
	forecast.Report
	DevicesLeft int `json:"devices_left"`
	Resume      string
}

func callForecast(c *mcptest.Client, arguments string) forecastAnswer {
	return mcptest.Data[forecastAnswer](c.Call("forecast", arguments))
}

// outline gives each forecast's device, start, step and length, and its first value to the nearest whole number.
func (a forecastAnswer) outline() string {
	var lines []string
	for _, f := range a.Forecasts {
		lines = append(lines, fmt.Sprintf("%s %s %s %dx%s %.0f", f.Device, f.Column, f.Start, len(f.Values), f.Step, math.Round(f.Values[0])))
	}
	return strings.Join(lines, "; ")
}

// loadRows selects three weeks of hourly readings up to 2026-03-23. Meter m takes 10m kW in the morning and 20m kW after noon.
// Meter 2's counter is reset, meter 3 has a glitch, and meter 4 stops after two weeks.
const loadRows = `SELECT ts, CASE WHEN meter = 3 AND n = 480 THEN 100.0 * kw ELSE kw END AS kw,
	sum(kw) OVER (PARTITION BY meter, meter = 2 AND n >= 490 ORDER BY ts) AS kwh, meter, (meter > 2)::INT4 AS district
	FROM (SELECT '2026-03-02 00:00:00+00'::TIMESTAMPTZ + n * INTERVAL '1 hour' AS ts, meter::INT4 AS meter, n,
			(meter * CASE WHEN n % 24 < 12 THEN 10 ELSE 20 END)::FLOAT8 AS kw
		FROM generate_series(1, 4) AS meters (meter), generate_series(0, 503) AS steps (n) WHERE meter < 4 OR n < 336) AS loads`

func startWithLoads(t *testing.T, changes ...mcptest.Option) *mcptest.Client {
	return mcptest.Start(t, mcptest.Postgres(t, "CREATE TABLE loads AS "+loadRows+"; ALTER TABLE loads ADD PRIMARY KEY (meter, ts)"), changes...)
}

func checkForecasts(t *testing.T, c *mcptest.Client) {
	const power = `{"table":"loads","column":"kw","horizon":"1d"`
	const each = `{"meter":1} kw 2026-03-23T00:00:00Z 24x1h 10; {"meter":2} kw 2026-03-23T00:00:00Z 24x1h 20; ` +
		`{"meter":3} kw 2026-03-23T00:00:00Z 24x1h 30; {"meter":4} kw 2026-03-16T00:00:00Z 24x1h 40`
	answer := callForecast(c, power+"}")
	equal(t, answer.outline(), each)
	equal(t, answer.Forecasts[2].Glitches, 1)
	contains(t, answer.Forecasts[3].Caution, "no value since 2026-03-15T23:00:00Z")
	equal(t, callForecast(c, power+`,"by":["meter"]}`).outline(), each)
	equal(t, callForecast(c, mcptest.SQL("SELECT ts, meter, kw FROM loads", `"horizon":"1d"`, `"device_columns":["meter"]`)).outline(), each)
	equal(t, callForecast(c, power+`,"where":"meter = 1","until":"2026-03-20 12:00"}`).outline(), `{"meter":1} kw 2026-03-20T12:00:00Z 24x1h 20`)

	const byDistrict = `{"district":0} kw 2026-03-23T00:00:00Z 24x1h 30; {"district":1} kw 2026-03-23T00:00:00Z 24x1h 30`
	equal(t, callForecast(c, power+`,"by":["district"]}`).outline(), byDistrict)
	equal(t, callForecast(c, mcptest.SQL("SELECT ts, meter, district, kw FROM loads", `"horizon":"1d"`, `"device_columns":["meter"]`, `"by":["district"]`)).outline(), byDistrict)

	answer = callForecast(c, `{"table":"loads","column":"kwh","horizon":"2d","every":"day","by":[],"chart":true}`)
	equal(t, answer.outline(), "null kwh 2026-03-23T00:00:00Z 2x1d 2160")
	sum := answer.Forecasts[0]
	equal(t, fmt.Sprintf("%t %d %s", sum.Counter, sum.DeviceCount, sum.LeftOut.First), `true 3 [{"meter":4}]`)
}

func TestDevicesAndTheirSumsAreForecast(t *testing.T) { checkForecasts(t, startWithLoads(t)) }

func TestTheDemosFleetIsForecast(t *testing.T) {
	sum := callForecast(mcptest.Start(t, mcptest.Demo(t)), `{"table":"readings","column":"power_kw","horizon":"1d","by":[]}`).Forecasts[0]
	equal(t, fmt.Sprintf("%dx%s %d %s", len(sum.Values), sum.Step, sum.DeviceCount, sum.LeftOut.First), `96x15m 11 [{"meter_id":"M009"}]`)
	mcptest.AtMost(t, sum.MeanError, sum.YesterdayError)
}

func TestAForecastIsDrawn(t *testing.T) {
	answer := startWithLoads(t).Call("forecast", `{"table":"loads","horizon":"12h","chart":true}`)
	contains(t, answer.OK().Text, "The chart shows the first 4")
	picture, err := base64.StdEncoding.DecodeString(answer.Content[1].(mcp.ImageContent).Data)
	must(t, err)
	_, err = png.Decode(bytes.NewReader(picture))
	must(t, err)
}

func TestForecastsThatDoNotFitAreResumed(t *testing.T) {
	c := startWithLoads(t, withBudget(2000))
	var pages []string
	for resume := ""; len(pages) == 0 || resume != ""; {
		answer := callForecast(c, `{"table":"loads","column":"kw","horizon":"2d","resume":"`+resume+`"}`)
		pages, resume = append(pages, fmt.Sprint(answer.outline(), " ", answer.DevicesLeft)), answer.Resume
	}
	equal(t, strings.Join(pages, "; "), `{"meter":1} kw 2026-03-23T00:00:00Z 48x1h 10 3; {"meter":2} kw 2026-03-23T00:00:00Z 48x1h 20 2; `+
		`{"meter":3} kw 2026-03-23T00:00:00Z 48x1h 30 1; {"meter":4} kw 2026-03-16T00:00:00Z 48x1h 40 0`)
	c.Call("forecast", `{"table":"loads","horizon":"7d"}`).Fails("give one column")
}

func TestAForecastOfLocalTimesHasNoOffset(t *testing.T) {
	uri := mcptest.Postgres(t, `CREATE TABLE sales AS SELECT '2026-01-05'::date + n AS day, CASE WHEN n % 7 < 5 THEN 100 ELSE 10 END AS sold FROM generate_series(0, 74) AS n;
ALTER TABLE sales ADD PRIMARY KEY (day)`)
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "America/New_York"))
	const want = "{} sold 2026-03-21T00:00:00 7x1d 10"
	equal(t, callForecast(c, `{"table":"sales","horizon":"1w"}`).outline(), want)
	equal(t, callForecast(c, mcptest.SQL("SELECT * FROM sales", `"horizon":"1w"`)).outline(), want)
}

func TestAForecastSaysWhatToChange(t *testing.T) {
	c := startWithLoads(t)
	for arguments, want := range map[string]string{
		`{"horizon":"1d"}`:                                       "either table or sql",
		`{"table":"loads"}`:                                      "horizon",
		`{"table":"loads","horizon":"soon"}`:                     "horizon:",
		`{"table":"loads","horizon":"1d","every":"7m"}`:          "divide a day",
		`{"table":"loads","horizon":"30d","every":"1m"}`:         "the most is 1000",
		`{"table":"loads","horizon":"1d","level":100}`:           "from 50 to 99",
		`{"table":"loads","horizon":"1d","column":"ts"}`:         "must be numeric",
		`{"sql":"DELETE FROM loads","horizon":"1d"}`:             "write-query",
		`{"sql":"SELECT kw FROM loads","horizon":"1d"}`:          "no timestamp",
		`{"sql":"SELECT 1","horizon":"1d","until":"2026-03-20"}`: "go with table",
	} {
		c.Call("forecast", arguments).Fails(want)
	}
	for arguments, want := range map[string]string{
		`{"sql":"SELECT ts, kw FROM loads","horizon":"1d"}`:             "give device_columns",
		`{"table":"loads","horizon":"1d","until":"2026-03-02 05:00"}`:   "too little to go on",
		`{"table":"loads","horizon":"1d","until":"2026-06-01"}`:         "last reading was at 2026-03-22T23:00:00Z",
		`{"table":"loads","horizon":"1d","every":"15m"}`:                "1h apart",
		`{"table":"loads","horizon":"1d","where":"meter = 9"}`:          "no readings",
		`{"table":"loads","horizon":"1d","until":"2026-06-01","by":[]}`: "all its devices have stopped",
	} {
		contains(t, c.Call("forecast", arguments).OK().Text, want, `"forecasts":[]`)
	}
}
