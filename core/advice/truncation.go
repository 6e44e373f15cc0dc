package advice

import (
	"time"

	"kwdb-mcp-server/core/sqltext"
)

// TruncationNotice goes with a query that CallsDateTrunc on KWDB, in a zone that IsUneven.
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
	return offset%3600 != 0 || !change.IsZero() && change.Before(now.AddDate(1, 0, 0))
}
