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

	"kwdb-mcp-server/core/anomaly"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// BenchmarkNAB scores find-anomalies, with its defaults, on the series of the Numenta Anomaly Benchmark that
// the directory NAB has under data/ (target: F1 0.70). A window is found if an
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

// gridArea is hourly demand, with the ranges of hours that screening flagged, and those of them that are faults.
type gridArea struct {
	ID              string
	Start           time.Time
	MW              json.RawMessage
	Faults, Flagged [][2]int
}

// BenchmarkGridFaults scores find-anomalies, with its defaults, on the grid areas in the JSON Lines file that
// GRID_FAULTS names, in 24 windows of 30 days from 2016 (target: F1 0.80). A fault is found if an entry of its area
// comes within 3 hours of it. An entry of an area that is near no flagged range is a false alarm.
func BenchmarkGridFaults(b *testing.B) {
	const windows, span, slack = 24, 30 * 24 * time.Hour, 3 * time.Hour
	uri, areas := loadGridAreas(b)
	c, first := mcptest.Start(b, uri), time.Date(2016, 1, 1, 0, 0, 0, 0, time.UTC)
	var faults, found, falseAlarms float64
	for b.Loop() {
		entries := map[string][]anomaly.Anomaly{}
		for window := range time.Duration(windows) {
			since := first.Add(window * span)
			arguments := fmt.Sprintf(`{"table":"grid","limit":100,"since":%q,"until":%q}`, since.Format(time.RFC3339), since.Add(span).Format(time.RFC3339))
			for _, a := range findAnomalies(c, arguments).Anomalies {
				entries[string(a.Device)] = append(entries[string(a.Device)], a)
			}
		}
		for _, area := range areas {
			own := entries[fmt.Sprintf(`{"area":%q}`, area.ID)]
			overlaps := func(hours [2]int, from, to string, slack time.Duration) bool {
				start, end := area.Start.Add(time.Duration(hours[0])*time.Hour-slack), area.Start.Add(time.Duration(hours[1])*time.Hour+slack)
				return start.Format(time.RFC3339) <= to && from <= end.Format(time.RFC3339)
			}
			for _, fault := range area.Faults {
				if !overlaps(fault, first.Format(time.RFC3339), first.Add(windows*span).Format(time.RFC3339), 0) {
					continue
				}
				if faults++; slices.ContainsFunc(own, func(a anomaly.Anomaly) bool { return overlaps(fault, a.Start, a.End, slack) }) {
					found++
				}
			}
			for _, a := range own {
				if !slices.ContainsFunc(area.Flagged, func(hours [2]int) bool { return overlaps(hours, a.Start, a.End, slack) }) {
					falseAlarms++
				}
			}
		}
	}
	b.ReportMetric(2*found/(found+falseAlarms+faults), "F1")
	b.ReportMetric(found/faults, "recall")
	b.ReportMetric(falseAlarms/float64(b.N), "false-alarms")
}

func loadGridAreas(b *testing.B) (uri string, areas []gridArea) {
	path := os.Getenv("GRID_FAULTS")
	if path == "" {
		b.Skip("GRID_FAULTS must name a file with id, start, mw, faults and flagged on each line")
	}
	content, err := os.ReadFile(path)
	must(b, err)
	uri = mcptest.Postgres(b, "CREATE UNLOGGED TABLE grid (ts TIMESTAMPTZ, mw FLOAT8, area TEXT, PRIMARY KEY (area, ts))")
	for line := range strings.Lines(string(content)) {
		var area gridArea
		must(b, json.Unmarshal([]byte(line), &area))
		mcptest.Exec(b, uri, fmt.Sprintf("INSERT INTO grid SELECT '%s'::timestamptz + (n - 1) * interval '1h', mw::float8, '%s' FROM json_array_elements_text('%s') WITH ORDINALITY AS hours (mw, n)",
			area.Start.Format(time.RFC3339), area.ID, area.MW))
		areas = append(areas, area)
	}
	mcptest.Exec(b, uri, "ANALYZE grid")
	return uri, areas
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
