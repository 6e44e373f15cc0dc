package tsquery

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// mendWallClockOrder sorts wall times as instants of UTC, in the SELECT's own ORDER BY and in that of its UNION.
func (r *rewriter) mendWallClockOrder(block *sqltext.Select) error {
	if !r.clocksChange {
		return nil
	}
	switch keys := r.wallClockSortKeys(block, block.OrderBy); {
	case len(keys) > 0 && len(r.wallClockSortKeys(block, block.DistinctOn)) > 0:
		return Refusal(sortsWrongly + "In the place of DISTINCT ON, keep the rows whose row_number() OVER (PARTITION BY … ORDER BY …) is 1")
	case len(keys) > 0 && block.Distinct:
		if err := r.sortOutsideDistinct(block); err != nil {
			return err
		}
	default:
		for _, key := range keys {
			r.edits.Replace(key.written, func() string { return inUTC(key.text()) })
		}
	}
	for _, key := range block.OuterOrderBy.List() {
		switch o, isUnique := r.outputSortedBy(block, key.SortKey()); {
		case o.kind != wallClockKind:
		case !isUnique:
			return errUnnamedSortKey
		default:
			r.edits.Set(key.SortKey(), inUTC(sqltext.QuoteName(o.name)))
		}
	}
	return nil
}

const (
	sortsWrongly      = "around a change of the clocks, KWDB sorts a TIMESTAMP with no zone wrongly. "
	errUnnamedSortKey = Refusal(sortsWrongly + "So that this can be mended, list the columns in the place of *, give each a name of its own, and order by those")
)

// outlastsShifts reports a step of two hours or more. Wall times that lie so far apart keep their order.
func (s span) outlastsShifts() bool { return s.length >= 2*time.Hour || s.months > 0 }

// wallClockKey is a key to sort by, and the expression that it stands for.
type wallClockKey struct {
	written sqltext.Range
	text    func() string
}

func (r *rewriter) wallClockSortKeys(block *sqltext.Select, order sqltext.Range) (keys []wallClockKey) {
	if !r.clocksChange {
		return nil
	}
	for _, written := range order.List() {
		written = written.SortKey()
		value := written
		if item := outputMeant(block, written); item != nil {
			value = item.Value
		} else if o, _ := r.outputSortedBy(block, written); o.kind == wallClockKind { // a column of a star
			keys = append(keys, wallClockKey{written, func() string { return sqltext.QuoteName(o.name) }})
			continue
		}
		if p, _ := r.periodOf(value); r.isWallClock(block, value) && !p.outlastsShifts() {
			keys = append(keys, wallClockKey{written, r.edits.SoFar(value)})
		}
	}
	return keys
}

// outputSortedBy is the column that a key means by its name or its position, and whether it alone has that name.
func (r *rewriter) outputSortedBy(block *sqltext.Select, key sqltext.Range) (meant output, isUnique bool) {
	outputs := r.outputsOfSelect(block)
	if position, err := strconv.Atoi(key.String()); err == nil {
		meant = lists.At(outputs, position-1)
	} else if key.Len() == 1 {
		meant, _ = lists.Find(outputs, func(o output) bool { return o.name == key.LastName() })
	}
	return meant, meant.name != "" && lists.Count(outputs, func(o output) bool { return o.name == meant.name }) == 1
}

// sortOutsideDistinct moves the ORDER BY to a SELECT of its own, as under DISTINCT a key must be an output.
func (r *rewriter) sortOutsideDistinct(block *sqltext.Select) error {
	outputs, places, ok := outputsByPlace(block)
	var keys []string
	for _, written := range block.OrderBy.List() {
		item := outputMeant(block, written.SortKey())
		if !ok || item == nil {
			return errUnnamedSortKey
		}
		key := "unsorted." + places[slices.Index(block.Items, *item)]
		if r.isWallClock(block, item.Value) {
			key = inUTC(key)
		}
		keys = append(keys, key+prefixed(" ", written.After(written.SortKey().Len()).String(), ""))
	}
	rows := block.Tokens.Range(block.Range.From, block.OrderBy.From-2)
	r.edits.Replace(block.Tokens.Range(rows.From, block.OrderBy.To), func() string {
		return "SELECT " + outputs + " FROM (" + r.edits.Text(rows) + ") AS unsorted (" + strings.Join(places, ", ") + ") ORDER BY " + strings.Join(keys, ", ")
	})
	return nil
}

// mendInnerOrder takes what the brackets of a window or an aggregate hold.
func (r *rewriter) mendInnerOrder(block *sqltext.Select, inside sqltext.Range) error {
	_, order := inside.Cut("order")
	if !r.clocksChange || inside.IsQuery() || !order.Begins("by") {
		return nil
	}
	keys, frame := order.After(1).Cut("rows", "range", "groups")
	for _, key := range keys.List() {
		if key = key.SortKey(); !r.isWallClock(block, key) {
			continue
		}
		if order.Has("range") && len(frame.Literals()) > 0 {
			return Refusal("around a change of the clocks, KWDB measures a RANGE of " + quoted(key) + " wrongly, as that has no time zone. Order the window by a TIMESTAMPTZ")
		}
		r.makeComparable(block, key)
	}
	return nil
}
