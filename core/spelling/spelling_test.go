package spelling_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/spelling"
)

func TestNearest(t *testing.T) {
	names := []string{"voltage", "power_kw", "energy_kwh", "meter_id", "dry_run", "ts", "车间温度"}
	for typed, want := range map[string]string{
		"voltag": "voltage", "vlotage": "voltage", "dryRun": "dry_run", "power": "power_kw", "MeterID": "meter_id",
		"车间湿度": "车间温度", "id": "", "customer": "", "": "",
	} {
		if got := strings.Join(spelling.Nearest(typed, names, 2), ","); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
