package mcpserver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// BenchmarkImport loads a CSV into PostgreSQL through the real binary, in turns with psql's \copy.
// The targets: x-copy at most 2, under 80 MiB, and ten times the rows in at most twelve times as long.
func BenchmarkImport(b *testing.B) {
	binary := buildServer(b)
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

func buildServer(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "server")
	mustRun(b, "go", "build", "-o", binary, "kwdb-mcp-server/hosts/native/cmd/kwdb-mcp-server")
	return binary
}

// BenchmarkUnpivot loads a million values from a sheet of 96 a day, in turns with the same in long form.
// The targets: x-long at most 1.5, and under 80 MiB.
func BenchmarkUnpivot(b *testing.B) {
	const meters, days, quarters = 100, 105, 96
	wide, long := []byte("meter,ts"), []byte("meter,ts,kw\n")
	for quarter := 1; quarter <= quarters; quarter++ {
		wide = fmt.Appendf(wide, ",%02d:%02d", quarter/4, quarter%4*15)
	}
	for i := range meters * days {
		day := time.Date(2026, 1, 1+i/meters, 0, 0, 0, 0, time.UTC)
		wide = fmt.Appendf(wide, "\nm%03d,%s", i%meters, day.Format(time.DateOnly))
		for quarter := 1; quarter <= quarters; quarter++ {
			value := fmt.Sprintf("%d.%02d", (i+quarter)%31, i*quarter%97)
			wide = fmt.Appendf(wide, ",%s", value)
			long = fmt.Appendf(long, "m%03d,%s,%s\n", i%meters, day.Add(time.Duration(quarter)*15*time.Minute).Format(time.DateTime), value)
		}
	}
	uri, dir := mcptest.Postgres(b, "CREATE TABLE r (ts timestamptz, meter text, kw float8)"), b.TempDir()
	mcptest.Must(b, os.WriteFile(filepath.Join(dir, "wide.csv"), wide, 0o600))
	mcptest.Must(b, os.WriteFile(filepath.Join(dir, "long.csv"), long, 0o600))
	c, pid := startProcess(b, buildServer(b), "--import-dir", dir, uri)
	timed := func(arguments string) float64 {
		defer mcptest.Exec(b, uri, "TRUNCATE r")
		started := time.Now()
		mcptest.Contains(b, c.Call("import-file", arguments).OK().Text, fmt.Sprintf(`"affected_rows":%d`, meters*days*quarters))
		return time.Since(started).Seconds()
	}
	var unpivoted, inLongForm float64
	for b.Loop() {
		inLongForm += timed(`{"path":"long.csv","table":"r"}`)
		unpivoted += timed(`{"path":"wide.csv","table":"r","unpivot":"kw"}`)
	}
	b.ReportMetric(0, "ns/op") // it would be the sum of both
	b.ReportMetric(unpivoted/float64(b.N), "s")
	b.ReportMetric(unpivoted/inLongForm, "x-long")
	b.ReportMetric(peakMiB(b, pid), "MiB")
}
