package oracle

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestTruthsOfKWDBsOwnFunctions(t *testing.T) {
	postgres := connect(t, mcptest.Postgres(t, truthFunctions))
	const (
		hours    = "ARRAY['2024-01-01 00:00Z', '2024-01-01 01:00Z', '2024-01-01 04:00Z']::timestamptz[]"
		readings = hours + ", ARRAY[10, NULL, 50]::float8[]"
	)
	for _, c := range []struct{ zone, expression, want string }{
		{"America/New_York", oneHour.truth("'2024-11-03 05:40Z'"), "2024-11-03 01:00:00-04"},
		{"America/New_York", oneHour.truth("'2024-11-03 06:40Z'"), "2024-11-03 01:00:00-05"},
		{"America/New_York", oneDay.truth("'2024-11-04 04:30Z'"), "2024-11-03 00:00:00-04"},
		{"America/New_York", twoHours.truth("'2024-03-10 07:30Z'"), "2024-03-10 03:00:00-04"},
		{"Asia/Kathmandu", oneHour.truth("'2024-01-01 00:00Z'"), "2024-01-01 05:00:00+05:45"},
		{"Asia/Shanghai", "long_bucket('2024-01-07 16:00Z', '7 days')", "2024-01-08 00:00:00+08"},
		{"Asia/Shanghai", oneMonth.truth("'2024-02-29 16:00Z'::timestamptz"), "2024-03-01 00:00:00+08"},
		{"UTC", "twa(" + hours + ", ARRAY[10, 30, 10]::float8[])", "20"},
		{"UTC", "fill('PREVIOUS', '2024-01-01 01:00Z', '1 day', " + readings + ")", "10"},
		{"UTC", "fill('LINEAR', '2024-01-01 01:00Z', '1 day', " + readings + ")", "20"},
		{"UTC", "fill('NEXT', '2024-01-01 01:00Z', '1 hour', " + readings + ")", null},
		{"UTC", "leader(ARRAY['a', 'a', 'b'], ARRAY[2, 2, 1])", "a"},
		{"UTC", "leader(ARRAY['a', 'a', 'b'], ARRAY[2, 2, 2])", "undecided"},
		{"UTC", "round_untied(0.125, 2)", "undecided"},
	} {
		zone, err := time.LoadLocation(c.zone)
		mcptest.Must(t, err)
		got := "undecided"
		if answer, err := askTruth(t.Context(), postgres, zone, statement{truthSQL: "SELECT " + c.expression}); !errors.Is(err, errUndecided) {
			mcptest.Must(t, err)
			got = fmt.Sprint(answer.rows[0][0])
		}
		if got != c.want {
			t.Errorf("%s in %s is %s, not %s", c.expression, c.zone, got, c.want)
		}
	}
}
