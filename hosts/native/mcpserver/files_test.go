package mcpserver_test

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/export"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

func savingChartsTo(directory string) mcptest.Option {
	return func(o *mcpserver.Options) { o.ChartsAsFiles, o.ChartDir = true, directory }
}

// savedChart checks that an answer has no image, and names a PNG.
func savedChart(t *testing.T, answer mcptest.Answer) (saved export.Picture, content []byte) {
	t.Helper()
	saved = mcptest.Data[struct {
		File export.Picture `json:"chart_file"`
	}](answer).File
	equal(t, len(answer.Content), 1)
	content, err := os.ReadFile(saved.Path)
	must(t, err)
	_, err = png.Decode(bytes.NewReader(content))
	must(t, err)
	return saved, content
}

func TestEveryToolThatDrawsCanGiveAFileInPlaceOfItsImage(t *testing.T) {
	const load = `SELECT timestamptz '2026-05-01 00:00Z' + n * interval '1 hour' AS ts,
		CASE WHEN n = 300 THEN 90 ELSE 10 + n * 7 % 5 END::float8 AS kw FROM generate_series(0, 600) n`
	url := mcptest.ServeHTTP(t, mcptest.Postgres(t, ""), transport.HTTPOptions{Access: twoTokens},
		savingChartsTo(t.TempDir()), adminAt(admintest.Start(t, admintest.Options{}).URL))
	c := mcptest.Connect(t, url, bearing("token-to-read"))
	lacks(t, toolNames(t, c), "export-query")
	for _, call := range []struct{ tool, arguments, summary string }{
		{"plot-query", mcptest.SQL(load), `"max":90`},
		{"find-anomalies", mcptest.SQL(load, `"chart":true`), `"spike"`},
		{"forecast", mcptest.SQL(load, `"horizon":"6h","chart":true`), `"values"`},
		{"query-metrics", `{"metric_names":["sys.rss"],"chart":true}`, `"results"`},
	} {
		answer := c.Call(call.tool, call.arguments)
		contains(t, answer.Text, call.summary, "give the person")
		saved, content := savedChart(t, answer)
		contains(t, fetch(t, http.MethodGet, saved.URL, "", "Authorization: Bearer token-to-read"), "200 OK", "image/png", string(content))
		contains(t, fetch(t, http.MethodGet, saved.URL, "", "Authorization: Bearer token-to-write"), "404")
	}
}

func TestAChartOfMetricsIsSavedWithNoDatabaseAndASmallBudget(t *testing.T) {
	exports := t.TempDir()
	c := mcptest.Start(t, "", savingChartsTo(""), exportingTo(exports), adminAt(admintest.Start(t, admintest.Options{}).URL),
		func(o *mcpserver.Options) { o.MaxResultBytes = 2048 })
	const arguments = `{"metric_names":["sys.rss"],"last":"6h","chart":true}`
	saved, _ := savedChart(t, c.Call("query-metrics", arguments))
	contains(t, saved.Path, exports)
	contains(t, fetch(t, http.MethodGet, saved.URL, ""), "200 OK")

	must(t, os.RemoveAll(filepath.Dir(saved.Path)))
	must(t, os.WriteFile(filepath.Dir(saved.Path), nil, 0o600))
	contains(t, c.Call("query-metrics", arguments).OK().Text, "could not be saved", `"results"`)
}

func TestOnlyTheServersOwnChartsAreRemoved(t *testing.T) {
	for _, isOwn := range []bool{true, false} {
		directory := t.TempDir()
		place := exportingTo(directory)
		if isOwn {
			place = savingChartsTo(directory)
		}
		c := mcptest.Start(t, mcptest.Demo(t), savingChartsTo(""), place)
		plot := func() string {
			saved, _ := savedChart(t, c.Call("plot-query", mcptest.SQL("SELECT 1")))
			return saved.Path
		}
		old := plot()
		must(t, os.Chtimes(old, time.Time{}, time.Now().Add(-25*time.Hour)))
		recent := plot()
		_, err := os.Stat(old)
		equal(t, os.IsNotExist(err), isOwn)

		for n := range 1000 {
			must(t, os.WriteFile(filepath.Join(filepath.Dir(recent), fmt.Sprintf("chart-20260101-%06d.png", n)), nil, 0o600))
		}
		plot()
		left, err := os.ReadDir(filepath.Dir(recent))
		must(t, err)
		equal(t, len(left), map[bool]int{true: 1000, false: 1003}[isOwn])
		_, err = os.Stat(recent)
		must(t, err)
	}
}
