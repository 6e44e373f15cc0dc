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

// addNeighbours does what Request.Neighbours asks, on the sides that are wanted.
func (c *collector) addNeighbours(ctx context.Context, before, after bool) (err error) {
	f := c.fleet
	if f.request.Neighbours && before {
		err = c.addNearest(ctx, f.earlier(), false)
	}
	if f.request.Neighbours && after && !f.EndsNow && err == nil {
		// Times such as 9999-12-31 are placeholders, and do not fit in nanoseconds.
		err = c.addNearest(ctx, fmt.Sprintf("%[1]s > %s AND %[1]s < '2200-01-01'", f.TimeSQL(), f.last.Literal()), true)
	}
	return err
}

// addNearest looks within bounds, on one side of the window, for the devices that have no value at or beyond that end.
func (c *collector) addNearest(ctx context.Context, bounds string, isAfter bool) error {
	isBeyond := func(at int64) bool {
		return isAfter && at >= c.fleet.To.UnixNano() || !isAfter && at <= c.fleet.From.UnixNano()
	}
	var lacking []*readings.Series
	var devices []*readings.Device
	for _, s := range c.series {
		if !hasValue(s, isBeyond) {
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
	if err := nearest.run(ctx, c.fleet.nearestSQL(bounds, filter, isAfter)); err != nil {
		return err
	}
	for i, found := range nearest.series {
		s, at := lacking[i], len(lacking[i].Times)
		if !isAfter { // in its place, which saves a sort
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

func (f *Fleet) nearestSQL(bounds, filter string, isAfter bool) string {
	keys, value := quoted(f.Devices), sqltext.QuoteName(f.request.Columns[0])
	source, nearest, pick := f.from(bounds, value+" IS NOT NULL", filter), f.lastTimeSQL(), "last"
	if isAfter {
		nearest, pick = f.firstTimeSQL(), "first"
	}
	if f.Table.Type == schema.TimeSeries {
		return "SELECT " + commas(keys, []string{nearest, pick + "(" + value + ")"}) + source + groupBy(keys)
	}
	keyAndTime := commas(keys, []string{f.TimeSQL()})
	return "SELECT " + keyAndTime + ", " + value + source + " AND (" + keyAndTime + ") IN (SELECT " + commas(keys, []string{nearest}) + source + groupBy(keys) + ")"
}
