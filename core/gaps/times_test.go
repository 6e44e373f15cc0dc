package gaps

import (
	"testing"
	"time"
)

func TestIntervalsAsPeopleTypeThem(t *testing.T) {
	for _, typed := range []string{"15m", " '15 minutes' ", "PT15M", "00:15:00", "every 15 min", "900s", "0.25h", "每15分钟"} {
		if got, err := parseInterval(typed); got != 15*time.Minute || err != nil {
			t.Errorf("%q: %v, %v", typed, got, err)
		}
	}
	// A bare number has no unit, and P1M is a month.
	for _, typed := range []string{"", "15", "0s", "-5m", "P1M", "1 month", "1ms", "400d"} {
		if got, err := parseInterval(typed); err == nil {
			t.Errorf("%q was read as %v", typed, got)
		}
	}
}
