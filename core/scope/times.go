package scope

import (
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/timetext"
)

const (
	// firstYear keeps out placeholders such as -infinity and 0001-01-01, whose distance no Duration holds.
	firstYear = 1902

	wallLayout = "2006-01-02 15:04:05.999999999"
)

// moment is one end of the window. With no field set, it was left out.
type moment struct {
	// sql is a fixed time. The database reads it, as it alone knows the connection's zone.
	sql string
	ago time.Duration
}

const nowSQL = "date_trunc('second', now())"

var anchorSQL = map[timetext.Anchor]string{
	timetext.Now:       nowSQL,
	timetext.Today:     "current_date::timestamp::timestamptz",
	timetext.Yesterday: "(current_date - 1)::timestamp::timestamptz",
}

func parseMoment(typed string) (moment, error) {
	const longestAgo = 100 * 365 * timetext.Day
	if strings.TrimSpace(strings.Trim(typed, ` '"`)) == "" {
		return moment{}, nil
	}
	m, err := timetext.ParseMoment(typed)
	switch {
	case err != nil:
		return moment{}, err
	case m.Ago > longestAgo:
		return moment{}, fmt.Errorf("%.40q is over 100 years", typed)
	case m.Ago > 0:
		return moment{ago: m.Ago}, nil
	case m.Anchor != timetext.Fixed:
		return moment{sql: anchorSQL[m.Anchor]}, nil
	case m.Time.Wall.Year() < firstYear:
		return moment{}, fmt.Errorf("%.40q is not a time after %d", typed, firstYear-1)
	}
	literal := m.Time.Wall.Format(wallLayout)
	if m.Time.HasOffset {
		literal += timetext.FormatOffset(m.Time.Offset)
	}
	return moment{sql: "'" + literal + "'::timestamptz"}, nil
}

// Instant is a time from the database, which has a zone only if the time column has.
type Instant struct {
	time.Time
	Text  string
	Zoned bool
}

// ParseInstant reads a timestamp in the notation of tool results.
func ParseInstant(text string) (Instant, error) {
	t, ok := timetext.ParseCommon([]byte(text))
	if !ok {
		return Instant{}, fmt.Errorf("the database gave the time %.40q, which is out of range; use where to leave it out", text)
	}
	return Instant{t.In(time.UTC), text, t.HasOffset}, nil
}

// Literal is the instant as a SQL string.
func (i Instant) Literal() string {
	if i.Zoned {
		return timetext.Literal(i.Time)
	}
	return "'" + i.Format(wallLayout) + "'"
}

// IntervalSQL avoids days, whose length depends on the zone.
func IntervalSQL(d time.Duration) string {
	return fmt.Sprintf("INTERVAL '%d seconds %d microseconds'", int64(d/time.Second), (d % time.Second).Microseconds())
}

// Moment is the true time of the instant, where a time with no zone is one of that zone's clocks.
func (i Instant) Moment(zone *time.Location) time.Time {
	if i.Zoned {
		return i.In(zone)
	}
	first, _ := timetext.WhenShown(timetext.OnTheClock(i.Time), zone)
	return first
}

// Moved shifts the instant, which loses its text.
func (i Instant) Moved(d time.Duration) Instant { return Instant{Time: i.Add(d), Zoned: i.Zoned} }

// Format writes a time as the zone's clocks show it, with their offset only if the readings' own times have one.
func Format(t time.Time, zone *time.Location, zoned bool) string {
	if zoned {
		return t.In(zone).Format(time.RFC3339Nano)
	}
	return t.In(zone).Format("2006-01-02T15:04:05.999999999")
}
