package tsquery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// mendPeriods makes buckets begin on the zone's own clock. KWDB's relational time_bucket takes the offset of each
// row's time for that of the bucket's start, and its date_trunc merges the two hours that autumn repeats.
func (r *rewriter) mendPeriods(block *sqltext.Select) error {
	for _, p := range r.periodsOfSelect(block) {
		r.tidyWidth(p)
		if p.function == "" || r.isWallClock(block, p.time) {
			continue
		}
		if p.function == "time_bucket" && p.span == (span{}) && !r.zone.isUTC() {
			return Refusal("in the time zone " + r.zone.String() + ", " + quoted(p.Range) + " can be cut rightly only if its width is a constant with one unit, such as '15m', '1h' or '1d'")
		}
		if mended := r.mendedPeriod(block, p); mended != "" {
			// Unlike date_trunc, time_bucket fails on a NULL.
			if p.function == "date_trunc" && !r.isNeverNull(block, p.time) {
				mended = "CASE WHEN (" + theTime + ") IS NOT NULL THEN " + mended + " END"
			}
			r.edits.Replace(p.Range, func() string { return strings.ReplaceAll(mended, theTime, r.edits.Text(p.time)) })
		}
	}
	return nil
}

func (r *rewriter) isNeverNull(block *sqltext.Select, instant sqltext.Range) bool {
	return !block.Tangled && slices.ContainsFunc(r.scansOf[block], func(s *scan) bool { return s.namesTime(instant) && !s.source.Optional })
}

// tidyWidth takes the space out of a width such as '1 day', which KWDB takes in some places and not in others.
func (r *rewriter) tidyWidth(p period) {
	if text, ok := p.width.PlainString(); ok && strings.Contains(text, " ") && !r.edits.Changes(p.width) {
		r.edits.Set(p.width, sqltext.QuoteString(strings.ReplaceAll(text, " ", "")))
	}
}

// theTime stands for a period's argument. No SQL text can hold it.
const theTime = "\x00"

// mendedPeriod is "" if the period is right as it is.
func (r *rewriter) mendedPeriod(block *sqltext.Select, p period) string {
	zone := r.calendarFor(block, p.time, p.span)
	isSteady := zone.isSteady()
	// Up to an hour, a bucket goes by the offset of its rows, which keeps the two hours of autumn apart.
	isShort := p.length > 0 && p.length <= time.Hour
	unit, isAwkward := unitNamed(p.span), zone.skipsOrRepeatsStart(p.span)
	truncatesRightly := unit != "" && (isSteady || !isShort && p.length != week && !isAwkward)
	width := r.edits.Text(p.width)
	switch hasParameter := p.HasPlaceholder() && !p.time.HasPlaceholder(); {
	case p.function == "date_trunc" && (truncatesRightly || unit == "" || hasParameter):
		return ""
	case p.function == "date_trunc":
		width = widthLiteral(p.span)
	case truncatesRightly && !hasParameter: // and three times as fast
		return "date_trunc('" + unit + "', " + theTime + ")"
	case r.zone.isUTC() && p.length == 0, p.length > 0 && isSteady, isShort:
		return ""
	}
	if isShort {
		return "time_bucket(" + theTime + ", " + width + ")"
	}
	wall := "time_bucket(" + wallClockOf(theTime) + ", " + width + ")"
	if isAwkward { // a time that the clocks skipped is moved backwards, so try from the second before it too
		return "greatest(" + instantOf(wall) + ", " + instantOf("("+wall+" - INTERVAL '1s')") + " + INTERVAL '1s')"
	}
	return instantOf(wall)
}

// unitNamed is the unit of date_trunc that has this size, or "".
func unitNamed(size span) string {
	units := []string{"second", "minute", "hour", "day", "week", "month", "quarter", "year"}
	unit, _ := lists.Find(units, func(unit string) bool { return fields[unit] == size })
	return unit
}

// instantOf is the moment at which the zone's clocks show a wall time. Only a cast from text finds its true offset.
func instantOf(wall string) string { return "left(" + wall + "::STRING, 19)::TIMESTAMPTZ" }

func widthLiteral(s span) string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}} {
		if s.length > 0 && s.length%unit.length == 0 {
			return fmt.Sprintf("'%d%s'", s.length/unit.length, unit.name)
		}
	}
	return fmt.Sprintf("'%dmon'", s.months)
}

// calendarFor is the zone during the buckets of a time. Only for a table's time column are they known to be bounded.
func (r *rewriter) calendarFor(block *sqltext.Select, instant sqltext.Range, size span) calendar {
	const longestMonth = 31 * day
	for _, s := range r.scansOf[block] {
		if s.namesTime(instant) && size.months <= monthsInYear {
			return s.calendar(size.length + time.Duration(size.months)*longestMonth)
		}
	}
	return r.zone
}

// calendar is the zone during the times that the scan reads, and a margin around them.
func (s *scan) calendar(margin time.Duration) calendar {
	from, to := spanOf(s.proved)
	return s.zone.during(from, to, margin+time.Hour)
}
