package anomaly

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
)

// Query is a sink for the rows of a caller's query.
type Query struct {
	readings.Query
	request Request
}

// NewQuery checks a request.
func NewQuery(r Request) (*Query, error) {
	if strings.TrimSpace(r.Since+r.Until+r.Where+r.Resume) != "" {
		return nil, errors.New("since, until, where and resume go with table; with sql, all its rows are judged, so put them into its WHERE")
	}
	const maxRows, maxValues = 1_000_000, 5_000_000
	const firstYear, lastYear = 1678, 2261 // all that Unix nanoseconds hold
	return &Query{readings.Query{
		Choice: readings.Choice{TimeColumn: r.TimeColumn, Columns: r.Columns, DeviceColumns: r.DeviceColumns},
		Use:    Use, FirstYear: firstYear, LastYear: lastYear, MaxRows: func(columns int) int { return min(maxRows, maxValues/columns) },
	}, r}, r.check()
}

// Begin starts a result, in which only a lone text column is taken to name the device.
func (q *Query) Begin(columns []result.Column) {
	if q.Query.Begin(columns); q.Err == nil && q.DeviceColumns == nil && len(q.Device.Columns) > 1 {
		q.Err = fmt.Errorf("several of %s could name the device; give device_columns", result.ListColumns(columns))
	}
}

// Report judges the rows. zone is the connection's.
func (q *Query) Report(zone *time.Location) (*Report, error) {
	if q.Err != nil {
		return nil, q.Err
	}
	s := newSearch(q.request, q.Values.Names, zone, q.Zoned(), len(q.Series))
	s.report.TimeColumn, s.report.DeviceColumns = q.Time.Names[0], q.Device.Names
	for _, one := range q.Series {
		if one.Arrange(zone, q.Zoned()); s.add(one) != nil {
			return nil, fmt.Errorf("there are over %d anomalies; narrow the query", maxFindings)
		}
	}
	s.report.Note(q.Notice())
	if len(q.Series) == 0 {
		s.report.Note("Nothing was judged: the query gave no rows.")
	}
	listed := s.worst()
	err := s.draw(listed, func(d *readings.Device) (*readings.Series, error) {
		one, _ := lists.Find(q.Series, func(one *readings.Series) bool { return one.Device == d })
		return one, nil
	})
	return s.finish(listed), err
}
