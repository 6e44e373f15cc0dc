package series

import (
	"context"
	"fmt"
	"math"
	"slices"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// side is the time beyond one end of that which is read.
type side struct {
	bounds string
	// nearestTime and nearestValue are the aggregates that find the reading next to that end.
	nearestTime, nearestValue string
	// isBeyondWindow holds for a time at or beyond the window's end on this side.
	isBeyondWindow func(at int64) bool
}

// addNeighbours does what Request.Neighbours asks, on the sides that are wanted.
func (c *collector) addNeighbours(ctx context.Context, before, after bool) error {
	f := c.fleet
	if f.request.Neighbours && before {
		earlier := side{f.earlier(), f.lastTimeSQL(), "last", func(at int64) bool { return at <= f.From.UnixNano() }}
		if err := c.addNearest(ctx, earlier); err != nil {
			return err
		}
	}
	if f.request.Neighbours && after && !f.EndsNow {
		// Times such as 9999-12-31 are placeholders, and do not fit in nanoseconds.
		bounds := fmt.Sprintf("%[1]s > %s AND %[1]s < '2200-01-01'", f.TimeSQL(), f.last.Literal())
		return c.addNearest(ctx, side{bounds, f.firstTimeSQL(), "first", func(at int64) bool { return at >= f.To.UnixNano() }})
	}
	return nil
}

func (c *collector) addNearest(ctx context.Context, beyond side) error {
	var lacking []*readings.Series
	var devices []*readings.Device
	for _, s := range c.series {
		if !hasValue(s, beyond.isBeyondWindow) {
			lacking, devices = append(lacking, s), append(devices, s.Device)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	filter, err := c.fleet.Filter(devices...)
	if err != nil {
		return err
	}
	nearest := c.fleet.newCollector(devices, 1)
	nearest.states = c.states
	if err := nearest.run(ctx, c.fleet.nearestSQL(beyond, filter)); err != nil {
		return err
	}
	for i, found := range nearest.series {
		s, at := lacking[i], len(lacking[i].Times)
		if len(found.Times) > 0 && found.Times[0] < c.fleet.From.UnixNano() { // in its place, which saves a sort
			at = 0
		}
		s.Times = slices.Insert(s.Times, at, found.Times...)
		s.Columns[0].Values = slices.Insert(s.Columns[0].Values, at, found.Columns[0].Values...)
	}
	return nil
}

func hasValue(s *readings.Series, when func(at int64) bool) bool {
	for i, at := range s.Times {
		if when(at) && !math.IsNaN(s.Columns[0].Values[i]) {
			return true
		}
	}
	return false
}

func (f *Fleet) nearestSQL(beyond side, filter string) string {
	keys, value := quoted(f.Devices), sqltext.QuoteName(f.request.Columns[0])
	source := f.from(beyond.bounds, value+" IS NOT NULL", filter)
	if f.Table.Type == schema.TimeSeries {
		return "SELECT " + commas(keys, []string{beyond.nearestTime, beyond.nearestValue + "(" + value + ")"}) + source + groupBy(keys)
	}
	keyAndTime := commas(keys, []string{f.TimeSQL()})
	return "SELECT " + keyAndTime + ", " + value + source + " AND (" + keyAndTime + ") IN (SELECT " + commas(keys, []string{beyond.nearestTime}) + source + groupBy(keys) + ")"
}
