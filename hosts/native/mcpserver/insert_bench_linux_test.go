//go:build kwdb

package mcpserver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// BenchmarkKWDBInsert times INSERTs of 1,000 fresh rows, for 10 devices with a tag, through the real binary.
// If BASELINE names another build, the two take turns, and x-baseline is the ratio of their medians (target: at most 1.5).
func BenchmarkKWDBInsert(b *testing.B) {
	mcptest.KWDB(b, "mcp_bench", voltsTable)
	uri, binary := kwdbtest.WithDatabase(kwdbtest.LiveURL(b), "mcp_bench_ts"), filepath.Join(b.TempDir(), "server")
	mustRun(b, "go", "build", "-o", binary, "kwdb-mcp-server/hosts/native/cmd/kwdb-mcp-server")
	at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	timeInsert := func(c *mcptest.Client) float64 {
		var rows []string
		for range 100 {
			at = at.Add(time.Second)
			for device := range 10 {
				rows = append(rows, fmt.Sprintf("('%s', 229.8, 50.01, %d, 'north')", at.Format(time.DateTime), device))
			}
		}
		arguments, started := mcptest.SQL("INSERT INTO r VALUES "+strings.Join(rows, ", ")), time.Now()
		contains(b, c.Call("write-query", arguments).OK().Text, `"affected_rows":1000`)
		return time.Since(started).Seconds() * 1000
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

	var baseline *mcptest.Client
	if other := os.Getenv("BASELINE"); other != "" {
		baseline, _ = startProcess(b, other, uri)
	}
	ours, _ := startProcess(b, binary, uri)
	var ourTimes, baselineTimes []float64
	for b.Loop() {
		if ourTimes = append(ourTimes, timeInsert(ours)); baseline != nil {
			baselineTimes = append(baselineTimes, timeInsert(baseline))
		}
	}
	b.ReportMetric(0, "ns/op") // it would be the sum of both
	b.ReportMetric(median(ourTimes), "ms")
	if baseline != nil {
		b.ReportMetric(median(baselineTimes), "baseline-ms")
		b.ReportMetric(median(ourTimes)/median(baselineTimes), "x-baseline")
	}
}
