//go:build kwdb

package mcpserver_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// BenchmarkKWDBUndo imports a million readings and deletes them, through a real server that saves nothing and then
// through one that saves, which also undoes the DELETE. The targets: x-import, the undo's time over that of the
// import without saving, at most 1.5, and the saving server under 80 MiB.
func BenchmarkKWDBUndo(b *testing.B) {
	const readings = 1_000_000
	uri := kwdbtest.WithDatabase(kwdbtest.LiveURL(b), "mcp_bench_ts")
	mcptest.KWDB(b, "mcp_bench")
	binary, dir := filepath.Join(b.TempDir(), "server"), b.TempDir()
	mustRun(b, "go", "build", "-o", binary, "kwdb-mcp-server/hosts/native/cmd/kwdb-mcp-server")
	writeReadings(b, dir, readings)
	saving, savingPID := startProcess(b, binary, "--undo-dir", b.TempDir(), "--import-dir", dir, uri)
	plain, plainPID := startProcess(b, binary, append(withoutSaving, "--import-dir", dir, uri)...)

	totals := map[string]float64{}
	timed := func(unit string, c *mcptest.Client, tool, arguments string, readingsLeft int) undoable {
		answer, seconds := timeCall(c, tool, arguments)
		totals[unit] += seconds
		equal(b, mcptest.Exec(b, uri, "SELECT count(*) FROM r"), strconv.Itoa(readingsLeft))
		return mcptest.Data[undoable](answer)
	}
	const importAll = `{"path":"readings.csv","table":"r"}`
	deleteAll := mcptest.SQL("DELETE FROM r WHERE ts >= '2025-12-01'")
	for b.Loop() {
		mcptest.Exec(b, uri, "DROP TABLE IF EXISTS r", benchReadings)
		timed("unsaved-import-s", plain, "import-file", importAll, readings)
		equal(b, timed("unsaved-delete-s", plain, "write-query", deleteAll, 0).UndoID, "")

		mcptest.Exec(b, uri, "DROP TABLE r", benchReadings)
		timed("import-s", saving, "import-file", importAll, readings)
		deleted := timed("delete-s", saving, "write-query", deleteAll, 0)
		timed("undo-s", saving, "undo-write", fmt.Sprintf(`{"undo_id":%q}`, deleted.UndoID), readings)
	}
	b.ReportMetric(0, "ns/op") // it would be the sum of them all
	for unit, seconds := range totals {
		b.ReportMetric(seconds/float64(b.N), unit)
	}
	b.ReportMetric(totals["undo-s"]/totals["unsaved-import-s"], "x-import")
	b.ReportMetric(peakMiB(b, savingPID), "MiB")
	b.ReportMetric(peakMiB(b, plainPID), "unsaved-MiB")
}
