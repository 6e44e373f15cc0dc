//go:build e2e

package e2e

import (
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// Each meter has one spike, on a day of its own. The register rises by 2 an hour.
const sixMeters = `CREATE TABLE power AS
	SELECT timestamptz '2026-05-01 00:00Z' + n * interval '1h' AS ts, 'M-' || m AS meter, 2.0::float8 * n AS kwh,
		(20 + 5 * sin(n * pi() / 12) + (n * m) % 7 / 20.0 + CASE n WHEN 200 + 30 * m THEN 60 ELSE 0 END)::float8 AS kw
	FROM generate_series(0, 479) n, generate_series(1, 6) m`

func TestEveryToolsChartIsTheViewer(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, sixMeters), func(o *mcpserver.Options) { o.Compact, o.RowFormat = true, result.CSV }))
	fleet := []string{"table=power", "time_column=ts", "device_columns=meter", "until=2026-05-21"}
	isViewer := func(name string, title ...string) {
		t.Helper()
		p.waitFor("#tools .chart-title", title...)
		p.waitForLine("#tools", 1)
		mcptest.Equal(t, evaluate[int](p, `document.querySelectorAll("#tools img").length`), 0)
		p.checkLayout(name + "-chart")
		p.zoomIn("#tools")
	}

	p.showsReadably("find-anomalies", append(fleet, "since=2026-05-01", "columns=kw", "limit=6"), " anomalies, in 6 of 6 devices.", "meter M-1", "spike")
	mcptest.Lacks(t, p.texts("#tools .offers option"), "zoom-chart")
	p.click("#tools .view button", "Draw a chart")
	isViewer("find-anomalies", "The worst 4 of the 6")

	p.showsReadably("plot-query", []string{"sql=SELECT ts, meter, kw FROM power"}, "M-6")
	isViewer("plot-query", "by meter")

	p.showsReadably("forecast", append(fleet, "horizon=3h", "column=kwh", "where=meter = 'M-1'"), "meter M-1: increase of kwh", "3 steps of 1h")
	p.waitFor("#tools .view tr:last-child", "2026-05-21T02:00:00Z")
	p.click("#tools .view button", "Draw a chart")
	isViewer("forecast", "80% band")

	p.showsReadably("summarize-series", append(fleet, "column=kwh", "measure=increase", "every=day", "since=2026-05-18", "by=[]"), "3 rows", "device_count6")
	mcptest.Equal(t, p.texts("#tools .rows tr:first-child td"), "2026-05-18T00:00:00Z|288|1")
	p.click("#tools [data-view=Chart]")
	p.waitForLine("#tools", 1)
}

func TestAChartThatIsSavedAsAFileIsTheViewerToo(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, sixMeters), func(o *mcpserver.Options) { o.ChartsAsFiles, o.ExportDir = true, t.TempDir() }))
	p.showsReadably("plot-query", []string{"sql=SELECT ts, meter, kw FROM power"}, "by meter", "Download", ".png")
	mcptest.Lacks(t, p.texts("#tools .view"), "chart_file")
	p.zoomIn("#tools")
}
