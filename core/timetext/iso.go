// Package timetext reads and writes times as text.
package timetext

import (
	"strings"
	"time"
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

// Literal is an instant as a SQL string, which means the same in every zone.
func Literal(at time.Time) string {
	return "'" + at.UTC().Format("2006-01-02 15:04:05.999999999+00:00") + "'"
}
