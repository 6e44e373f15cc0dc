package summary

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/timetext"
)

// maxPeriods is over eleven years of hours.
const maxPeriods = 100_000

// unit is a calendar period. It gives the start of the period that holds a time, or of one so many later.
type unit func(at time.Time, later int) time.Time

func hourOf(at time.Time, later int) time.Time {
	at = at.Add(time.Duration(later) * time.Hour)
	clock := timetext.OnTheClock(at)
	return at.Add(clock.Truncate(time.Hour).Sub(clock))
}

func dayOf(at time.Time, later int) time.Time {
	return startOfDay(at.Year(), at.Month(), at.Day()+later, at.Location())
}

func weekOf(at time.Time, later int) time.Time {
	sinceMonday := (int(at.Weekday()) + 6) % 7
	return dayOf(at, 7*later-sinceMonday)
}

func monthOf(at time.Time, later int) time.Time {
	return startOfDay(at.Year(), at.Month()+time.Month(later), 1, at.Location())
}

// startOfDay allows for zones whose clocks skip or repeat midnight.
func startOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	start, _ := timetext.WhenShown(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), zone)
	return start
}

// parseUnit gives nil if every was left out.
func parseUnit(every string) (unit, error) {
	name := strings.ToLower(strings.TrimSpace(every))
	switch strings.TrimSpace(strings.TrimPrefix(name, "1")) {
	case "month", "monthly", "mon", "mo":
		return monthOf, nil
	}
	span, _ := timetext.ParseSpan(name) // 0 unless it is a span
	switch {
	case name == "":
		return nil, nil
	case name == "hour", span == time.Hour:
		return hourOf, nil
	case name == "day", span == timetext.Day:
		return dayOf, nil
	case name == "week", span == 7*timetext.Day:
		return weekOf, nil
	}
	return nil, errors.New("every must be hour, day, week or month; leave it out for one value over the whole window")
}

// periodBounds gives the start of each period that the window touches, and the end of the last.
func periodBounds(every string, start, end time.Time) ([]int64, error) {
	periodOf, err := parseUnit(every)
	if periodOf == nil {
		return []int64{start.UnixNano(), end.UnixNano()}, err
	}
	at := periodOf(start, 0)
	bounds := []int64{at.UnixNano()}
	for at.Before(end) {
		if len(bounds) > maxPeriods {
			return nil, fmt.Errorf("the window has over %d periods; narrow since and until, or give a longer every", maxPeriods)
		}
		at = periodOf(at, 1)
		bounds = append(bounds, at.UnixNano())
	}
	return bounds, nil
}
