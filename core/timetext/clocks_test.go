package timetext

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestWhenTheClocksShowAReading(t *testing.T) {
	for _, c := range []struct{ zone, clock, want string }{
		{"Europe/Berlin", "2026-03-29 01:59:00", "01:59+01:00 01:59+01:00"},
		{"Europe/Berlin", "2026-03-29 02:30:00", "03:30+02:00 03:30+02:00"},
		{"Europe/Berlin", "2026-03-29 03:00:00", "03:00+02:00 03:00+02:00"},
		{"Europe/Berlin", "2026-10-25 02:00:00", "02:00+02:00 02:00+01:00"},
		{"Europe/Berlin", "2026-10-25 03:00:00", "03:00+01:00 03:00+01:00"},
		{"America/New_York", "2026-03-08 02:30:00", "03:30-04:00 03:30-04:00"},
		{"America/Santiago", "2026-09-06 00:00:00", "01:00-03:00 01:00-03:00"},
		{"Australia/Lord_Howe", "2026-04-05 01:45:00", "01:45+11:00 01:45+10:30"},
	} {
		zone, err := time.LoadLocation(c.zone)
		clock, isTime := ParseISO(c.clock, time.UTC)
		if err != nil || !isTime {
			t.Fatal(c, err)
		}
		first, last := WhenShown(clock, zone)
		if got := first.Format("15:04-07:00 ") + last.Format("15:04-07:00"); got != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.clock, c.zone, got, c.want)
		}
	}
}
