package scope

import (
	"testing"
	"time"
)

func TestTypedTimesBecomeSQL(t *testing.T) {
	at := func(literal string) moment { return moment{sql: "'" + literal + "'::timestamptz"} }
	for typed, want := range map[string]moment{
		"2026-05-01":                     at("2026-05-01 00:00:00"),
		"2026-05-01T08:30:00.000000001Z": at("2026-05-01 08:30:00.000000001+00:00"),
		"2026-05-01 08:30 -0330":         at("2026-05-01 08:30:00-03:30"),
		"1767225600":                     at("2026-01-01 00:00:00+00:00"),
		"7d":                             {ago: 7 * 24 * time.Hour},
		" ":                              {},
	} {
		if got, err := parseMoment(typed); got != want || err != nil {
			t.Errorf("%q: %+v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"40000d", "0001-01-01", "2026-05-01'; --"} {
		if got, err := parseMoment(typed); err == nil {
			t.Errorf("%q was read as %+v", typed, got)
		}
	}
}
