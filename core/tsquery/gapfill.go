package tsquery

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// mendGapfill keeps time_bucket_gapfill's own rows right.
func (r *rewriter) mendGapfill(block *sqltext.Select) error {
	calls := lists.Filter(callsOf(block), func(c call) bool { return c.name == "time_bucket_gapfill" && len(c.arguments.List()) == 2 })
	if len(calls) == 0 {
		return nil
	}
	if sortsByOneOfSeveralFills(block) {
		return Refusal("beside a second interpolate(), KWDB sorts by the wrong one. Order by the bucket, or keep only the interpolate() to sort by")
	}
	if block.Place == sqltext.InFrom {
		if err := r.fenceFilledRows(block); err != nil {
			return err
		}
	}
	instant, width := calls[0].arguments.List()[0], calls[0].arguments.List()[1]
	size := r.sizeOf(width)
	if r.isWallClock(block, instant) {
		return r.fillWallClock(block, calls, size)
	}
	zone := r.calendarFor(block, instant, size)
	isEven := size.length > 0 && (zone.isSteady() || zone.shiftGrain()%size.length == 0)
	if r.zone.isUTC() || isEven {
		return nil
	}
	fillsWrongly := "in the time zone " + r.zone.String() + " a change of the clocks can fall inside a bucket of this width, and KWDB then fills the wrong ones. "
	switch {
	case !size.outlastsShifts():
		return Refusal(fillsWrongly + "Use a constant width that divides " + widthLiteral(span{length: zone.shiftGrain()}))
	case zone.skipsOrRepeatsStart(size):
		return Refusal(fillsWrongly + "Write time_bucket_gapfill(" + instant.String() + "::TIMESTAMP, " + width.String() + "), whose buckets are local times")
	}
	// It steps by a fixed length, so where the clocks change it must step along the wall clock.
	r.fillAlong(block, calls, wallClockOf, instantOf)
	return nil
}

// fillWallClock fills short buckets of a TIMESTAMP as instants of UTC, since KWDB mixes them up around a change of the clocks.
func (r *rewriter) fillWallClock(block *sqltext.Select, calls []call, size span) error {
	if !r.clocksChange || size.outlastsShifts() {
		return nil
	}
	if size.length == 0 || r.zone.nowadays().grain()%size.length != 0 {
		return Refusal(sortsWrongly + "In the place of " + quoted(calls[0].arguments.List()[0]) + ", give time_bucket_gapfill a TIMESTAMPTZ, with a constant width that divides an hour")
	}
	r.fillAlong(block, calls, inUTC, inUTC)
	return nil
}

// fillAlong has the buckets cut from a converted time, and converts each back where it is used as a value.
func (r *rewriter) fillAlong(block *sqltext.Select, calls []call, convert, convertBack func(string) string) {
	arguments := calls[0].arguments.List()
	bucket := func() string {
		return "time_bucket_gapfill(" + convert(r.edits.Text(arguments[0])) + ", " + arguments[1].String() + ")"
	}
	for _, c := range calls {
		if block.GroupBy.Holds(c.Range) {
			r.edits.Replace(c.Range, bucket)
		} else {
			r.edits.Replace(c.Range, func() string { return convertBack(bucket()) })
		}
	}
	for _, key := range block.GroupBy.List() {
		if item := outputMeant(block, key); item != nil && key.Len() == 1 && item.Value.SameAs(calls[0].Range) {
			r.edits.Replace(key, bucket)
		}
	}
}

// fenceFilledRows puts a subquery's rows behind a fence of their own. Even through a LIMIT, an outer condition
// would remove the buckets between which a gap is filled, and the gap with them.
func (r *rewriter) fenceFilledRows(block *sqltext.Select) error {
	outputs, places, ok := outputsByPlace(block)
	if !ok {
		return Refusal("beside time_bucket_gapfill in a subquery, name each column in the place of *")
	}
	r.edits.Replace(block.Range, func() string {
		return "SELECT " + outputs + " FROM (" + r.edits.Text(block.Range) + ") WITH ORDINALITY AS filled (" + strings.Join(places, ", ") + ", place)"
	})
	return nil
}

func sortsByOneOfSeveralFills(block *sqltext.Select) bool {
	isFill := func(function string) bool { return function == "interpolate" }
	fills := lists.Filter(callsOf(block), func(c call) bool { return isFill(c.name) })
	areSeveral := slices.ContainsFunc(fills, func(c call) bool { return !c.SameAs(fills[0].Range) })
	return areSeveral && slices.ContainsFunc(block.OrderBy.List(), func(key sqltext.Range) bool {
		item := outputMeant(block, key.SortKey())
		return key.Calls(isFill) || item != nil && item.Calls(isFill)
	})
}
