package scope

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/metrics"
)

const (
	// FirstYear keeps out placeholders such as -infinity and 0001-01-01, whose distance no Duration holds.
	FirstYear = 1902

	wallLayout  = "2006-01-02 15:04:05.999999999"
	zonedLayout = wallLayout + "-07:00"
)

var dateParts = lazy.Regexp(`^(\d{4})[-/年](\d\d?)[-/月](\d\d?)日?(?:[t\s]*(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)?)?\s*(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$`)

// moment is one end of the window. With no field set, it was left out.
type moment struct {
	// sql is a fixed time. The database reads it, as it alone knows the connection's zone.
	sql string
	ago time.Duration
}

const nowSQL = "date_trunc('second', now())"

func parseMoment(typed string) (moment, error) {
	text := metrics.TidyTime(typed)
	switch text {
	case "":
		return moment{}, nil
	case "now", "now()":
		return moment{sql: nowSQL}, nil
	case "today", "今天":
		return moment{sql: "current_date::timestamp::timestamptz"}, nil
	case "yesterday", "昨天":
		return moment{sql: "(current_date - 1)::timestamp::timestamptz"}, nil
	}
	if literal, ok := timeLiteral(text); ok {
		return moment{sql: "'" + literal + "'::timestamptz"}, nil
	}
	if ago, err := metrics.ParseSpan(strings.TrimPrefix(text, "-")); err == nil {
		return moment{ago: ago}, nil
	}
	return moment{}, fmt.Errorf("%.40q is not a time after %d; write 2026-05-01, 2026-05-01 08:30, 2026-05-01T08:30:00+08:00, or a span such as 7d", typed, FirstYear-1)
}

// timeLiteral rewrites a date, a time, or Unix seconds or milliseconds in a form that both engines read alike.
func timeLiteral(text string) (string, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n > 0 {
		const digitsOfSeconds, digitsOfMilliseconds = 10, 13
		if len(text) == digitsOfSeconds {
			return time.Unix(n, 0).UTC().Format(zonedLayout), true
		}
		return time.UnixMilli(n).UTC().Format(zonedLayout), len(text) == digitsOfMilliseconds
	}
	p := dateParts().FindStringSubmatch(text)
	if p == nil {
		return "", false
	}
	year, month, day, hour, minute, seconds := p[1], p[2], p[3], p[4], p[5], cmp.Or(p[6], ":00")
	wall, err := time.Parse(wallLayout, fmt.Sprintf("%s-%02s-%02s %02s:%02s%s", year, month, day, hour, minute, seconds))
	zone := strings.ReplaceAll(p[7], ":", "")
	switch {
	case zone == "":
	case zone[0] == '+' || zone[0] == '-':
		zone = zone[:3] + ":" + (zone[3:] + "00")[:2]
	default:
		zone = "+00:00"
	}
	return wall.Format(wallLayout) + zone, err == nil && wall.Year() >= FirstYear
}

// Instant is a time from the database, which has a zone only if the time column has.
type Instant struct {
	time.Time
	Text  string
	Zoned bool
}

// ParseInstant reads a timestamp in the notation of tool results.
func ParseInstant(text string) (Instant, error) {
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return Instant{t, text, true}, nil
	}
	t, err := time.Parse("2006-01-02T15:04:05.999999999", text)
	if err != nil {
		return Instant{}, fmt.Errorf("the database gave the time %.40q, which is out of range; use where to leave it out", text)
	}
	return Instant{t, text, false}, nil
}

// Literal is the instant as a SQL string.
func (i Instant) Literal() string {
	if i.Zoned {
		return "'" + i.UTC().Format(zonedLayout) + "'"
	}
	return "'" + i.Format(wallLayout) + "'"
}

// IntervalSQL avoids days, whose length depends on the zone.
func IntervalSQL(d time.Duration) string {
	return fmt.Sprintf("INTERVAL '%d seconds %d microseconds'", int64(d/time.Second), (d % time.Second).Microseconds())
}
