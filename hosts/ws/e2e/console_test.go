//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const (
	threeNotes = `CREATE TABLE notes (id int PRIMARY KEY, body text); INSERT INTO notes VALUES (1, 'a'), (2, 'b'), (3, 'c')`
	countNotes = "SELECT count(*) FROM notes"
	sleep      = "SELECT pg_sleep(600)"
)

func waitForSleepers(t *testing.T, uri, count string) {
	t.Helper()
	mcptest.Eventually(t, count+" statements sleep", func() bool {
		return mcptest.Exec(t, uri, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'") == count
	})
}

func TestRefusedWrite(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	p := open(t, mcptest.Serve(t, uri))
	mcptest.Equal(t, p.texts("#dialect"), "postgresql")

	// Before the token, bytes and characters differ in number.
	p.typeSQL("/* 电表 é */ DELETE FROM notes")
	p.waitFor("#verdict", "read-query refuses this")
	p.waitFor("#marks mark")
	mcptest.Equal(t, p.texts("#marks mark"), "DELETE")
	p.click("#run-read")
	p.waitFor("#sql .view .error", "refused", "write-query")
	p.waitFor("#calls li", "refused", "DELETE FROM notes")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "3")
}

func TestQueryShowsExactValues(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Demo(t)))
	p.typeSQL(`SELECT 9007199254740993 AS big, 1.10 AS "2", '-0'::float8 AS "1", NULL AS "__proto__"`)
	p.waitFor("#verdict .rewritten", `"__proto__" LIMIT 20`)
	p.pressControlEnter()
	p.waitFor("#sql .bar", "ok", "read-query", " ms")
	mcptest.Equal(t, p.texts("#sql .view th"), "bigint8|2numeric|1float8|__proto__text")
	mcptest.Equal(t, p.texts("#sql .view td"), "9007199254740993|1.10|-0|NULL")
	raw := strings.Join(strings.Fields(p.texts("#sql .raw pre")), "")
	mcptest.Contains(t, raw, `"method":"tools/call"`, `{"big":"9007199254740993","2":"1.10","1":-0,"__proto__":null}`)
}

func TestChartOfAQuery(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, `CREATE TABLE power AS
		SELECT timestamptz '2026-05-01 00:00Z' + n * interval '1h' AS ts, meter, base + n * 1.50 AS kw
		FROM generate_series(0, 4) n, (VALUES ('east', 10), ('west', 20)) m(meter, base)`)))
	p.typeSQL("SELECT * FROM power ORDER BY meter, ts DESC")
	p.click("#run-read")
	p.click("#sql [data-view=Chart]")
	p.waitForLine("#sql", 1)
	p.waitForLine("#sql", 2)
	mcptest.Equal(t, p.texts("#sql .u-label"), "UTC|east|west")
	p.hover("#sql", ".u-legend", "2026-05-01T02:00:00Z", "east13.00", "west23.00")

	p.typeSQL("SELECT extract(hour FROM ts) AS hour, sum(kw) AS kw FROM power GROUP BY 1 ORDER BY 1")
	p.click("#run-read")
	p.waitFor("#sql time-chart", "kw by hour")
}

func TestAnOutageIsABreakInTheChart(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, `CREATE TABLE power AS
		SELECT timestamptz '2026-05-01 00:00Z' + n * interval '1h' AS ts, 7 AS kw FROM generate_series(0, 72) n WHERE n NOT BETWEEN 24 AND 48`)))
	p.typeSQL("SELECT * FROM power ORDER BY ts LIMIT 100")
	p.click("#run-read")
	p.click("#sql [data-view=Chart]")
	p.waitForLine("#sql", 1)
	p.checkLayout("outage")
	// The line is blue, and the grid and the labels are grey.
	drawn := run(p, "reading the canvas", chromedp.Evaluate[[]bool](`(canvas => [0.2, 0.5, 0.8].map(part => {
		const { data } = canvas.getContext("2d").getImageData(canvas.width * part, 0, 1, canvas.height);
		return data.some((red, i) => i % 4 === 0 && data[i + 2] - red > 100);
	}))(document.querySelector("#sql canvas"))`))
	mcptest.Equal(t, fmt.Sprint(drawn), "[true false true]")
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `<script>alert(1)</script><img src=x onerror=alert(2)>`
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t,
		`CREATE TABLE "<img src=y>" AS SELECT '`+markup+`'::text AS "<img src=z>"`)))
	p.waitFor("#tree summary", "<img src=y>")
	p.click("#tree summary")
	p.waitFor("#tree .columns", "<img src=z>")
	p.click("#tree .example")
	p.click("#run-read")
	p.waitFor("#sql .view th", "<img src=z>")
	mcptest.Equal(t, p.texts("#sql .view td"), markup)
	p.waitFor("#calls code", "SELECT", "<img src=y>")
	p.until(`document.querySelector("#columns :is(script, img)") === null`)
}

