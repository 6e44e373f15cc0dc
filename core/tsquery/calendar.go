package tsquery

import (
	"time"

	"kwdb-mcp-server/core/timetext"
)

const (
	day          = 24 * time.Hour
	week         = 7 * day
	monthsInYear = 12
)

// calendar is the connection's time zone, during the times that a statement reads. The time-series engine knows
// only one offset for it, in whole hours.
type calendar struct {
	*time.Location
	since, until time.Time
}

func newCalendar(zone *time.Location) calendar { return calendar{zone, firstChange, lastChange} }

// during is the calendar of a span, of which a zero end is open, and of a margin on both sides.
func (c calendar) during(from, to time.Time, margin time.Duration) calendar {
	if from = from.Add(-margin); from.After(c.since) && from.Before(c.until) {
		c.since = from
	}
	if !to.IsZero() && to.Add(margin).Before(c.until) {
		c.until = to.Add(margin)
	}
	return c
}

// nowadays is the calendar under the zone's present rules.
func (c calendar) nowadays() calendar { return c.during(lastChange.AddDate(-1, 0, 0), time.Time{}, 0) }

// Changes of the clocks are looked for between these times. Later years repeat the rules of the last.
var (
	firstChange = time.Date(1970, 1, 1, 0, 0, 0, 0, time.UTC)
	lastChange  = time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC)
)

// clockChange is a moment at which the zone's offset changes.
type clockChange struct {
	at            time.Time
	before, after time.Duration
}

func (c calendar) offsetAt(at time.Time) time.Duration {
	_, seconds := at.In(c.Location).Zone()
	return time.Duration(seconds) * time.Second
}

// changes yields the changes of the clocks, the latest first.
func (c calendar) changes(yield func(clockChange) bool) {
	for at := c.until; ; {
		start, _ := at.In(c.Location).ZoneBounds()
		if !start.After(c.since) {
			return
		}
		at = start.Add(-time.Second)
		if change := (clockChange{start, c.offsetAt(at), c.offsetAt(start)}); change.before != change.after && !yield(change) {
			return
		}
	}
}

func (c calendar) isSteady() bool {
	for range c.changes {
		return false
	}
	return true
}

func (c calendar) isUTC() bool { return c.offsetAt(c.until) == 0 && c.isSteady() }

// suitsEngine reports that the engine's one offset is right for every time from a given one on.
func (c calendar) suitsEngine(from time.Time) bool {
	fromThenOn := newCalendar(c.Location).during(from, time.Time{}, day)
	return c.offsetAt(lastChange)%time.Hour == 0 && fromThenOn.isSteady()
}

// grain is the longest step, of an hour at most, on which every offset and every change of the zone falls.
// A bucket that divides it is the same in this zone as in UTC.
func (c calendar) grain() time.Duration {
	grain := gcd(time.Hour, c.offsetAt(c.until))
	for change := range c.changes {
		grain = gcd(gcd(grain, change.before), time.Duration(change.at.Unix())*time.Second)
	}
	return grain
}

// shiftGrain is the longest step, of an hour at most, by and on which the clocks always change.
// No change falls inside a bucket that divides it.
func (c calendar) shiftGrain() time.Duration {
	grain := time.Hour
	for change := range c.changes {
		grain = gcd(gcd(grain, change.after-change.before), time.Duration(change.at.Add(change.before).Unix())*time.Second)
	}
	return grain
}

// skipsOrRepeatsStart reports that the clocks at times skip the start of such a bucket, or show it twice.
func (c calendar) skipsOrRepeatsStart(size span) bool {
	step := gcd(day, size.length)
	for change := range c.changes {
		from, to := change.at.Add(min(change.before, change.after)), change.at.Add(max(change.before, change.after))
		if !to.Add(-time.Second).Truncate(step).Before(from) {
			return true
		}
	}
	return false
}

// startOfDay is the first moment of the day that has this date.
func (c calendar) startOfDay(date time.Time) time.Time {
	midnight := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, time.UTC)
	start, _ := timetext.WhenShown(midnight, c.Location)
	if c.skips(midnight) {
		start, _ = start.ZoneBounds()
	}
	return start
}

// skips reports a wall time, written as one of UTC, that the zone's clocks never show.
func (c calendar) skips(wall time.Time) bool {
	first, _ := timetext.WhenShown(wall, c.Location)
	return !timetext.OnTheClock(first).Equal(wall)
}

func gcd(a, b time.Duration) time.Duration {
	for b != 0 {
		a, b = b, a%b
	}
	return a.Abs()
}
