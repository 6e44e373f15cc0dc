// Package timetext is the one reader of times, spans and zones as people type them, and of times from the database.
// ParseISO and ParseLiteral decide what is proved about SQL, so they take only what the engines read in the same way.
package timetext

import (
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lazy"
)

// ParseISO reads a date, or a time in ISO 8601, as both engines do. One with no offset is in zone.
func ParseISO(text string, zone *time.Location) (time.Time, bool) {
	const date = len(time.DateOnly)
	layout := time.DateOnly
	if len(text) > date {
		if separator := text[date : date+1]; separator == " " || separator == "T" {
			layout += separator + clockLayout(text[date+1:])
		}
	}
	at, err := time.ParseInLocation(layout, text, zone)
	return at, err == nil
}

// clockLayout is the layout of a time of day and its offset. A fraction of a second needs none.
func clockLayout(text string) string {
	clock, offset := text, ""
	if at := strings.IndexAny(text, "Z+-"); at >= 0 {
		clock, offset = text[:at], text[at:]
	}
	layout := time.TimeOnly
	if len(clock) <= len("15:04") {
		layout = "15:04"
	}
	switch len(offset) {
	case 0:
		return layout
	case len("+08"):
		return layout + "Z07"
	case len("+0800"):
		return layout + "Z0700"
	case len("+08:05:43"):
		return layout + "Z07:00:00"
	}
	return layout + "Z07:00"
}

var kwdbLiteral = lazy.Regexp(`^\d{4}[-/]\d\d?[-/]\d\d?(?:(?:T| +)(?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,9})?)?)? *(?:Z|UTC|[+-]\d\d(?::?\d\d(?::\d\d)?)?)?$`)

// ParseLiteral takes the forms that KWDB reads in the same way. It is wider than ParseISO, for a
// caller that must refuse a time which it does not know.
func ParseLiteral(text string, zone *time.Location) (time.Time, bool) {
	text = strings.Trim(text, " \t\n\f\r")
	t, err := Parse(withPlainClock(strings.ToLower(text)), DateOrder{})
	return t.In(zone), err == nil && kwdbLiteral().MatchString(text)
}

// UTCLayout writes a time in UTC with every digit, so that such texts sort as their times do.
const UTCLayout = time.DateTime + ".999999999+00:00"

// Literal is an instant as a SQL string, which means the same in every zone.
func Literal(at time.Time) string {
	return "'" + at.UTC().Format(UTCLayout) + "'"
}
