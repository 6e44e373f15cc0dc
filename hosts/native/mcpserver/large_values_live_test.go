//go:build kwdb

package mcpserver_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/export"
)

// These are live only, since a recording would hold megabytes.
func TestKWDBLiveDecimalsThatGrowTakeFlatMemory(t *testing.T) {
	const elements, elementBytes = 100_000, len(`"1",`) + 2000
	const grown = "SELECT array_agg('1e2000'::decimal) AS a, 1 AS n FROM generate_series(1, 100000)"
	c := mcptest.Start(t, kwdbtest.LiveURL(t), exportingTo(t.TempDir()))
	call := func(tool string, more ...string) mcptest.Answer {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		answer := c.Call(tool, mcptest.SQL(grown, more...))
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 100<<20 {
			t.Errorf("%s %s allocated %d MiB for a value of 200 MB", tool, more, spent>>20)
		}
		return answer
	}
	for _, format := range []string{"objects", "arrays", "csv"} {
		contains(t, call("read-query", `"format":"`+format+`"`).OK().Text, "0…[cut]", `"truncated":true`)
	}
	call("plot-query").Fails("too long for a label")
	contains(t, call("explain-query", `"compare":"`+grown+`"`).OK().Text, `"same_rows":true`)
	summary := mcptest.Data[export.Summary](call("export-query", `"format":"jsonl"`))
	file, err := os.Stat(summary.Path)
	must(t, err)
	equal(t, file.Size(), int64(len(`{"a":[],"n":1}`)+elements*elementBytes))
}

func TestKWDBLiveLongAliasIsCutInAPlot(t *testing.T) {
	c := mcptest.Start(t, kwdbtest.LiveURL(t))
	sql := "SELECT g, 9007199254740991 + g AS " + strings.Repeat("n", 300_000) + " FROM generate_series(1, 6) AS s (g)"
	answer := c.Call("plot-query", mcptest.SQL(sql)).OK()
	contains(t, answer.Text, `"max":"9007199254740997","max_at":6`, "n…[cut]")
	lacks(t, answer.Text, strings.Repeat("n", 400))
}

func TestKWDBLiveTimestampInAnArrayHasNoZone(t *testing.T) {
	for _, zone := range []string{"UTC", "Asia/Shanghai"} {
		c := mcptest.Start(t, mcptest.WithParameter(t, kwdbtest.LiveURL(t), "timezone", zone))
		equal(t, c.Rows("SELECT ARRAY['2026-05-01 00:00'::timestamp]"), `[[["2026-05-01T00:00:00"]]]`)
	}
}
