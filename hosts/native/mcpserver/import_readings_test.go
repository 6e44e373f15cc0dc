//go:build linux || kwdb

package mcpserver_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// writeReadings writes readings.csv, of 100 meters that report every minute.
func writeReadings(t testing.TB, dir string, rows int) (path string) {
	path = filepath.Join(dir, "readings.csv")
	file, err := os.Create(path)
	mcptest.Must(t, err)
	out, start := bufio.NewWriter(file), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	fmt.Fprintln(out, "ts,volts,amps,meter")
	for i := range rows {
		fmt.Fprintf(out, "%s,%d.%d,%d.%03d,m%03d\n", start.Add(time.Duration(i/100)*time.Minute).Format(time.DateTime), 220+i%17, i%10, i%31, i%997, i%100)
	}
	mcptest.Must(t, out.Flush())
	mcptest.Must(t, file.Close())
	return path
}
