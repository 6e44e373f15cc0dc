package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
)

// Query is a sink for the rows of a caller's query.
type Query struct{ readings.Query }

// NewQuery starts a query.
func NewQuery(choice readings.Choice) *Query {
	const maxCells = 3_000_000
	const firstYear, lastYear = 1900, 2180 // further apart, two times would overflow their difference
	return &Query{readings.Query{Choice: choice, Use: Use, FirstYear: firstYear, LastYear: lastYear, MaxRows: func(columns int) int { return maxCells / (1 + columns) }}}
}

// Report forecasts what follows the last row. zone is the connection's. If goOn fails, as when time is up, so does the report.
func (q *Query) Report(plan Plan, zone *time.Location, goOn func() error) (*Report, error) {
	if q.Err != nil {
		return nil, q.Err
	}
	all, input := q.Series, Input{TimeColumn: q.Time.Names[0], Columns: q.Values.Names, Zoned: q.Zoned(), By: q.Tags.Columns}
	for i, s := range all {
		s.Arrange(zone, input.Zoned)
		first, end := time.Unix(0, s.Times[0]), time.Unix(0, s.Times[len(s.Times)-1]+1).In(zone)
		if i == 0 || first.Before(input.Begin) {
			input.Begin = first
		}
		if i == 0 || end.After(input.End) {
			input.End = end
		}
	}
	slices.SortFunc(all, func(a, b *readings.Series) int {
		return cmp.Or(len(a.Name)-len(b.Name), slices.Compare(a.Name, b.Name)) // 9 comes before 10
	})
	input.IsSummed = q.By != nil && len(q.Tags.Columns) < len(q.Device.Columns)
	input.Members = lists.Map(all, func(s *readings.Series) *readings.Device { return s.Device })
	run := plan.Start(input)
	run.report.Note(q.Notice())
	for i, s := range all {
		if err := cmp.Or(goOn(), run.Add(s)); errors.Is(err, readings.ErrFull) {
			run.report.Note(fmt.Sprintf("Only %d of %d devices fit into the answer; select the others, or give table in place of sql.", i, len(all)))
			break
		} else if err != nil {
			return nil, err
		}
	}
	return run.Report()
}
