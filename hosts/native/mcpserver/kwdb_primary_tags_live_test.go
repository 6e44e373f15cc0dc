//go:build kwdb

package mcpserver_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveOverwritesAreUndoneWithAnyNumberOfPrimaryTags(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_many_tags"), savingTo(t.TempDir()))
	random := rand.New(rand.NewPCG(1, 2))
	devices := []string{""} // each device's tags, as the end of a row
	var tags []string
	for _, tag := range []string{"a", "b", "c", "d"} { // KWDB allows four
		tags = append(tags, tag)
		var longer []string
		for _, device := range devices {
			longer = append(longer, device+", 1", device+", 2", device+", 3")
		}
		devices = longer
		table, tagList := "up_to_"+tag, strings.Join(tags, ", ")
		insertSQL := func(value string, devices []string) string {
			start := "('2026-08-01', " + value
			return "INSERT INTO " + table + " VALUES " + start + strings.Join(devices, "), "+start) + ")"
		}
		c.Write(fmt.Sprintf("CREATE TABLE %s (ts TIMESTAMPTZ NOT NULL, v INT) TAGS (%s INT NOT NULL) PRIMARY TAGS (%s)",
			table, strings.Join(tags, " INT NOT NULL, "), tagList)).OK()
		c.Write(insertSQL("0", devices)).OK()
		snapshot := rowsOf(c, "SELECT * FROM "+table+" ORDER BY "+tagList)
		for range 25 {
			random.Shuffle(len(devices), func(i, j int) { devices[i], devices[j] = devices[j], devices[i] })
			chosen := devices[:1+random.IntN(min(6, len(devices)))]
			writeAndUndo(t, c, snapshot, insertSQL("7", chosen), len(chosen))
		}
	}
}
