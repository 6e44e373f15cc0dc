package plot

import (
	"fmt"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltype"
)

const none = -1

// roles says what each column is for, by its index.
type roles struct {
	names []string
	// x is none if rows are drawn by their number.
	x, group int
	values   []int
	unused   []string
	// otherX is the x to take if the BOOL that was taken for it proves to repeat, or none.
	otherX int
}

func isTime(c result.Column) bool   { return scaleOf(c).isTime() }
func isNumber(c result.Column) bool { return scaleOf(c) == Numbers }
func isBool(c result.Column) bool   { return c.Type().Family == sqltype.Boolean }
func isText(c result.Column) bool   { return scaleOf(c) == Labels && !isBool(c) }

func scaleOf(c result.Column) Scale {
	switch family := c.Type().Family; {
	case family.IsNumber():
		return Numbers
	case family == sqltype.Timestamp:
		return Times
	case family == sqltype.Date:
		return Dates
	}
	return Labels
}

// chooseRoles takes for x the request's column, or the first time column, or the first that leaves a number to draw.
// Without SeriesBy, a lone text column that is left over names the series. A BOOL that is left over is drawn.
func chooseRoles(columns []result.Column, request Request) (roles, error) {
	r := roles{names: result.UniqueNames(withCutNames(columns)), x: none, group: none, otherX: none}
	if request.X != "" {
		if r.x = result.FindColumn(result.UniqueNames(columns), request.X); r.x == none {
			return r, fmt.Errorf("x: the query has no column %q; it must be one of %s", result.Cut(request.X, maxEchoBytes), result.ListColumns(columns))
		}
	}
	if seriesBy := request.SeriesBy; seriesBy != "" {
		if r.group = result.FindColumn(result.UniqueNames(columns), seriesBy); r.group == none {
			return r, fmt.Errorf("series_by: the query has no column %q; it must be one of %s", result.Cut(seriesBy, maxEchoBytes), result.ListColumns(columns))
		}
	}
	free := func(suits func(result.Column) bool) (found []int) {
		for i, c := range columns {
			if i != r.x && i != r.group && !slices.Contains(r.values, i) && suits(c) {
				found = append(found, i)
			}
		}
		return found
	}
	times, numbers, texts, bools := free(isTime), free(isNumber), free(isText), free(isBool)
	switch {
	case len(numbers) == 0 && len(bools) == 0:
		return r, fmt.Errorf("there is no numeric column to draw among %s; select one, count with count(*) and GROUP BY, "+
			"or cast with ::FLOAT8", result.ListColumns(columns))
	case r.x != none:
	case len(times) > 0:
		r.x = times[0]
	case len(numbers) > 1 && numbers[0] == slices.Min(slices.Concat(numbers, texts, bools)):
		r.x = numbers[0]
	case len(numbers) > 0 && len(bools) > 0 && (len(texts) == 0 || bools[0] < texts[0]):
		// Only the rows tell "count(*), alarm" from "hour, alarm".
		if r.x = bools[0]; numbers[0] < bools[0] {
			r.otherX = numbers[0]
		}
	case len(texts) > 0:
		r.x = texts[0]
	case r.group != none: // the groups are all that there is to compare
		r.x, r.group = r.group, none
	}
	if texts = free(isText); r.group == none && len(texts) == 1 {
		r.group = texts[0]
	}
	if r.values = free(isNumber); len(r.values) > MaxSeries {
		return r, fmt.Errorf("too many series: the query has %d numeric columns to draw; select at most %d", len(r.values), MaxSeries)
	}
	r.values = append(r.values, lists.First(free(isBool), MaxSeries-len(r.values))...)
	for _, i := range free(func(result.Column) bool { return true }) {
		r.unused = append(r.unused, r.names[i])
	}
	return r, nil
}

func withCutNames(columns []result.Column) []result.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Name = result.Cut(columns[i].Name, maxNameBytes)
	}
	return columns
}
