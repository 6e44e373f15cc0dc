// Package gaps finds devices that stopped reporting and holes in their readings. It reads the
// arguments, writes the SQL with which the database does the scan, and makes the report.
package gaps

import (
	"errors"
	"time"

	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/timetext"
)

// scan is a request that has been checked against its table.
type scan struct {
	*scope.Scope
	scope.Window
	interval time.Duration
	clocks   clocks
	// limit is the length of each list in the report.
	limit int
}

// tolerance is the longest silence that is not a gap.
func (s scan) tolerance() time.Duration { return s.interval + s.interval/2 }

// shortestInterval leaves SESSION_WINDOW, which counts milliseconds, something to count.
const shortestInterval = 2 * time.Millisecond

func parseInterval(text string) (time.Duration, error) {
	interval, err := timetext.ParseSpan(text)
	if err == nil && (interval < shortestInterval || interval > 366*timetext.Day) {
		err = errors.New("it must be from 2ms to 366d")
	}
	return interval.Round(time.Microsecond), err
}

// defaultSpan is shorter for frequent readings, so that the scan stays quick.
func defaultSpan(interval time.Duration) time.Duration {
	switch {
	case interval < time.Minute:
		return timetext.Day
	case interval < 10*time.Minute:
		return 7 * timetext.Day
	}
	return max(30*timetext.Day, 30*interval)
}
