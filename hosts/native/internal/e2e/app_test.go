//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// power has a row a minute for 100,000 minutes, except from minute 40,000 to 50,000. kw tells a row's minute.
const power = `CREATE TABLE power AS SELECT timestamptz '2026-05-01 00:00Z' + n * interval '1 minute' AS ts,
	'<img src=x onerror=alert(1)>'::text AS meter, n + 0.10 AS kw FROM generate_series(0, 100000) n WHERE n NOT BETWEEN 40000 AND 50000`

// minuteAt checks that a hover gives a row of power, and returns its minute.
func minuteAt(h appHost, share float64) int {
	h.t.Helper()
	at, value := h.hover(share)
	when, err := time.Parse(time.RFC3339, at)
	mcptest.Must(h.t, err)
	minute := int(when.Sub(time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)).Minutes())
	mcptest.Equal(h.t, value, fmt.Sprintf("%d.10", minute))
	return minute
}

func TestTheViewerInTheOfficialHost(t *testing.T) {
	h := openAppHost(t, mcptest.WithParameter(t, mcptest.Postgres(t, power), "timezone", "Asia/Shanghai"))
	h.call("plot-query", `{"sql":"SELECT * FROM power","title":"<b>电表</b>"}`)
	h.waitForChart()
	if minute := minuteAt(h, 0.25); minute < 24_500 || minute > 25_500 {
		t.Errorf("minute %d, a quarter of the way along", minute)
	}
	h.screenshot("whole")
	mcptest.Contains(t, evaluate[string](h, `inApp("body").innerText`), "<b>电表</b>", "<img src=x onerror=alert(1)>", "Asia/Shanghai", "+08:00")
	mcptest.Equal(t, evaluate[bool](h, `inApp("time-chart :is(b, img)") === null`), true)

	mcptest.Equal(t, evaluate[int](h, "inkBetween(0.41, 0.49)"), 0)
	_, inGap := h.hover(0.45)
	mcptest.Equal(t, inGap, "–")

	// Two zooms leave some 40 minutes, of which the first view had at most four.
	h.zoom(0.60, 0.62)
	h.zoom(0.50, 0.52)
	minutes := map[int]bool{}
	for share := 0.3; share < 0.6; share += 0.01 {
		minutes[minuteAt(h, share)] = true
	}
	first := minuteAt(h, 0.3)
	for minute := first; minute < first+10; minute++ {
		if !minutes[minute] || first < 60_000 || first > 62_000 {
			t.Fatalf("not every row from minute %d: %v", first, minutes)
		}
	}

	evaluate[bool](h, `bridge.setHostContext({theme: "dark", containerDimensions: {maxHeight: 280}}), frame.style.width = "480px", true`)
	h.until(`getComputedStyle(inApp("body")).backgroundColor === "rgb(18, 22, 29)" && inApp("canvas").offsetWidth <= 480 && frame.offsetHeight <= 280`)
	h.screenshot("zoomed")

	evaluate[bool](h, `inApp(".chart-reset").click(), true`)
	h.waitForChart()
	mcptest.Equal(t, evaluate[int](h, "inkBetween(0.41, 0.49)"), 0)
	evaluate[bool](h, `inApp(".u-series:nth-child(2) th").click(), true`)
	h.until("inkBetween(0, 1) === 0")
}

func TestTheViewerDrawsBarsAnomaliesAndMetrics(t *testing.T) {
	node := admintest.Start(t, admintest.Options{Value: func(string, string, int64) (float64, bool) { return 12.5e6, true }})
	h := openAppHost(t, mcptest.Postgres(t, `CREATE TABLE load AS SELECT timestamptz '2026-05-01 00:00Z' + n * interval '10 minutes' AS ts,
		CASE WHEN n = 1500 THEN 90 ELSE 10 + n * 7 % 5 END::float8 AS kw FROM generate_series(0, 3000) n`), "--admin-base-url", node.URL)

	h.call("plot-query", `{"sql":"SELECT * FROM (VALUES ('east', 9007199254740993, 4e15), ('west', 5e15, 2e15)) v(site, kwh, peak_kwh)"}`)
	h.waitForChart()
	at, value := h.hover(0.25)
	mcptest.Equal(t, at+" "+value, "east 9007199254740993")
	h.screenshot("bars")

	h.call("find-anomalies", `{"sql":"SELECT ts, kw FROM load","chart":true}`)
	h.waitForChart()
	h.screenshot("anomalies")
	h.zoom(0.4, 0.6)

	h.call("query-metrics", `{"metric_names":["cr.node.sql.service.latency-p99"],"last":"24h","chart":true}`)
	h.waitForChart()
	_, value = h.hover(0.5)
	mcptest.Equal(t, value, "12.5 milliseconds")
	// A call asks first for the points that it draws, and then for their extremes.
	coarse, beforeZoom := node.Samples()[0], len(node.Samples())
	h.zoom(0.5, 0.55)
	if fine := node.Samples()[beforeZoom]; fine >= coarse {
		t.Errorf("samples of %d ns after the zoom, and of %d before", fine, coarse)
	}

	h.call("query-metrics", `{"metric_names":["cr.node.sql.service.latency-p99"]}`)
	h.until("frame.offsetHeight === 0")
}