func TestHistoryOfAnotherClientArrivesAndLoads(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	server := mcptest.Serve(t, uri)
	p := open(t, server)
	p.click("#history [name=others]")
	const newest = "#calls li:not([hidden]) .call"

	agent := mcptest.Connect(t, server, mcptest.ClientOptions{})
	agent.Read("DELETE FROM notes WHERE id = $1", `"params":[9007199254740993]`).Fails("refused")
	p.click(newest, "refused", "mcptest", "DELETE FROM notes")
	p.waitFor("#verdict", "read-query refuses this")
	p.waitFor("#sql .view .error", "write-query")
	mcptest.Equal(t, p.texts("#statement, #sql [name=params]"), "DELETE FROM notes WHERE id = $1|[9007199254740993]")
	mcptest.Equal(t, p.calls("DELETE"), 0)

	agent.Call("describe-schema", `{"table":"notes"}`).OK()
	p.click(newest, "describe-schema", "mcptest")
	mcptest.Equal(t, p.texts("#tools .offers, #tools [name=table]"), "describe-schema|notes")
	p.click("#tools .primary")
	p.waitFor("#tools .view td", "body")
}

func TestReconnectSendsNoCallAgain(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	server := mcptest.Serve(t, uri, unhurried)
	agent := mcptest.Connect(t, server, mcptest.ClientOptions{})
	agent.Read("SELECT 'before'").OK()
	p := open(t, server)
	p.waitFor("#calls code", "'before'")
	p.typeSQL(sleep)
	p.click("#run-read")
	waitForSleepers(t, uri, "1")

	p.cut()
	p.waitFor("#connection", "Reconnecting")
	p.waitFor("#sql .view .error", "outcome is unknown")
	agent.Read("SELECT 'meanwhile'").OK()
	p.proxy.Up()
	p.waitFor("#connection", "Connected")
	p.waitFor("#calls code", "'meanwhile'")
	mcptest.Equal(t, strings.Count(p.texts("#calls code"), "'before'"), 1)
	mcptest.Equal(t, p.texts("#statement"), sleep)

	p.typeSQL(countNotes)
	p.click("#run-read")
	p.waitFor("#sql .view td", "3")
	mcptest.Equal(t, p.calls(sleep), 1)
}

func TestCancelStopsTheStatement(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	p := open(t, mcptest.Serve(t, uri, unhurried))
	p.typeSQL(sleep)
	p.click("#run-read")
	waitForSleepers(t, uri, "1")
	p.click("#sql .cancel")
	p.waitFor("#sql .bar", "cancelled")
	p.waitFor("#calls li", "cancelled", sleep)
	waitForSleepers(t, uri, "0")
}

func TestWriteNeedsASecondStep(t *testing.T) {
	const write = "DELETE FROM notes WHERE id > 1"
	uri := mcptest.Postgres(t, threeNotes)
	p := open(t, mcptest.Serve(t, uri))
	p.typeSQL(write)
	p.pressControlEnter()
	p.waitFor("#confirm", write)
	p.until(`document.activeElement.id === "confirm-no"`)
	p.waitFor("#confirm-preview", "It would affect 2 rows")
	mcptest.Equal(t, p.texts("#confirm-preview td"), "2|b|3|c")
	p.click("#confirm-no")
	p.waitFor("#sql .bar", "not run")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "3")

	p.click("#run-write")
	p.waitFor("#confirm-yes:enabled")
	p.click("#confirm-yes")
	p.waitFor("#sql .view", "affected_rows2")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "1")
}

func TestMetricsAreCharts(t *testing.T) {
	node := admintest.Start(t, admintest.Options{
		Sources: []string{"1", "2"},
		Value: func(_, source string, _ int64) (float64, bool) {
			return map[string]float64{"1": 1.25, "2": 40}[source], true
		},
	})
	p := open(t, mcptest.Serve(t, "", func(o *mcpserver.Options) { o.AdminURL = node.URL }))
	p.click("#tab-metrics")
	p.waitForLine("#metrics", 1)
	p.hover("#metrics", "figure", "sql.query.count", "per second", "41.25")
	p.checkLayout("metrics")

	p.click("#metric-picker summary")
	p.click("#metric-names [value='cr.store.capacity']")
	p.click("#metric-picker summary")
	p.click("#metrics [name=per_node]")
	p.waitFor("#metrics figure", "capacity", "bytes", "store 1", "store 2")
}

func TestMetricsSayThatTheyNeedKWDB(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Demo(t)))
	p.click("#tab-metrics")
	p.waitFor("#metrics .view .error", "needs KWDB")
}
