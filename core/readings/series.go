package readings

import (
	"cmp"
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/timetext"
)

// Arrange puts the readings in the order of their true times. Times that are not zoned are those of the zone's clocks.
func (s *Series) Arrange(zone *time.Location, zoned bool) {
	if !zoned && zone != time.UTC {
		s.placeIn(zone)
	}
	if slices.IsSorted(s.Times) {
		return
	}
	order := make([]int, len(s.Times))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(s.Times[a], s.Times[b]), a-b) })
	s.Times = lists.Pick(s.Times, order)
	for i, c := range s.Columns {
		s.Columns[i] = c.pick(order)
	}
}

// placeIn makes true times of the clocks' readings. In the hour that repeats, only the rows' order tells the two passes
// apart: the second has a time that equals the one before, and all from one that goes back.
func (s *Series) placeIn(zone *time.Location) {
	var before time.Time
	wentBack := false
	for i, shown := range s.Times {
		first, last := timetext.WhenShown(time.Unix(0, shown).UTC(), zone)
		wentBack = first.Sub(before).Abs() < last.Sub(first) && (wentBack || first.Before(before))
		if s.Times[i] = first.UnixNano(); wentBack || first.Equal(before) {
			s.Times[i] = last.UnixNano()
		}
		before = first
	}
}

func (c Column) pick(rows []int) Column {
	return Column{lists.Pick(c.Values, rows), lists.Pick(c.Lows, rows), lists.Pick(c.Highs, rows), c.Labels}
}

// maxMagnitude keeps squares finite. A larger value is left out, as NULL is.
const maxMagnitude = 1e100

// Usable leaves out the rows that have no value, from the column and from its times. rows are those that
// stay, or nil if all do.
func (c Column) Usable(times []int64) (keptTimes []int64, kept Column, rows []int) {
	isUnusable := func(v float64) bool { return !(math.Abs(v) <= maxMagnitude) }
	if !slices.ContainsFunc(c.Values, isUnusable) && !slices.ContainsFunc(c.Lows, isUnusable) && !slices.ContainsFunc(c.Highs, isUnusable) {
		return times, c, nil // the usual case needs no copy
	}
	rows = make([]int, 0, len(c.Values))
	for row, value := range c.Values {
		if !isUnusable(value) && !isUnusable(lists.At(c.Lows, row)) && !isUnusable(lists.At(c.Highs, row)) {
			rows = append(rows, row)
		}
	}
	return lists.Pick(times, rows), c.pick(rows), rows
}

// MixesDevices reports that over a quarter of the times repeat the one before, as those of several devices do.
func MixesDevices(times []int64) bool {
	repeats := 0
	for i := 1; i < len(times); i++ {
		if times[i] == times[i-1] {
			repeats++
		}
	}
	return repeats > len(times)/4
}
