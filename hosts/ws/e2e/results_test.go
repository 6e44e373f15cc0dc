//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/internal/testkit/outagetest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const meterWithAGapAndASpike = `CREATE TABLE "电表" AS
	SELECT timestamptz '2026-05-01 00:00Z' + n * interval '15m' AS ts, 'harbour-substation-07' AS meter,
		(7 + sin(n / 15.3) + n % 7 / 50.0 + CASE n WHEN 500 THEN 40 ELSE 0 END)::float8 AS kw
	FROM generate_series(0, 671) n WHERE n NOT BETWEEN 200 AND 295`

func TestResultsAreReadable(t *testing.T) {
	const readAll = `sql=SELECT * FROM "电表"`
	node := admintest.Start(t, admintest.Options{Value: func(string, string, int64) (float64, bool) { return 360567808.25, true }})
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, meterWithAGapAndASpike), func(o *mcpserver.Options) {
		o.AdminURL, o.ExportDir = node.URL, t.TempDir()
	}))
	week := []string{"table=电表", "time_column=ts", "device_columns=meter", "since=2026-05-01", "until=2026-05-09"}
	p.showsReadably("find-gaps", append(week, "interval=15m"), "harbour-substation-07", "2026-05-03T01:45:00Z")
	p.waitFor("#tools .fold[aria-expanded=false]")
	p.click("#tools .fold")
	p.waitFor("#tools .raw", "gap_report")
	run(p, "widening", chromedp.EmulateViewport(1536, height))
	p.settle()
	mcptest.Equal(t, len(run(p, "measuring text", chromedp.Evaluate[[]string](findOverlaps))), 0)
	p.click("#tools .fold")
	p.checkLayout("find-gaps-1536")
	run(p, "narrowing", chromedp.EmulateViewport(width, height))

	p.showsReadably("find-anomalies", week, "2026-05-06T05:00:00Z")
	p.showsReadably("query-metrics", []string{"metric_names=cr.node.sys.rss, cr.node.sql.service.latency-p99", "detail=summary"}, "360.6 MB", "360.6 ms")
	mcptest.Lacks(t, p.texts("#tools .view"), "nanoseconds")
	p.showsReadably("explain-query", []string{readAll + " WHERE ts::date = '2026-05-02'"}, "Seq Scan")
	p.showsReadably("plot-query", []string{readAll}, "harbour-substation-07")
	p.showsReadably("export-query", []string{readAll, "name=week"}, "Download week")
	response, err := http.Get(run(p, "reading the link", chromedp.Evaluate[string](`document.querySelector("#tools .download").href`)))
	mcptest.Must(t, err)
	defer response.Body.Close()
	file, err := io.ReadAll(response.Body)
	mcptest.Must(t, err)
	mcptest.Contains(t, string(file), "ts,meter,kw")

	p.click("#tab-resources")
	p.waitFor("#resources .offers", "电表")
	p.click("#tab-prompts")
	p.waitFor("#prompts .primary:enabled")
	p.click("#prompts .primary")
	p.waitFor("#prompts .markdown h3")
	p.waitFor("#prompts .markdown pre")
	p.checkLayout("prompt")
	p.setField("#prompts .offers", "syntax_guide")
	p.setField("#prompts [name=table]", "电表")
	p.click("#prompts .primary")
	p.waitFor("#prompts .markdown :is(td, dd)", "meter")
	mcptest.Lacks(t, p.texts("#prompts .view"), `{"status"`)
}

func TestKWDBDevicesAndOverwritesInTheConsole(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_console",
		"CREATE TABLE readings (ts TIMESTAMPTZ NOT NULL, kw FLOAT8, volts FLOAT8) TAGS (meter VARCHAR(16) NOT NULL, site VARCHAR(16)) PRIMARY TAGS (meter)",
		`INSERT INTO readings VALUES ('2026-05-01 00:00:00+00', 1, 230, 'M-1', 'North'), ('2026-05-01 06:00:00+00', 2, 231, 'M-1', 'North'),
			('2026-05-01 00:00:00+00', 3, 229, 'M-2', 'Harbour')`)
	noAdminAPI := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(noAdminAPI.Close)
	p := open(t, mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.AdminURL = noAdminAPI.URL }))
	p.waitFor("#tree h3", "mcp_console_ts")
	p.click("#tree summary")
	p.waitFor("#tree .stack", "2 devices", "meter key, tag", "site tag")

	p.setField("#statement", "UPDATE readings SET site = 'South' WHERE meter = 'M-1'")
	p.click("#run-write")
	p.waitFor("#confirm-preview", "It would affect 1 device")
	p.click("#confirm-no")
	p.waitFor("#sql .bar", "not run")

	p.setField("#statement", "INSERT INTO readings (ts, kw, meter) VALUES ('2026-05-01 00:00:00+00', 9, 'M-1')")
	p.click("#run-write")
	p.waitFor("#confirm-preview .error", "It would overwrite 1 row", "lose their values: volts")
	p.checkLayout("overwrite")
	p.approveWrite()
	p.answerYes("mcp_console_ts", "volts")
	p.waitFor("#sql .view .error", "It overwrote 1 row")
	p.waitForWrite("#sql")

	p.showsReadably("find-gaps", []string{"table=readings", "interval=1h", "since=2026-05-01", "until=2026-05-02"}, "meter M-1", "meter M-2")
	p.showsReadably("explain-query", []string{"sql=SELECT * FROM readings WHERE extract(hour FROM ts) = 6"}, "time-function", "ts scan")
	p.showsReadably("query-slow-sql", []string{"database=mcp_console_ts", "limit=4"}, "Mean ms", "Covers only the connected node")
	p.showsReadably("check-storage", []string{"database=mcp_console_ts"}, "free_bytes", "2026-05-01T00:00:00Z")

	p.submitTool("backup-database", "database=mcp_console_ts")
	p.waitFor("#confirm", "backup-database", "mcp_console_ts", "no preview")
	p.approveWrite()
	p.waitForWrite("#tools", "Verified: 1 of 1", "restore-backup")
	p.checkLayout("backup-database")
}

func TestARecordedOutageIsReadable(t *testing.T) {
	uri, admins := outagetest.Replay(t, "../../../testdata/admin/outages/one_killed.json")
	p := open(t, mcptest.Serve(t, uri, func(o *mcpserver.Options) {
		o.AdminURL, o.QueryTimeout = strings.Join(admins, ","), 10*time.Second
	}))
	p.showsReadably("check-health", []string{"last=1m"}, "Not answering: node 3", "critical", "underreplicated_ranges")
}

func TestEveryFieldOfAFormHasItsHint(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Demo(t), func(o *mcpserver.Options) { o.ExportDir, o.ImportDir = t.TempDir(), t.TempDir() }))
	p.click("#tab-tools")
	for name := range strings.SplitSeq(p.texts("#tools .offers option"), "|") {
		p.setField("#tools .offers", name)
		mcptest.Equal(t, name+p.texts("#tools .field:not(:has(> small)) code"), name)
	}
	p.setField("#tools .offers", "plot-query")
	p.waitFor("#tools .field", "title", "Shown above the chart") // which tools/list leaves out
	p.checkLayout("hints")
}
