// Package series is the one reader of devices' readings. It lists a table's devices, reads them in batches
// that bound memory on both sides, and stops in time to say what is left.
package series

import (
	"context"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltext"
)

// Query runs SQL, and streams its result into a sink.
type Query func(ctx context.Context, sql string, sink result.Sink) error

// Source is a table with its devices and window chosen.
type Source struct {
	*scope.Scope
	scope.Window
	// Location is the connection's zone, in which Start and End are the window's ends.
	Location   *time.Location
	Start, End time.Time
	Query      Query
	// mark has no Key unless the call resumes another.
	mark bookmark
	// countedAtOnce is the size of the largest fleet that is always counted whole.
	countedAtOnce int
}

// Open checks a request against its table, and fixes the window by the database's clock. defaultSpan is its length without since.
func Open(ctx context.Context, table *schema.Table, r scope.Request, defaultSpan time.Duration, zone *time.Location, query Query) (*Source, error) {
	mark, err := parseBookmark(r.Resume)
	if err != nil {
		return nil, err
	}
	if mark.Key != nil {
		r.Since, r.Until = mark.Since, mark.Until
	}
	s := &Source{Location: zone, Query: query, mark: mark, countedAtOnce: countedAtOnce}
	if s.Scope, err = scope.New(table, r); err != nil {
		return nil, err
	}
	if mark.Key != nil && (len(mark.Key) != len(s.Devices) || mark.Table != tableMark(table)) {
		return nil, errBadResume
	}
	s.Window, err = s.OpenWindow(defaultSpan, func(sql string, sink result.Sink) error { return query(ctx, sql, sink) })
	s.Start, s.End = s.From.Moment(zone), s.To.Moment(zone)
	return s, err
}

// from is the FROM and WHERE of the conditions that are not empty.
func (s *Source) from(conditions ...string) string {
	return " FROM " + s.Table.Path() + where(conditions...)
}

func where(conditions ...string) string {
	if conditions = slices.DeleteFunc(conditions, func(c string) bool { return c == "" }); len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// testsOnlyTags reports that the caller's condition, if there is one, only picks devices of a time-series table.
func (s *Source) testsOnlyTags() bool {
	return s.Table.Type == schema.TimeSeries && !slices.ContainsFunc(s.ConditionColumns(), func(c schema.Column) bool { return !c.Tag })
}

// firstTimeSQL and lastTimeSQL are aggregates. On a time-series table, min and max would read every row.
func (s *Source) firstTimeSQL() string { return s.timeAggregate("first", "min") }
func (s *Source) lastTimeSQL() string  { return s.timeAggregate("last", "max") }

func (s *Source) timeAggregate(ofTimeSeries, ofOthers string) string {
	if s.Table.Type == schema.TimeSeries {
		return ofTimeSeries + "(" + s.TimeSQL() + ")"
	}
	return ofOthers + "(" + s.TimeSQL() + ")"
}

func (s *Source) between(first, last scope.Instant) string {
	return s.TimeSQL() + " >= " + first.Literal() + " AND " + s.TimeSQL() + " <= " + last.Literal()
}

func quoted(names []string) []string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = sqltext.QuoteName(name)
	}
	return list
}

func commas(lists ...[]string) string { return strings.Join(slices.Concat(lists...), ", ") }

func groupBy(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return " GROUP BY " + commas(keys)
}
