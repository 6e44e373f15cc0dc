package timetext

import "time"

// OnTheClock is the time in UTC that reads as t does in its own zone.
func OnTheClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// WhenShown undoes OnTheClock. Its two times differ only for a reading that the zone's clocks repeat.
// One that they skip is moved on by as much as they skip.
func WhenShown(clock time.Time, zone *time.Location) (first, last time.Time) {
	byOffsetAt := func(at time.Time) time.Time { return clock.Add(at.Sub(OnTheClock(at.In(zone)))).In(zone) }
	first, last = byOffsetAt(clock.Add(-Day)), byOffsetAt(clock.Add(Day))
	switch {
	case first.Equal(last) || !OnTheClock(last).Equal(clock):
		return first, first
	case !OnTheClock(first).Equal(clock):
		return last, last
	}
	return first, last
}
