package anomaly

import (
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltext"
)

// maxPoints is the most rows of one device that are read as they are.
const maxPoints = 25_000

// buckets divide an hour or a day, so that each falls on the same times of day.
var buckets = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute,
	15 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour,
}

// bucketFor is the shortest bucket of which no more than maxPoints cover the span.
func bucketFor(span time.Duration) time.Duration {
	for _, bucket := range buckets {
		if span/bucket <= maxPoints {
			return bucket
		}
	}
	return buckets[len(buckets)-1]
}

// source is the table and its rows from the start of the history, which a filter may narrow.
func (t *tableScan) source(filter string) string {
	first := t.From
	first.Time = first.Add(-history)
	conditions := []string{t.TimeSQL() + " > " + first.Literal(), t.TimeSQL() + " <= " + t.To.Literal()}
	for _, condition := range []string{t.Condition, filter} {
		if condition != "" {
			conditions = append(conditions, condition)
		}
	}
	return " FROM " + t.Table.Path() + " WHERE " + strings.Join(conditions, " AND ")
}

// devicesAnd is a list of the device columns, and then these.
func (t *tableScan) devicesAnd(more ...string) string {
	return strings.Join(append(lists.Map(t.Devices, sqltext.QuoteName), more...), ", ")
}

// countsSQL gives the number of devices, the most rows of one, and the first and last time.
func (t *tableScan) countsSQL() string {
	each := fmt.Sprintf("SELECT count(*) AS n, min(%[1]s) AS earliest, max(%[1]s) AS latest%s", t.TimeSQL(), t.source(""))
	if len(t.Devices) > 0 {
		each += " GROUP BY " + t.devicesAnd()
	}
	return "SELECT count(earliest), max(n), min(earliest), max(latest) FROM (" + each + ") AS devices"
}

// rowsSQL gives the device, the time and the values, by device and time. Aggregated, each value comes as
// the least, the greatest and the mean, so that no spike is lost, and the time is that of the first reading.
func (t *tableScan) rowsSQL(filter string) string {
	if t.bucket == 0 {
		return "SELECT " + t.devicesAnd(t.TimeSQL(), schema.QuotedList(t.values)) + t.source(filter) + " ORDER BY " + t.positions()
	}
	outputs := []string{"min(" + t.TimeSQL() + ")"}
	for _, name := range t.values {
		outputs = append(outputs, fmt.Sprintf("min(%[1]s), max(%[1]s), avg(%[1]s)", sqltext.QuoteName(name)))
	}
	bucket := fmt.Sprintf("floor(date_part('epoch', %s) / %.0f)", t.TimeSQL(), t.bucket.Seconds())
	if t.Table.Dialect == sqltext.KWDB {
		bucket = fmt.Sprintf("time_bucket(%s, '%.0fs')", t.TimeSQL(), t.bucket.Seconds())
	}
	return "SELECT " + t.devicesAnd(outputs...) + t.source(filter) + " GROUP BY " + t.devicesAnd(bucket) + " ORDER BY " + t.positions()
}

// positions names the device columns and the time by their places.
func (t *tableScan) positions() string {
	places := make([]string, len(t.Devices)+1)
	for i := range places {
		places[i] = fmt.Sprint(i + 1)
	}
	return strings.Join(places, ", ")
}

func (t *tableScan) deviceFilter(key [][]byte) (filter string, params [][]byte) {
	var matches []string
	for i, name := range t.Devices {
		match := " IS NULL"
		if key[i] != nil {
			params = append(params, key[i])
			match = fmt.Sprintf(" = $%d", len(params))
		}
		matches = append(matches, sqltext.QuoteName(name)+match)
	}
	return strings.Join(matches, " AND "), params
}

// extremeSQL gives the time and value of the furthest reading in a finding's worst bucket.
func (t *tableScan) extremeSQL(f finding, filter string) string {
	from, to := scope.Instant{Time: f.at, Zoned: t.From.Zoned}, scope.Instant{Time: f.at.Add(t.bucket), Zoned: t.From.Zoned}
	if !from.Zoned {
		from.Time, to.Time = from.UTC(), to.UTC()
	}
	name, order := sqltext.QuoteName(t.values[f.column]), ""
	if f.kind == detect.Spike {
		order = " DESC"
	}
	return fmt.Sprintf("SELECT %[1]s, %[2]s%[3]s AND %[1]s >= %[4]s AND %[1]s < %[5]s AND %[2]s IS NOT NULL ORDER BY 2%[6]s, 1 LIMIT 1",
		t.TimeSQL(), name, t.source(filter), from.Literal(), to.Literal(), order)
}
