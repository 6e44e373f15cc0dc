package mcpserver_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	wire "github.com/mark3labs/mcp-go/client/transport"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const millionReadings = `CREATE TABLE readings AS
	SELECT to_timestamp(1767225600 + n / 4 * 10) AS ts, 'M00' || n % 4 AS meter_id, 'F' || n % 12 AS feeder,
		round((40 + 20 * sin(n / 9000.0) + 10 * random())::numeric, 2)::float8 AS power_kw,
		(220 + 20 * random())::int AS voltage, (100 * random())::int AS amps
	FROM generate_series(0, 999999) n`

// BenchmarkMillionRows runs psql and the real binary by turns, so that a busy machine slows both. x-psql is
// the median of the rounds' ratios (target: at most 2), and peak-MiB the server's memory (target: under 100).
func BenchmarkMillionRows(b *testing.B) {
	const usual = "SELECT ts, meter_id, power_kw FROM readings"
	// As many series as a chart takes, all of them noise.
	const worst = "SELECT ts, feeder, power_kw, voltage, amps FROM readings"
	uri := mcptest.Postgres(b, millionReadings)
	mcptest.Exec(b, uri, "VACUUM ANALYZE readings")
	binary := filepath.Join(b.TempDir(), "server")
	mustRun(b, "go", "build", "-o", binary, "kwdb-mcp-server/hosts/native/cmd/kwdb-mcp-server")

	for _, use := range []struct{ name, tool, sql, format string }{
		{"plot", "plot-query", usual, ""},
		{"plot-36-series", "plot-query", worst, ""},
		{"csv", "export-query", usual, "csv"},
		{"jsonl", "export-query", usual, "jsonl"},
	} {
		b.Run(use.name, func(b *testing.B) {
			c, pid := startProcess(b, binary, uri, "--export-dir", b.TempDir())
			var ratios, baselines, calls []float64
			for b.Loop() {
				started := time.Now()
				mustRun(b, "psql", "--no-psqlrc", "--no-align", "--output", os.DevNull, "--command", use.sql, uri)
				between := time.Now()
				contains(b, c.Call(use.tool, mcptest.SQL(use.sql, `"format":"`+use.format+`"`)).OK().Text, `"row_count":1000000`)
				baseline, call := between.Sub(started).Seconds(), time.Since(between).Seconds()
				ratios, baselines, calls = append(ratios, call/baseline), append(baselines, baseline), append(calls, call)
			}
			b.ReportMetric(0, "ns/op") // it would be the sum of both
			for unit, values := range map[string][]float64{"x-psql": ratios, "psql-s": baselines, "call-s": calls} {
				slices.Sort(values)
				b.ReportMetric(values[len(values)/2], unit)
			}
			b.ReportMetric(peakMiB(b, pid), "peak-MiB")
		})
	}
}

func mustRun(b *testing.B, name string, args ...string) {
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", name, err, output)
	}
}

func startProcess(b *testing.B, binary string, args ...string) (c *mcptest.Client, pid int) {
	server := exec.Command(binary, args...)
	stdin, err := server.StdinPipe()
	must(b, err)
	stdout, err := server.StdoutPipe()
	must(b, err)
	must(b, server.Start())
	b.Cleanup(func() { must(b, server.Wait()) }) // after the client has closed stdin
	return mcptest.Join(b, wire.NewIO(stdout, stdin, nil), mcptest.ClientOptions{}), server.Process.Pid
}

func peakMiB(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(b, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(peak, &kib)
	must(b, err)
	return kib / 1024
}
