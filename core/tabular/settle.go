package tabular

import (
	"kwdb-mcp-server/core/internal/lists"
)

// choice is how a column's ambiguous values are read.
type choice struct {
	// taken is a decimal mark, or the first letter of a date order. It is 0 until one is chosen.
	taken byte
	// shown are the ways that its unambiguous values show.
	shown []byte
}

func (c *choice) show(way byte) { c.shown = lists.AppendNew(c.shown, way) }

func (c *choice) shownOr(elsewhere []byte) []byte {
	if c.shown == nil {
		return elsewhere
	}
	return c.shown
}

// Settle decides the ambiguous numbers, dates and hours by all that the converters have read: each by its own file if that
// tells, and a date otherwise by the other files. If it reports true, some are now read otherwise, and all must be read again.
func Settle(files ...*Converter) (changed bool) {
	orders := map[string][]byte{}
	for _, c := range files {
		for _, f := range c.fields {
			orders[f.column.Name] = lists.AppendNew(orders[f.column.Name], f.order.shown...)
		}
	}
	for _, c := range files {
		changed = c.settle(orders) || changed
	}
	if changed {
		for _, c := range files {
			for _, f := range c.fields {
				f.remarks = [remarkCount]occurrence{}
			}
		}
	}
	return changed
}

func (c *Converter) settle(ordersOfAllFiles map[string][]byte) (changed bool) {
	var marksOfFile []byte
	for _, f := range c.fields {
		marksOfFile = lists.AppendNew(marksOfFile, f.mark.shown...)
	}
	for _, f := range c.fields {
		if orders := f.order.shownOr(ordersOfAllFiles[f.column.Name]); c.conventions.DateOrder == "" && len(orders) == 1 {
			changed = changed || f.neededOrder
			f.order.taken = orders[0]
		}
		switch marks := f.mark.shownOr(marksOfFile); {
		case c.conventions.DecimalMark != 0:
		case marks != nil:
			changed = f.settleMark(marks) || changed
		default:
			changed = f.doubtComma() || changed
		}
		changed = f.clock.settle() || changed
	}
	return changed
}
