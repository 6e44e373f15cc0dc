package tsquery

import (
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// KWDB finds the instant of a TIMESTAMP with no zone by the offset that holds when UTC shows that time, which is the
// wrong one for some hours around a change of the clocks. It also compares two such values by their instants in the
// connection's zone, so that on a day of spring in Berlin, 00:15 equals 01:15 and comes after 01:10.

// mendWallClock converts such a value by the right offset, and picks among several as instants of UTC, which has no changes.
func (r *rewriter) mendWallClock(block *sqltext.Select, expression sqltext.Range) error {
	if r.clocksChange {
		r.mendSkippedConstant(expression)
		r.mendChoice(block, expression)
	}
	return r.mendConversion(block, expression)
}

// wallClockOf is a time as the connection's clocks show it, to the nanosecond.
func wallClockOf(value string) string { return "(" + value + ")::TIMESTAMP(9)" }

// inUTC turns a wall time into the instant at which UTC shows it, and that instant back into the wall time.
func inUTC(value string) string { return "timezone('UTC', " + value + ")" }

// instantIn is the moment at which a zone's clocks show a wall time: the later one, if they skip it or show it twice.
// It takes the offset of the next day for a first guess, and then the offset that holds at the guess.
func instantIn(zone, wall string) string {
	guess := "(" + inUTC("timezone("+zone+", ("+wall+") + INTERVAL '24h')") + " - INTERVAL '24h')"
	return inUTC(inUTC("timezone("+zone+", "+guess+")") + " + ((" + wall + ") - " + guess + ")")
}

// maxNestedConversions bounds the text, as each conversion names its value three times.
const maxNestedConversions = 3

// mendConversion takes a wall time AT TIME ZONE, or cast to TIMESTAMPTZ.
func (r *rewriter) mendConversion(block *sqltext.Select, expression sqltext.Range) error {
	value, zone, isZoned := atTimeZone(expression)
	name := func() string { return r.edits.Text(zone) }
	isSteady := isZoned && strings.EqualFold(zone.String(), "'UTC'")
	if operation, operands := expression.Operation(); operation == sqltext.Casting && r.kindOf(block, expression) == instantKind {
		value, name, isSteady = operands[0], r.zoneLiteral, !r.clocksChange
	}
	if isSteady || value.Empty() || !r.isWallClock(block, value) {
		return nil
	}
	if lists.Count(r.conversions, expression.Holds) >= maxNestedConversions {
		return Refusal(quoted(expression) + " changes between time zones too often. Do a part of that in a subquery")
	}
	r.conversions = append(r.conversions, expression)
	r.edits.Replace(expression, func() string { return instantIn(name(), r.edits.Text(value)) })
	return nil
}

func (r *rewriter) zoneLiteral() string { return sqltext.QuoteString(r.zone.String()) }

// mendSkippedConstant keeps a TIMESTAMP '…' that the connection's clocks skip, which KWDB reads as an hour later or sooner.
func (r *rewriter) mendSkippedConstant(expression sqltext.Range) {
	value, typeName := expression.Uncast()
	if expression.Len() == 2 && expression.Begins("timestamp") {
		value, typeName = expression.After(1), "timestamp"
	}
	if typeName == "timestamp" && r.isSkipped(value) {
		r.edits.Set(expression, inUTC(constantInUTC(value)))
	}
}

func constantInUTC(constant sqltext.Range) string {
	return "(" + constant.String() + "::STRING || '+00')::TIMESTAMPTZ(9)"
}

// isSkipped reports a constant with a wall time that the connection's clocks never show.
func (r *rewriter) isSkipped(expression sqltext.Range) bool {
	given, _ := r.constantOf(expression)
	text := strings.Replace(given.text, "T", " ", 1)
	return slices.ContainsFunc([]string{time.DateTime, "2006-01-02 15:04"}, func(layout string) bool {
		wall, err := time.Parse(layout, text)
		return err == nil && r.zone.skips(wall)
	})
}

// comparable is a value of any type that can stand beside a wall time, as an instant of UTC.
func (r *rewriter) comparable(block *sqltext.Select, value sqltext.Range) string {
	switch {
	case r.isWallClock(block, value):
		return inUTC(r.edits.Text(value))
	case r.isSkipped(value):
		return constantInUTC(value)
	}
	return inUTC(wallClockOf(r.edits.Text(value)))
}

func (r *rewriter) makeComparable(block *sqltext.Select, value sqltext.Range) {
	r.edits.Replace(value, func() string { return r.comparable(block, value) })
}

// mendChoice takes the functions that pick a value by comparing it with others.
func (r *rewriter) mendChoice(block *sqltext.Select, expression sqltext.Range) {
	name, inside := expression.WithoutWindow().Call()
	if !slices.Contains([]string{"min", "max", "greatest", "least", "nullif"}, name) || !r.isWallClock(block, expression) {
		return
	}
	for _, argument := range inside.Without("distinct").List() {
		r.makeComparable(block, argument)
	}
	r.edits.Replace(expression, func() string { return inUTC(r.edits.Text(expression)) })
}

// mendWallClockComparisons compares wall times with each other in UTC, and with an instant in the connection's zone.
func (r *rewriter) mendWallClockComparisons(block *sqltext.Select, compared []sqltext.Range) {
	isWallClock := func(value sqltext.Range) bool { return r.isWallClock(block, value) }
	if !r.clocksChange || !slices.ContainsFunc(compared, isWallClock) {
		return
	}
	convert := func(value string) string { return inUTC(wallClockOf(value)) }
	hasInstant := r.commonKind(block, compared) == instantKind
	if hasInstant {
		convert = func(value string) string { return instantIn(r.zoneLiteral(), value) }
		compared = lists.Filter(compared, isWallClock)
	}
	for _, value := range compared {
		isList := slices.Contains([]string{"in", "any", "some", "all"}, value.Tokens.Keyword(value.From-1))
		r.edits.Replace(value, func() string {
			switch text := r.edits.Text(value); {
			case isList && value.Unbracketed().IsQuery():
				return "(SELECT " + convert("member") + " FROM " + text + " AS list (member))"
			case isList:
				return "(SELECT " + convert("member") + " FROM unnest" + text + " AS list (member))"
			case hasInstant:
				return convert(text)
			}
			return r.comparable(block, value)
		})
	}
}
