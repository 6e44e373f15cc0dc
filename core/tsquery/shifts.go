package tsquery

import (
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// mendShifts adds hours and minutes to a reading's time in UTC. In the hour that autumn repeats, KWDB's own + and -
// lose track of which of the two they are in.
func (r *rewriter) mendShifts(block *sqltext.Select) {
	t := block.Tokens
	for _, part := range expressions(block) {
		for _, name := range part.Names() {
			sign, by := t.Symbol(name.To), t.Range(name.To+1, name.To+3)
			if sign != '+' && sign != '-' || by.To > part.To || isArithmetic(t, name.From-1) || !isFixedSpan(by) {
				continue
			}
			if r.resolve(block, name).isReadingTime && !r.calendarFor(block, name, span{length: week}).isSteady() {
				r.edits.Replace(t.Range(name.From, by.To), func() string { return shiftedInUTC(r.edits.Text(name), string(sign)+" "+by.String()) })
			}
		}
	}
}

func isArithmetic(t *sqltext.Tokens, i int) bool {
	return strings.IndexByte("+-*/%^:", t.Symbol(i)) >= 0
}

func shiftedInUTC(instant, shift string) string {
	return inUTC(inUTC(instant) + " " + shift)
}

// isFixedSpan recognises the two tokens of INTERVAL '90 minutes' or 2h, if nothing after them belongs to the span.
// A day is not fixed: it can have 23 hours.
func isFixedSpan(by sqltext.Range) bool {
	t, text := by.Tokens, by.String()
	if by.Begins("interval") {
		text, _ = by.After(1).PlainString()
	} else if t.Kind(by.From) != sqltext.Number {
		return false
	}
	continues := strings.IndexByte("*/%^:", t.Symbol(by.To)) >= 0 || fields[t.Word(by.To)] != span{}
	unit := parseWidth("1" + strings.TrimLeft(text, "0123456789")).length
	return !continues && parseWidth(text).length > 0 && unit < day
}
