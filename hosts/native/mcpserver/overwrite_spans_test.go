package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// The fence would fetch all that lies between two stretches of time under an OR.
func TestKWDBOverwritesFarApartAreFoundOnTheFastPath(t *testing.T) {
	direct := mcptest.KWDB(t, "mcp_spans", hourlyTable("hours", 1000)...)
	network := mcptest.NewProxy(t, mcptest.Address(t, direct))
	c := mcptest.Start(t, mcptest.Through(t, direct, network), savingTo(t.TempDir()))
	onTheHour := func() string {
		return mcptest.Exec(t, direct, "SELECT sum(v) FROM (SELECT ts, v FROM hours) WITH ORDINALITY WHERE extract(minute FROM ts) = 0")
	}
	fencesOnReadings := func() int { return network.Count("ORDINALITY") - network.Count("SHOW TAG VALUES") }
	for _, each := range []struct{ minutes, overwritten int }{{1, 2}, {121, 6}} {
		var rows []string
		for _, hour := range []int{0, 990} {
			for minute := range each.minutes {
				rows = append(rows, fmt.Sprintf("('%s', -1, 1)", time.Date(2026, 1, 1, hour, minute, 0, 0, time.UTC).Format(time.DateTime)))
			}
		}
		before, fences := onTheHour(), fencesOnReadings()
		written := mcptest.Data[undoable](c.Write("INSERT INTO hours VALUES " + strings.Join(rows, ", ")))
		equal(t, written.SavedRows, each.overwritten)
		equal(t, fencesOnReadings(), fences)
		equal(t, network.Count("ts IN"), 0) // which would narrow no scan
		mcptest.Differs(t, onTheHour(), before)
		undoCall(c, written.UndoID).OK()
		equal(t, onTheHour(), before)
	}
}
