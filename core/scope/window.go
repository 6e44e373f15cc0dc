package scope

import (
	"errors"
	"fmt"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
)

// Window is the time that is looked at, fixed by the database's clock and zone. It is open at its start.
type Window struct {
	From, To Instant
	Zone     string
	// IsDefault says that since was left out, and WasFuture that until lay ahead, so that it ends now.
	IsDefault, EndsNow, WasFuture bool
}

// Explain notes how the window differs from what was typed.
func (w Window) Explain(note func(sentence string), defaultSpan time.Duration) {
	if w.WasFuture {
		note("until is in the future, so the window ends now.")
	}
	if w.IsDefault {
		note("The window is the default, " + timetext.FormatSpan(defaultSpan) + "; give since to change it.")
	}
}

// windowSQL gives one row: the window's ends in the time column's type, whether the end asked for is
// in the future, and the connection's zone.
func (s *Scope) windowSQL(defaultSpan time.Duration) string {
	asked := nowSQL
	if s.until.sql != "" {
		asked = s.until.sql
	} else if s.until.ago > 0 {
		asked += " - " + IntervalSQL(s.until.ago)
	}
	until := "least(" + asked + ", " + nowSQL + ")"
	since := s.since.sql
	switch {
	case since != "":
	case s.since.ago == 0:
		since = until + " - " + IntervalSQL(defaultSpan)
	case s.until.ago > 0: // from 7d to 1d: both count back from now
		since = nowSQL + " - " + IntervalSQL(s.since.ago)
	default:
		since = until + " - " + IntervalSQL(s.since.ago)
	}
	cast := "::timestamp"
	if s.Time.ValueType().Zoned {
		cast = ""
	}
	return fmt.Sprintf("SELECT (%s)%s, (%s)%[2]s, %[4]s > now(), current_setting('timezone')", since, cast, until, asked)
}

// OpenWindow fixes the window by the database's clock and zone.
func (s *Scope) OpenWindow(defaultSpan time.Duration, read func(sql string, sink result.Sink) error) (w Window, err error) {
	var rows result.Rows
	if err := read(s.windowSQL(defaultSpan), &rows); err != nil {
		return w, err
	}
	values := rows.First()
	if len(values) != 4 {
		return w, errors.New("the database did not give the time")
	}
	w = Window{Zone: values[3], IsDefault: s.since == moment{}, WasFuture: values[2] == "true"}
	w.EndsNow = w.WasFuture || s.until == moment{} || s.until.sql == nowSQL
	switch w.From, w.To, err = ParseEnds(values); {
	case err != nil || w.From.Before(w.To.Time):
		return w, err
	case w.WasFuture || s.until == moment{}:
		return w, fmt.Errorf("since (%s) must be in the past, and now is %s", w.From.Text, w.To.Text)
	}
	return w, fmt.Errorf("since (%s) must be before until (%s); a date alone is the start of that day", w.From.Text, w.To.Text)
}

// ParseEnds reads two times.
func ParseEnds(values []string) (start, end Instant, err error) {
	if start, err = ParseInstant(values[0]); err == nil {
		end, err = ParseInstant(values[1])
	}
	return start, end, err
}
