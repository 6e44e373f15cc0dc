package summary

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
)

func TestPeriodsFollowTheClocks(t *testing.T) {
	for _, c := range []struct{ zone, every, since, until, hours string }{
		{"Europe/Berlin", "day", "2026-03-28 12:00", "2026-03-30 12:00", "[24 23 24]"},
		{"Europe/Berlin", "1d", "2026-10-25 00:00", "2026-10-26 00:00", "[25]"},
		{"Europe/Berlin", "hourly", "2026-10-25 01:00", "2026-10-25 04:00", "[1 1 1 1]"},
		{"Europe/Berlin", "week", "2026-03-29 12:00", "2026-03-30 12:00", "[167 168]"},
		{"Europe/Berlin", "month", "2026-01-31 12:00", "2026-03-31 12:00", "[744 672 743]"},
		{"Asia/Kathmandu", "hour", "2026-01-01 00:00", "2026-01-01 02:00", "[1 1]"},
		{"America/Santiago", "day", "2026-09-05 12:00", "2026-09-07 12:00", "[24 23 24]"}, // midnight is skipped
		{"America/Havana", "day", "2026-10-31 12:00", "2026-11-02 12:00", "[24 25 24]"},   // midnight comes twice
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		since, _ := time.ParseInLocation(time.DateTime, c.since+":00", zone)
		until, _ := time.ParseInLocation(time.DateTime, c.until+":00", zone)
		bounds, err := periodBounds(c.every, since, until)
		var lengths []float64
		for i := 1; i < len(bounds); i++ {
			lengths = append(lengths, hours(bounds[i]-bounds[i-1]))
		}
		if fmt.Sprint(lengths) != c.hours {
			t.Errorf("%+v: got %v, %v", c, lengths, err)
		}
	}
}

// secondly is a counter that counts one a second from the epoch.
func secondly(count int) *readings.Series {
	s := &readings.Series{Device: &readings.Device{}, Columns: make([]readings.Column, 1)}
	for i := range count {
		s.Times, s.Columns[0].Values = append(s.Times, int64(i)*int64(time.Second)), append(s.Columns[0].Values, 1e6+float64(i))
	}
	return s
}

func planOf(t *testing.T, seconds int64) *Plan {
	t.Helper()
	plan, err := NewPlan(Increase, "", time.Unix(0, 0).UTC(), time.Unix(seconds, 0))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestADropoutAcrossTwoPartsIsOneDropout(t *testing.T) {
	const count, cut = 2 * lookAhead, lookAhead + 1000
	whole := secondly(count + 1)
	values := whole.Columns[0].Values
	clear(values[cut-10 : cut+10])
	d := planOf(t, count).NewDevice()
	d.Add(&readings.Series{Times: whole.Times[:cut], Columns: []readings.Column{{Values: values[:cut]}}, More: true})
	d.Add(&readings.Series{Times: whole.Times[cut:], Columns: []readings.Column{{Values: values[cut:]}}})
	if used := *slices.Collect(d.Rows())[0].Value; used != count || fmt.Sprint(d.Events.Counts) != "map[dropout:1]" {
		t.Errorf("got %v, with %v", used, d.Events.Counts)
	}
}

func TestASumOverAPartOfTheFleetHasAnotherName(t *testing.T) {
	for progress, want := range map[*readings.Progress]string{
		{DevicesDone: 1}:                   `"value":10`,
		{DevicesDone: 1, DevicesLeft: 1}:   `"partial_value":10`,
		{DevicesDone: 1, DevicesBefore: 1}: `"partial_value":10`,
	} {
		answer := planOf(t, 10).NewAnswer(Layout{Budget: result.Budget{Bytes: result.MinBytes}})
		if err := answer.Add(secondly(11)); err != nil {
			t.Fatal(err)
		}
		if envelope, _, err := answer.Envelope(*progress, nil); !strings.Contains(string(envelope), want) {
			t.Errorf("%+v: got %s, %v", progress, envelope, err)
		}
	}
}
