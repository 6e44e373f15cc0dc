package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// BenchmarkNAB scores find-anomalies, with its defaults, on the series of the Numenta Anomaly Benchmark that
// the directory NAB has under data/ (target: F1 0.65, with 70% of the windows found). A window is found if an
// anomaly's at lies in it. Any other anomaly is a false alarm, unless it lies in the first 15% of its series, 750 rows at most.
func BenchmarkNAB(b *testing.B) {
	dir := os.Getenv("NAB")
	if dir == "" {
		b.Skip("NAB must name a directory with data/ and labels/combined_windows.json")
	}
	content, err := os.ReadFile(filepath.Join(dir, "labels", "combined_windows.json"))
	must(b, err)
	var labels map[string][][2]string
	must(b, json.Unmarshal(content, &labels))
	uri := mcptest.Postgres(b, "CREATE TABLE series (ts TIMESTAMP, value FLOAT8)")
	c := mcptest.Start(b, uri)
	var windows, found, falseAlarms float64
	for b.Loop() {
		for name, labelled := range labels {
			content, err := os.ReadFile(filepath.Join(dir, "data", name))
			if os.IsNotExist(err) {
				continue
			}
			must(b, err)
			rows := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(content), "\r", "")), "\n")[1:]
			values := strings.NewReplacer(",", "', ", "\n", "), ('").Replace(strings.Join(rows, "\n"))
			mcptest.Exec(b, uri, "TRUNCATE series", "INSERT INTO series VALUES ('"+values+")")
			learntBy, hit := rows[min(len(rows)*15/100, 750)][:len(time.DateTime)], map[int]bool{}
			for _, a := range findAnomalies(c, mcptest.SQL("SELECT * FROM series")).Anomalies {
				at := strings.Replace(a.At, "T", " ", 1)
				if window := slices.IndexFunc(labelled, func(w [2]string) bool { return w[0][:len(at)] <= at && at <= w[1][:len(at)] }); window >= 0 {
					hit[window] = true
				} else if at >= learntBy {
					falseAlarms++
				}
			}
			windows, found = windows+float64(len(labelled)), found+float64(len(hit))
		}
	}
	b.ReportMetric(2*found/(found+falseAlarms+windows), "F1")
	b.ReportMetric(found/windows, "recall")
	b.ReportMetric(falseAlarms/float64(b.N), "false-alarms")
}

// BenchmarkAnomalies runs psql and the real binary by turns, over four weeks of 15-minute readings of power and
// energy. x-psql is the median of the rounds' ratios (target: at most 2), and peak-MiB the server's memory (target:
// under 100, whatever the number of devices).
func BenchmarkAnomalies(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "server")
	mustRun(b, "go", "build", "-o", binary, "kwdb-mcp-server/hosts/native/cmd/kwdb-mcp-server")
	for _, devices := range []int{100, 1000} {
		b.Run(fmt.Sprint(devices), func(b *testing.B) {
			uri := mcptest.Postgres(b, "CREATE UNLOGGED TABLE fleet AS SELECT ts, round(kw::numeric, 3)::float8 AS kw, round(kwh::numeric, 3)::float8 AS kwh, meter FROM ("+
				fleetRows(devices)+") AS all_rows WHERE ts >= '2026-03-09'; ALTER TABLE fleet ADD PRIMARY KEY (meter, ts)")
			mcptest.Exec(b, uri, "VACUUM ANALYZE fleet")
			c, pid := startProcess(b, binary, uri, "--query-timeout", "5m")
			var ratios, calls []float64
			for b.Loop() {
				started := time.Now()
				mustRun(b, "psql", "--no-psqlrc", "--no-align", "--output", os.DevNull, "--command", "SELECT * FROM fleet ORDER BY meter, ts", uri)
				between := time.Now()
				equal(b, findAnomalies(c, `{"table":"fleet","since":"2026-03-09","until":"2026-04-06"}`).DeviceCount, devices)
				call := time.Since(between).Seconds()
				ratios, calls = append(ratios, call/between.Sub(started).Seconds()), append(calls, call)
			}
			b.ReportMetric(0, "ns/op") // it would be the sum of both
			b.ReportMetric(slices.Sorted(slices.Values(ratios))[len(ratios)/2], "x-psql")
			b.ReportMetric(slices.Sorted(slices.Values(calls))[len(calls)/2], "call-s")
			b.ReportMetric(peakMiB(b, pid), "peak-MiB")
		})
	}
}
