package mcpserver_test

import (
	"path/filepath"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// BenchmarkImport loads a CSV into PostgreSQL through the real binary, in turns with psql's \copy.
// The targets: x-copy at most 2, under 80 MiB, and ten times the rows in at most twelve times as long.
func BenchmarkImport(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "server")
	mustRun(b, "go", "build", "-o", binary, "kwdb-mcp-server/hosts/native/cmd/kwdb-mcp-server")
	for _, size := range []struct {
		name, key string
		rows      int
	}{{"1M", "", 1e6}, {"1M-keyed", ", PRIMARY KEY (meter, ts)", 1e6}, {"10M", "", 1e7}} {
		b.Run(size.name, func(b *testing.B) {
			uri, dir := mcptest.Postgres(b, "CREATE TABLE r (ts timestamptz, volts float8, amps float8, meter text"+size.key+")"), b.TempDir()
			path := writeReadings(b, dir, size.rows)
			c, pid := startProcess(b, binary, "--import-dir", dir, uri)
			timed := func(load func()) float64 {
				started := time.Now()
				load()
				defer mcptest.Exec(b, uri, "TRUNCATE r")
				return time.Since(started).Seconds()
			}
			var ours, theirs float64
			for b.Loop() {
				theirs += timed(func() { mustRun(b, "psql", uri, "-c", `\copy r FROM '`+path+`' CSV HEADER`) })
				ours += timed(func() { c.Call("import-file", `{"path":"readings.csv","table":"r"}`).OK() })
			}
			b.ReportMetric(0, "ns/op") // it would be the sum of both
			b.ReportMetric(ours/float64(b.N), "s")
			b.ReportMetric(ours/theirs, "x-copy")
			b.ReportMetric(peakMiB(b, pid), "MiB")
		})
	}
}
