package mcpserver_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// withoutSaving are the flags under which a write runs unsaved and unasked.
var withoutSaving = []string{"--undo-dir", "off", "--confirm", "off"}

// BenchmarkSavedUpdate sends an UPDATE of one row to PostgreSQL through two real servers by turns, of which
// one saves the row. It reports their medians. TMPDIR chooses the disk to which the row is synced.
func BenchmarkSavedUpdate(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "server")
	mustRun(b, "go", "build", "-o", binary, "kwdb-mcp-server/hosts/native/cmd/kwdb-mcp-server")
	const rows = 10_000
	uri := mcptest.Postgres(b, fmt.Sprintf(`CREATE TABLE meters (id int PRIMARY KEY, visits int, note text);
		INSERT INTO meters SELECT n, 0, md5(n::text) FROM generate_series(0, %d) n; ANALYZE meters`, rows-1))
	saving, pid := startProcess(b, binary, "--undo-dir", b.TempDir(), uri)
	plain, _ := startProcess(b, binary, append(withoutSaving, uri)...)
	var savedTimes, unsavedTimes []float64
	for b.Loop() {
		sql := fmt.Sprint("UPDATE meters SET visits = visits + 1 WHERE id = ", len(savedTimes)%rows)
		unsaved, seconds := timeCall(plain, "write-query", mcptest.SQL(sql))
		unsavedTimes = append(unsavedTimes, seconds*1000)
		saved, seconds := timeCall(saving, "write-query", mcptest.SQL(sql))
		savedTimes = append(savedTimes, seconds*1000)
		equal(b, mcptest.Data[undoable](unsaved).UndoID, "")
		equal(b, mcptest.Data[undoable](saved).SavedRows, 1)
	}
	middle := len(savedTimes) / 2
	saved, unsaved := slices.Sorted(slices.Values(savedTimes))[middle], slices.Sorted(slices.Values(unsavedTimes))[middle]
	b.ReportMetric(0, "ns/op") // it would be the sum of both
	b.ReportMetric(saved, "saved-ms")
	b.ReportMetric(unsaved, "unsaved-ms")
	b.ReportMetric(saved/unsaved, "x-unsaved")
	b.ReportMetric(peakMiB(b, pid), "MiB")
}

// timeCall gives the answer of a call that must succeed, and how long it took.
func timeCall(c *mcptest.Client, tool, arguments string) (answer mcptest.Answer, seconds float64) {
	started := time.Now()
	answer = c.Call(tool, arguments).OK()
	return answer, time.Since(started).Seconds()
}
