package tsquery

import (
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// mendShift adds hours and minutes to an instant in UTC. In the hour that autumn repeats, KWDB's own + and -
// lose track of which of the two they are in.
func (r *rewriter) mendShift(block *sqltext.Select, sum sqltext.Range) {
	operation, terms := sum.Operation()
	if operation != sqltext.Adding || r.kindOf(block, terms[0]) != instantKind {
		return
	}
	zone := r.calendarFor(block, terms[0], span{length: week})
	if name, _ := terms[0].Call(); name == "now" || terms[0].Begins("current_timestamp") {
		zone = r.zone.nowadays()
	}
	for _, by := range terms[1:] {
		if zone.isSteady() || !isFixedSpan(by) {
			continue
		}
		instant, shift := sum.Tokens.Range(sum.From, by.From-1), sum.Tokens.Range(by.From-1, by.To)
		if r.kindOf(block, instant) == instantKind {
			r.edits.Replace(sum.Tokens.Range(sum.From, by.To), func() string { return shiftedInUTC(r.edits.Text(instant), shift.String()) })
		}
	}
}

func shiftedInUTC(instant, shift string) string {
	return inUTC(inUTC(instant) + " " + shift)
}

// isFixedSpan recognises the two tokens of INTERVAL '90 minutes' or 2h. A day is not fixed: it can have 23 hours.
func isFixedSpan(by sqltext.Range) bool {
	t, text := by.Tokens, by.String()
	if by.Begins("interval") {
		text, _ = by.After(1).PlainString()
	} else if t.Kind(by.From) != sqltext.Number {
		return false
	}
	unit := parseWidth("1" + strings.TrimLeft(text, "0123456789")).length
	return by.Len() == 2 && parseWidth(text).length > 0 && unit < day
}
