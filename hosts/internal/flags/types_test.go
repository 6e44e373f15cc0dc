package flags

import (
	"testing"
	"time"
)

func TestUndoKeepTakesDays(t *testing.T) {
	const refused = 0
	for text, want := range map[string]time.Duration{
		"7d": 7 * day, "168h": 7 * day, " 7D ": 7 * day, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour, "90m": 90 * time.Minute,
		"7": refused, "0d": refused, "-1d": refused, "d": refused, "999999999d": refused, "a week": refused,
	} {
		var got time.Duration
		if err := (daysValue{&got}).Set(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}
