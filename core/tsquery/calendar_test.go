package tsquery

import (
	"testing"
	"time"
	_ "time/tzdata"
)

// These zones have skipped or repeated a midnight, or a whole day.
func TestADayStartsAtTheFirstMomentThatHasItsDateOrALaterOne(t *testing.T) {
	for _, name := range []string{"America/Santiago", "America/Havana", "America/Toronto", "America/Sao_Paulo", "Pacific/Apia", "Asia/Beirut", "Europe/Berlin"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		c := newCalendar(zone)
		for date := time.Date(1915, 1, 1, 0, 0, 0, 0, time.UTC); date.Year() < 2030; date = date.AddDate(0, 0, 1) {
			start, wanted := c.startOfDay(date), date.Format(time.DateOnly)
			dateAt := func(back time.Duration) string { return start.Add(-back).In(zone).Format(time.DateOnly) }
			if dateAt(0) < wanted || dateAt(time.Second) >= wanted || dateAt(time.Hour) >= wanted {
				t.Fatalf("%s in %s starts at %s", wanted, name, start)
			}
		}
	}
}
