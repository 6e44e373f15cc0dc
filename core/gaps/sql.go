package gaps

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// windowSQL gives one row: the window's ends in the time column's type, whether the end asked for is
// in the future, and the connection's zone.
func (p *Plan) windowSQL() string {
	asked := nowSQL
	if p.until.sql != "" {
		asked = p.until.sql
	} else if p.until.ago > 0 {
		asked += " - " + intervalSQL(p.until.ago)
	}
	until := "least(" + asked + ", " + nowSQL + ")"
	since := p.since.sql
	switch {
	case since != "":
	case p.since.ago == 0:
		since = until + " - " + intervalSQL(defaultSpan(p.interval))
	case p.until.ago > 0: // from 7d to 1d: both count back from now
		since = nowSQL + " - " + intervalSQL(p.since.ago)
	default:
		since = until + " - " + intervalSQL(p.since.ago)
	}
	cast := "::timestamp"
	if p.time.BaseType() == "timestamptz" || strings.Contains(p.time.Type, "with time zone") {
		cast = ""
	}
	return fmt.Sprintf("SELECT (%s)%s, (%s)%[2]s, %[4]s > now(), current_setting('timezone')", since, cast, until, asked)
}

// scan writes the queries for one window, which is open at its start. Each gives the device columns
// first. Subqueries call them d0, d1…, so that no name of the user's meets one of ours.
type scan struct {
	*Plan
	from, to instant
	limit    int
}

func (s scan) aliases() []string {
	aliases := make([]string, len(s.devices))
	for i := range aliases {
		aliases[i] = "d" + strconv.Itoa(i)
	}
	return aliases
}

func list(first []string, more ...string) string {
	return strings.Join(slices.Concat(first, more), ", ")
}

func (s scan) timeSQL() string {
	if s.time.BaseType() == "date" {
		return sqltext.QuoteName(s.time.Name) + "::timestamp"
	}
	return sqltext.QuoteName(s.time.Name)
}

func (s scan) upTo(end instant) string {
	bound := s.timeSQL() + " <= " + end.literal()
	if s.table.Type != schema.TimeSeries {
		bound += fmt.Sprintf(" AND %s >= '%d-01-01'", s.timeSQL(), firstYear)
	}
	return bound
}

func (s scan) inside() string {
	return fmt.Sprintf("%[1]s > %[2]s AND %[1]s <= %[3]s", s.timeSQL(), s.from.literal(), s.to.literal())
}

// readings selects the device and values, in which %[1]s is the time column, from the rows within bounds.
func (s scan) readings(values, bounds string) string {
	columns := s.aliases()
	for i, name := range s.devices {
		columns[i] = sqltext.QuoteName(name) + " AS " + columns[i]
	}
	if s.condition != "" {
		bounds += " AND " + s.condition
	}
	return "SELECT " + list(columns, fmt.Sprintf(values, s.timeSQL())) + " FROM " + s.table.Path() + " WHERE " + bounds
}

// perDevice is readings with aggregates. A device with no row within bounds may come with NULLs,
// which on KWDB even an outer IS NOT NULL lets through.
func (s scan) perDevice(values, bounds string) string {
	if len(s.devices) == 0 {
		return s.readings(values, bounds)
	}
	return s.readings(values, bounds) + " GROUP BY " + schema.QuotedList(s.devices)
}

// latestSQL gives the devices that have been quiet longest: the last reading, how many stopped, and how many there are.
func (s scan) latestSQL() string {
	deadline := instant{Time: s.to.Add(-s.tolerance()), zoned: s.to.zoned}
	stopped := "count(CASE WHEN latest < " + deadline.literal() + " THEN 1 END) OVER ()"
	return fmt.Sprintf("SELECT %s FROM (%s) AS devices ORDER BY %s LIMIT %d",
		list(s.aliases(), "latest", stopped, "count(latest) OVER ()"), s.perDevice("max(%[1]s) AS latest", s.upTo(s.to)),
		list([]string{"latest IS NULL", "latest"}, s.aliases()...), s.limit)
}

// gapsSQL gives the longest gaps: the start, the end, and how many there are. On a time-series table
// it leaves those across the window's start to gapsAcrossStart.
func (s scan) gapsSQL() string {
	runs := s.readings("%[1]s AS run_start, %[1]s AS run_end", s.inside())
	if s.table.Type != schema.TimeSeries {
		runs += " UNION ALL " + s.perDevice("max(%[1]s), max(%[1]s)", s.upTo(s.from))
	}
	return s.longest(s.between(runs))
}

// sessionGapsSQL is gapsSQL for a time-series table, and about ten times as fast. SESSION_WINDOW
// compares whole milliseconds, so it is set to split a little early, and longest decides.
func (s scan) sessionGapsSQL() string {
	early := s.tolerance() - time.Millisecond
	width := fmt.Sprintf("%dms", early.Milliseconds())
	if seconds := early.Truncate(time.Second); seconds > s.interval { // which every version takes
		width = fmt.Sprintf("%.0fs", seconds.Seconds())
	}
	return s.longest(s.between(s.perDevice("first(%[1]s) AS run_start, last(%[1]s) AS run_end", s.inside()) +
		fmt.Sprintf(", SESSION_WINDOW(%s, '%s')", s.timeSQL(), width)))
}

// between gives the silences between each device's runs of readings.
func (s scan) between(runs string) string {
	partition := ""
	if len(s.devices) > 0 {
		partition = "PARTITION BY " + list(s.aliases()) + " "
	}
	return fmt.Sprintf("SELECT %s FROM (%s) AS runs",
		list(s.aliases(), "run_end AS gap_start", "lead(run_start) OVER ("+partition+"ORDER BY run_start) AS gap_end"), runs)
}

func (s scan) longest(silences string) string {
	return fmt.Sprintf("SELECT %s FROM (%s) AS silences WHERE gap_end - gap_start > %s ORDER BY %s LIMIT %d",
		list(s.aliases(), "gap_start", "gap_end", "count(*) OVER ()"), silences, intervalSQL(s.tolerance()),
		list([]string{"gap_end - gap_start DESC", "gap_start"}, s.aliases()...), s.limit)
}
