package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestEveryToolTakesTheSameTimes(t *testing.T) {
	im := startImporting(t, mcptest.WithParameter(t, mcptest.Postgres(t, metersTable), "timezone", "8"), mcptest.ClientOptions{})
	const want = "2020-03-13T00:00:00+08:00"
	for i, typed := range []string{"2020-03-13", "20200313", "13.03.2020", "Mar 13, 2020 12:00 AM", "2020年3月13日", "2020-03-12T16:00Z", "1584028800000000", "43903"} {
		im.text(fmt.Sprintf("ts;meter_id\n%s;%d\n", typed, i), "m").OK()
		equal(t, im.Rows(fmt.Sprintf("SELECT ts FROM m WHERE meter_id = '%d'", i)), `[["`+want+`"]]`)
		equal(t, findGaps(im.Client, `"table":"m","interval":"1d","since":"`+typed+`"`).Since, want)
		equal(t, findAnomalies(im.Client, `{"table":"m","since":"2020-01-01","until":"`+typed+`"}`).Until, want)
	}
	for typed, wantsCalls := range map[string]bool{"Mar 13, 2020": true, "yesterday": true, "1 hour ago": true, "now": false, "13.03.2999": false} {
		if calls := historyOf(im.Client, `{"after":"`+typed+`"}`).Calls; wantsCalls != (len(calls) > 0) {
			t.Errorf("after %q: %d calls", typed, len(calls))
		}
	}
}

func TestEveryToolTakesTheSameSpans(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, metersTable))
	for _, typed := range []string{"90m", "1.5 hours", "PT1H30M", "01:30:00", "5400000000us"} {
		equal(t, findGaps(c, `"table":"m","interval":"`+typed+`","since":"`+typed+`"`).Interval, "1h30m")
		c.Call("check-health", `{"last":"`+typed+`"}`).OK()
	}
	for _, typed := range []string{"1ms", "400d"} {
		c.Call("find-gaps", `{"table":"m","interval":"`+typed+`"}`).Fails("from 2ms to 366d")
	}
}

func TestImportAndConnectionTakeTheSameZones(t *testing.T) {
	uri := mcptest.Postgres(t, metersTable)
	im := startImporting(t, uri, mcptest.ClientOptions{})
	for typed, want := range map[string]string{"8": "+08:00", "GMT+8": "+08:00", "Asia/Shanghai": "+08:00", "-330": "-03:30", "+05:30": "+05:30", "Z": "Z"} {
		im.text("ts,meter_id\n2026-03-13 08:15,"+strings.ToLower(typed)+"\n", "m", `"time_zone":"`+typed+`"`).OK()
		inZone := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", typed))
		equal(t, inZone.Rows("SELECT ts FROM m WHERE meter_id = lower('"+typed+"')"), `[["2026-03-13T08:15:00`+want+`"]]`)
	}
}

func TestNoDeviceColumnsMeansOneSeries(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, metersTable+"; INSERT INTO m VALUES ('2026-01-01', 'a'), ('2026-01-02', 'b'), ('2026-01-03', 'a')"))
	const arguments = `"table":"m","interval":"1d","since":"2025-12-31","until":"2026-01-03"`
	equal(t, findGaps(c, arguments).DeviceCount, 2)
	whole := findGaps(c, arguments+`,"device_columns":[]`)
	equal(t, whole.DeviceCount, 1)
	equal(t, gapFindings(whole), "")
}
