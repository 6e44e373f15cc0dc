package gaps

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltext"
)

// Each query is for one window, and gives the device columns first. Subqueries call them d0, d1…, so that
// no name of the user's meets one of ours.

func (s scan) aliases() []string {
	aliases := make([]string, len(s.Devices))
	for i := range aliases {
		aliases[i] = "d" + strconv.Itoa(i)
	}
	return aliases
}

func commaList(first []string, more ...string) string {
	return strings.Join(slices.Concat(first, more), ", ")
}

func (s scan) boundsOfWindow() string {
	return fmt.Sprintf("%[1]s > %[2]s AND %[1]s <= %[3]s", s.TimeSQL(), s.From.Literal(), s.To.Literal())
}

// readings selects the device and values, in which %[1]s is the time column, from the rows within bounds.
func (s scan) readings(values, bounds string) string {
	columns := s.aliases()
	for i, name := range s.Devices {
		columns[i] = sqltext.QuoteName(name) + " AS " + columns[i]
	}
	if s.Condition != "" {
		bounds += " AND " + s.Condition
	}
	return "SELECT " + commaList(columns, fmt.Sprintf(values, s.TimeSQL())) + " FROM " + s.Table.Path() + " WHERE " + bounds
}

// perDevice is readings with aggregates. A table of one series gives a row of NULLs if it has none within bounds.
func (s scan) perDevice(values, bounds string) string {
	if len(s.Devices) == 0 {
		return s.readings(values, bounds)
	}
	return s.readings(values, bounds) + " GROUP BY " + schema.QuotedList(s.Devices)
}

// latestSQL gives the devices that have been quiet longest: the last reading, how many stopped, and how many there are.
func (s scan) latestSQL() string {
	deadline := scope.Instant{Time: s.clocks.earlier(s.To.Time, s.tolerance()), Zoned: s.To.Zoned}
	stopped := "count(CASE WHEN latest < " + deadline.Literal() + " THEN 1 END) OVER ()"
	return fmt.Sprintf("SELECT %s FROM (%s) AS devices ORDER BY %s LIMIT %d",
		commaList(s.aliases(), "latest", stopped, "count(latest) OVER ()"), s.perDevice("max(%[1]s) AS latest", s.Past("<=", s.To)),
		commaList([]string{"latest"}, s.aliases()...), s.limit)
}

// gapsSQL gives the longest gaps: the start, the end, and how many there are. On a time-series table
// it leaves those across the window's start to gapsAcrossStart.
func (s scan) gapsSQL() string {
	runs := s.readings("%[1]s AS run_start, %[1]s AS run_end", s.boundsOfWindow())
	if s.Table.Type != schema.TimeSeries {
		runs += " UNION ALL " + s.perDevice("max(%[1]s), max(%[1]s)", s.Past("<=", s.From))
	}
	return s.longestGaps(s.silencesBetween(runs))
}

// sessionGapsSQL is gapsSQL for a time-series table, and about ten times as fast. SESSION_WINDOW
// compares whole milliseconds, so it is set to split a little early, and longestGaps decides.
func (s scan) sessionGapsSQL() string {
	early := s.tolerance() - time.Millisecond
	width := fmt.Sprintf("%dms", early.Milliseconds())
	if seconds := early.Truncate(time.Second); seconds > s.interval { // which every version takes
		width = fmt.Sprintf("%.0fs", seconds.Seconds())
	}
	return s.longestGaps(s.silencesBetween(s.perDevice("first(%[1]s) AS run_start, last(%[1]s) AS run_end", s.boundsOfWindow()) +
		fmt.Sprintf(", SESSION_WINDOW(%s, '%s')", s.TimeSQL(), width)))
}

// silencesBetween gives the silences between each device's runs of readings.
func (s scan) silencesBetween(runs string) string {
	partition := ""
	if len(s.Devices) > 0 {
		partition = "PARTITION BY " + commaList(s.aliases()) + " "
	}
	return fmt.Sprintf("SELECT %s FROM (%s) AS runs",
		commaList(s.aliases(), "run_end AS gap_start", "lead(run_start) OVER ("+partition+"ORDER BY run_start) AS gap_end"), runs)
}

func (s scan) longestGaps(silences string) string {
	return fmt.Sprintf("SELECT %s FROM (%s) AS silences WHERE %s ORDER BY %s LIMIT %d",
		commaList(s.aliases(), "gap_start", "gap_end", "count(*) OVER ()"), silences, s.isGapSQL(),
		commaList([]string{"gap_end - gap_start DESC", "gap_start"}, s.aliases()...), s.limit)
}

// isGapSQL does not count the time that the clocks skip as silence.
func (s scan) isGapSQL() string {
	test := "gap_end - gap_start > " + scope.IntervalSQL(s.tolerance())
	for _, change := range s.clocks.changes(s.clocks.earlier(s.From.Time, s.tolerance()), s.To.Time) {
		if change.isSkip() {
			test += fmt.Sprintf(" AND (gap_start >= %s OR gap_end < %s OR gap_end - gap_start > %s)",
				scope.Instant{Time: change.from}.Literal(), scope.Instant{Time: change.to}.Literal(), scope.IntervalSQL(s.tolerance()+change.to.Sub(change.from)))
		}
	}
	return test
}
