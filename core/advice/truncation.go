package advice

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
)

// TruncationNotice goes with a query that CallsDateTrunc on KWDB, in a zone that IsUneven.
//
// Deprecated: WrongPeriodsNotice also covers time_bucket, and gives the right SQL.
const TruncationNotice = "THIS RESULT MAY BE WRONG: on a time-series table, KWDB's date_trunc disregards this time zone's daylight saving " +
	"or its part of an hour. Compare the timestamp with a range, or connect with timezone=UTC."

// CallsDateTrunc reports whether the text calls date_trunc.
func CallsDateTrunc(t *sqltext.Tokens) bool {
	return t.Range(0, t.Len()).Calls(func(function string) bool { return function == "date_trunc" })
}

// IsUneven reports whether a zone is ever off the whole hour, or changes its offset, in the year from now.
func IsUneven(now time.Time) bool {
	_, offset := now.Zone()
	_, change := now.ZoneBounds()
	const secondsPerHour = 3600
	return offset%secondsPerHour != 0 || !change.IsZero() && change.Before(now.AddDate(1, 0, 0))
}

// CutsTime reports whether the text calls a function that cuts times into periods.
func CutsTime(t *sqltext.Tokens) bool { return t.Range(0, t.Len()).Calls(isCuttingFunction) }

func isCuttingFunction(name string) bool {
	return name == "date_trunc" || name == "time_bucket" || name == "time_bucket_gapfill"
}

// WrongPeriodsNotice warns of periods that KWDB cuts in the wrong place on a time-series table, in the
// zone of now, and gives the call that cuts them rightly. It is "" if every period is right.
func WrongPeriodsNotice(t *sqltext.Tokens, now time.Time, version release.Version) string {
	_, offset := now.Zone()
	filtersInUTC, followsWhere := offset != 0 && !version.Has(release.ZonedFilters), false
	for i := range t.Len() {
		function := t.Word(i)
		followsWhere = followsWhere || function == "where"
		if !isCuttingFunction(function) || t.Symbol(i+1) != '(' {
			continue
		}
		arguments := t.Inside(i + 1).List()
		if len(arguments) != 2 {
			continue
		}
		timestamp, period := arguments[0], arguments[1]
		if function == "date_trunc" {
			timestamp, period = period, timestamp
		}
		switch {
		case isLocalTime(timestamp):
		case IsUneven(now) && !fitsEveryOffset(period, now):
			return wrongPeriods(function, timestamp, period, now)
		case filtersInUTC && followsWhere && function == "date_trunc":
			return "THIS RESULT MAY BE WRONG: in a WHERE on a time-series table, this version of KWDB's date_trunc disregards " +
				"the time zone. Compare the timestamp with a range."
		}
	}
	return ""
}

func isLocalTime(timestamp sqltext.Range) bool {
	timestamp = timestamp.Unbracketed()
	return timestamp.Begins("timezone") || timestamp.Has("zone")
}

// fitsEveryOffset reports a period whose bounds stay where they are if a zone's offset is taken for a whole hour.
func fitsEveryOffset(period sqltext.Range, now time.Time) bool {
	width, _ := period.PlainString()
	width = strings.Trim(bucketWidth(sqltext.QuoteString(width)), "'")
	unitName := strings.TrimLeft(width, "0123456789")
	unit := slices.IndexFunc(widthUnits, func(u widthUnit) bool { return u.name == unitName && !u.calendar })
	count, err := strconv.ParseInt(strings.TrimSuffix(width, unitName), 10, 32)
	if err != nil || unit < 0 {
		return false
	}
	length := count * widthUnits[unit].size
	_, offset := now.Zone()
	return time.Hour.Milliseconds()%length == 0 && int64(offset)*1000%length == 0
}

func wrongPeriods(function string, timestamp, period sqltext.Range, now time.Time) string {
	local := timestamp.String()
	if path, next := timestamp.Tokens.Path(timestamp.From); path == nil || next != timestamp.To {
		local = "(" + local + ")"
	}
	if _, offset := now.Zone(); strings.HasPrefix(now.Location().String(), "UTC") { // an offset, with no name
		local = "(" + local + " AT TIME ZONE 'UTC') + INTERVAL '" + strconv.Itoa(offset/60) + " minutes'"
	} else {
		local += " AT TIME ZONE " + sqltext.QuoteString(now.Location().String())
	}
	right := "time_bucket(" + local + ", " + period.String() + ")"
	if function == "date_trunc" {
		right = "date_trunc(" + period.String() + ", " + local + ")"
	}
	return "THIS RESULT MAY BE WRONG: on a time-series table, KWDB's " + function + " disregards this time zone's daylight saving " +
		"or its part of an hour. " + cmp.Or(echo("For the true periods, in local time, write ", right, ""), "For the true periods, put AT TIME ZONE after the timestamp.")
}