func TestTheViewerDrawsABoolInSteps(t *testing.T) {
	h := openAppHost(t, mcptest.Postgres(t, ""))
	h.call("plot-query", `{"sql":"SELECT * FROM (VALUES (date '2026-05-01', false), (date '2026-05-11', true), (date '2026-05-21', true)) v(day, running)"}`)
	h.waitForChart()
	h.screenshot("steps")
	// Only an upright edge puts this much ink into so few columns.
	mcptest.Above(t, evaluate[int](h, "inkBetween(0.49, 0.51)"), 100)
}

func TestTheViewerInAHostThatDropsMeta(t *testing.T) {
	database := mcptest.Postgres(t, power)
	const plot = `{"sql":"SELECT * FROM power LIMIT 5000","title":"Fetched"}`
	t.Run("shows the picture", func(t *testing.T) {
		h := openAppHost(t, database)
		evaluate[bool](h, "dropsMeta = true")
		h.call("plot-query", plot)
		h.until(`inApp("img").naturalWidth === 1200 && inApp("img").offsetWidth <= 800 && frame.offsetHeight > 300`)
	})
	t.Run("fetches a chart that has no picture", func(t *testing.T) {
		h := openAppHost(t, database, "--chart-images", "off", "--compact")
		evaluate[bool](h, "dropsMeta = true")
		h.call("plot-query", plot)
		h.waitForChart()
		mcptest.Contains(t, evaluate[string](h, `inApp("body").innerText`), "Fetched")
		h.zoom(0.50, 0.52)
		if minute := minuteAt(h, 0.5); minute < 2500 || minute > 2600 {
			t.Errorf("minute %d, in the middle of the zoom", minute)
		}
		h.call("forecast", `{"sql":"SELECT ts, kw FROM power LIMIT 5000","horizon":"6h","chart":true}`)
		h.waitForChart()
		h.call("plot-query", `{"sql":"SELECT 1 / 0"}`)
		h.until("frame.offsetHeight === 0")

		evaluate[bool](h, "hostCapabilities = {}, true")
		h.call("plot-query", plot)
		h.until(`/did not pass the chart on.*http.*\.png/.test(inApp("body").innerText) && frame.offsetHeight > 0`)
	})
}

func jsonOf[T any](t *testing.T, value T, err error) string {
	t.Helper()
	mcptest.Must(t, err)
	text, err := json.Marshal(value)
	mcptest.Must(t, err)
	return string(text)
}

func TestOnlyAClientThatShowsAppsGetsTheViewer(t *testing.T) {
	database := mcptest.Postgres(t, meters)
	eachRoute(t, func(t *testing.T, r route, revision string) {
		ask := func(options *mcp.ClientOptions) (tools, meta, forModel string) {
			session := connect(t, reach(t, r, database, readToken), revision, options)
			list, err := session.ListTools(bounded(t), nil)
			tools = jsonOf(t, list, err)
			answer, err := session.CallTool(bounded(t), sqlCall("plot-query", "SELECT name, id FROM meters"))
			mcptest.Must(t, err)
			return tools, jsonOf(t, answer.Meta, nil), jsonOf(t, answer.Content, nil) + jsonOf(t, answer.StructuredContent, nil)
		}
		tools, meta, plain := ask(nil)
		mcptest.Lacks(t, tools+meta, "ui://", "zoom-chart", "chart-answer", "kwdb/chart")
		tools, meta, forModel := ask(showingApps())
		mcptest.Contains(t, tools, `"resourceUri":"ui://kwdb/chart.html"`, `"visibility":["app"]`)
		mcptest.Contains(t, meta, `"value":"9007199254740993"`)
		mcptest.Equal(t, forModel, plain)
	})
}
