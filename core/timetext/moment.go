package timetext

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lazy"
)

// Anchor is what a moment is reckoned from.
type Anchor uint8

// The anchors.
const (
	Fixed Anchor = iota
	Now
	Today
	Yesterday
)

var namedMoments = map[string]Anchor{"now": Now, "now()": Now, "today": Today, "今天": Today, "yesterday": Yesterday, "昨天": Yesterday}

// Moment is a time in an argument: a fixed Time, the start of a named day, or a span before Now.
type Moment struct {
	Anchor Anchor
	Time   Time
	Ago    time.Duration
}

// ParseMoment reads what Parse and ParseSpan read, and now, today and yesterday.
func ParseMoment(typed string) (Moment, error) {
	text := tidy(typed)
	if anchor, ok := namedMoments[text]; ok {
		return Moment{Anchor: anchor}, nil
	}
	if ago, err := ParseSpan(strings.TrimPrefix(text, "-")); err == nil && text[0] != '+' {
		return Moment{Anchor: Now, Ago: ago}, nil
	}
	t, err := Parse(withPlainClock(text), DateOrder{})
	if err == nil {
		return Moment{Time: t}, nil
	}
	if !errors.Is(err, ErrDateOrder) && !errors.Is(err, ErrShortYear) {
		err = errors.New("is not a time")
	}
	return Moment{}, fmt.Errorf("%.40q %w; write 2026-05-01, 2026-05-01 08:30, 2026-05-01T08:30:00+08:00, or a span such as 7d", typed, err)
}

var yearFirst = lazy.Regexp(`^(\d{4}[-/年]\d\d?[-/月]\d\d?)日?(?:[t\s]*(\d\d?:\d\d[\d:.]*))?\s*(z|utc|gmt|[+-]\d\d[\d:]*)?$`)

// withPlainClock gives a date its midnight, so that a zone can follow it. Parse alone refuses 2026-05-01-08,
// since in a file the 08 may be an hour.
func withPlainClock(text string) string {
	if p := yearFirst().FindStringSubmatch(text); p != nil {
		return p[1] + " " + cmp.Or(p[2], "00:00") + p[3]
	}
	return text
}

// NeedsZone reports whether At depends on its zone.
func (m Moment) NeedsZone() bool { return m.Anchor != Now && !m.Time.HasOffset }

// At is the instant, by a clock that shows now in the zone.
func (m Moment) At(now time.Time, zone *time.Location) time.Time {
	year, month, day := now.In(zone).Date()
	switch m.Anchor {
	case Now:
		return now.Add(-m.Ago)
	case Today:
		return time.Date(year, month, day, 0, 0, 0, 0, zone)
	case Yesterday:
		return time.Date(year, month, day-1, 0, 0, 0, 0, zone)
	default:
		return m.Time.In(zone)
	}
}
