package gaps

import (
	"slices"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/core/timetext"
)

// clocks measures the time between a column's values, which are held as if they were in UTC.
type clocks struct{ zone *time.Location }

// clocksOf takes a timestamp with no zone to show the connection's clocks. Other columns know no clock change.
func clocksOf(column schema.Column, zone *time.Location) clocks {
	if column.ValueType().Zoned || column.Family() == sqltype.Date {
		return clocks{time.UTC}
	}
	return clocks{zone}
}

// clockChange sets the clocks from one reading to another.
type clockChange struct{ from, to time.Time }

func (c clockChange) isSkip() bool { return c.to.After(c.from) }

// changes lists, in order, those that may lie between two readings of the clocks.
func (c clocks) changes(start, end time.Time) (changes []clockChange) {
	const overAnyOffset = 26 * time.Hour
	for at := start.Add(-overAnyOffset).In(c.zone); ; {
		_, next := at.ZoneBounds()
		if !next.After(at) || next.After(end.Add(overAnyOffset)) {
			return changes
		}
		if change := (clockChange{timetext.OnTheClock(at).Add(next.Sub(at)), timetext.OnTheClock(next)}); !change.from.Equal(change.to) {
			changes = append(changes, change)
		}
		at = next
	}
}

// between is the time that passed. A reading inside an hour that repeats may be either, so that change is not counted.
func (c clocks) between(start, end time.Time) time.Duration {
	length := end.Sub(start)
	for _, change := range c.changes(start, end) {
		if start.Before(change.from) && start.Before(change.to) && !end.Before(change.from) && !end.Before(change.to) {
			length -= change.to.Sub(change.from)
		}
	}
	return length
}

// earlier goes back from a reading by a span, and by whatever the clocks skipped in it.
func (c clocks) earlier(end time.Time, span time.Duration) time.Time {
	start := end.Add(-span)
	for _, change := range slices.Backward(c.changes(start, end)) {
		if change.isSkip() && start.Before(change.to) && !end.Before(change.to) {
			start = start.Add(change.from.Sub(change.to))
		}
	}
	return start
}
