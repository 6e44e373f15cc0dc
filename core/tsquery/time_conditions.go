package tsquery

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
)

// The engine counts time in 64 bits, and a bound outside these years can overflow that.
const firstYear, lastYear = 1700, 2260

// bound is a time that the time column is compared with.
type bound struct {
	time.Time
	// isPlain says that it is written as the engine reads it rightly: a string or parameter, as a TIMESTAMPTZ.
	isPlain bool
}

func (s *scan) boundOf(expression sqltext.Range) (bound, bool) {
	text, isComputed := s.computed[expression]
	typeName := ""
	if !isComputed {
		var value sqltext.Range
		if value, typeName = expression.Uncast(); typeName == "" && value.Len() == 2 {
			value, typeName = value.After(1), value.Tokens.Word(value.From) // TIMESTAMPTZ '…'
		} else if roundsTime(expression) {
			return bound{}, false
		}
		given, ok := s.constantOf(value)
		if text = given.text; !ok || !given.isString || !slices.Contains([]string{"", "timestamptz", "timestamp", "date"}, typeName) {
			return bound{}, false
		}
	}
	at, ok := timetext.ParseISO(text, s.zone.Location)
	if len(text) == len(time.DateOnly) && ok {
		day, _ := timetext.ParseISO(text, time.UTC)
		if start := s.zone.startOfDay(day); typeName == "date" || isComputed {
			at = start
		}
	}
	// These casts would drop a part of the text.
	dropsPart := typeName == "date" && len(text) > len(time.DateOnly) || typeName == "timestamp" && strings.ContainsAny(text[min(len(text), len(time.DateOnly)):], "Z+-")
	isPlain := !isComputed && (typeName == "" || typeName == "timestamptz") && at.Equal(at.Truncate(s.tick()))
	return bound{at, isPlain}, ok && !dropsPart && at.Year() >= firstYear && at.Year() <= lastYear
}

// roundsTime reports a cast to a precision that can drop digits.
func roundsTime(cast sqltext.Range) bool {
	return slices.ContainsFunc(cast.Literals(), func(literal sqltext.Range) bool {
		return cast.Tokens.Kind(literal.From) == sqltext.Number && literal.String() != "9"
	})
}

// tick is the finest step of the table's time column.
func (s *scan) tick() time.Duration { return time.Duration(math.Pow10(9 - s.table.TimePrecision())) }

func (s *scan) timeCondition(column schema.Column, operator string, right sqltext.Range) (condition, bool) {
	asWritten := sqltext.QuoteName(column.Name) + " " + strings.ToUpper(operator) + " " + right.String()
	if slices.Contains([]string{"<", "<=", ">", ">="}, operator) && isClock(right) && s.computed[right] == "" {
		return condition{column: column, sql: asWritten, usesClock: true, onlyNarrows: true}, true
	}
	var bounds []time.Time
	isPlain := true
	for _, operand := range operandsOf(operator, right) {
		b, ok := s.boundOf(operand)
		if !ok {
			return condition{}, false
		}
		bounds, isPlain = append(bounds, b.Time), isPlain && b.isPlain
	}
	if len(bounds) == 0 {
		return condition{}, false
	}
	if operator == "in" {
		c := s.spanCondition(slices.MinFunc(bounds, time.Time.Compare).Truncate(s.tick()), slices.MaxFunc(bounds, time.Time.Compare).Truncate(s.tick()))
		// In a list, the engine cuts each time to the millisecond.
		if c.onlyNarrows = !isPlain || slices.ContainsFunc(bounds, isFinerThanMillisecond); !c.onlyNarrows {
			c.sql, c.listsTimes = c.sql+" AND "+asWritten, true // by the list alone it would go through all of history
		}
		return c, true
	}
	first, last := bounds[0], bounds[len(bounds)-1]
	c, ok := s.rangeCondition(operator, first, last.Add(time.Nanosecond))
	if isPlain {
		c.sql, c.isReworded = asWritten, false
	}
	c.onlyNarrows = !isPlain && right.HasPlaceholder()
	return c, ok
}

func isFinerThanMillisecond(at time.Time) bool { return !at.Equal(at.Truncate(time.Millisecond)) }

// rangeCondition compares the time column with something that lasts from start until just before end.
func (s *scan) rangeCondition(operator string, start, end time.Time) (condition, bool) {
	var from, before time.Time
	switch operator {
	case "=", "between":
		from, before = start, end
	case ">=":
		from = start
	case ">":
		from = end
	case "<":
		before = start
	case "<=":
		before = end
	default:
		return condition{}, false
	}
	// KWDB rounds a bound that is finer than the column, and not always the right way.
	if !from.IsZero() {
		from = from.Add(s.tick() - time.Nanosecond).Truncate(s.tick())
	}
	if !before.IsZero() {
		before = before.Add(-time.Nanosecond).Truncate(s.tick())
	}
	return s.spanCondition(from, before), true
}

// spanCondition keeps the times from one to another, both included. A zero end is open.
func (s *scan) spanCondition(from, to time.Time) condition {
	column, _ := s.table.Column(s.table.TimeColumn())
	var tests []string
	if !from.IsZero() {
		tests = append(tests, sqltext.QuoteName(column.Name)+" >= "+timetext.Literal(from))
	}
	if !to.IsZero() {
		tests = append(tests, sqltext.QuoteName(column.Name)+" < "+timetext.Literal(to.Add(s.tick())))
	}
	return condition{column: column, sql: strings.Join(tests, " AND "), isReworded: true, from: from, to: to}
}

// widenInstant never lets the engine see that the time is one instant, or none. Given one instant of one device, and
// any order to keep, the planner of KWDB 3.2 spins until the node is restarted.
func (s *scan) widenInstant() {
	onTime := lists.Filter(s.proved, s.isOnTime)
	from, to := spanOf(onTime)
	isInstant := !from.IsZero() && !to.IsZero() && to.Sub(from) < time.Millisecond
	mayBeInstant := len(onTime) > 1 && slices.ContainsFunc(onTime, func(c condition) bool { return c.listsTimes })
	if !isInstant && !mayBeInstant {
		return
	}
	if isInstant {
		to = from.Add(time.Millisecond)
	}
	s.narrowTo(onTime[0].written, from, to)
}

// distrustEnds has the bounds on time tested again where KWDB 2.2 misses them. It skips a partition if the range
// begins in its last second, which is that of a day in UTC. Under diff() it can give a reading from beyond the end.
func (s *scan) distrustEnds() {
	onTime := lists.Filter(s.proved, s.isOnTime)
	from, to := spanOf(onTime)
	if s.db.Release.Has(release.ExactRanges) || from.IsZero() && to.IsZero() {
		return
	}
	if from.Sub(from.Truncate(day)) >= day-time.Second {
		s.narrowTo(onTime[0].written, from.Add(-time.Second), to)
	} else if s.mentions("diff") {
		s.narrowTo(onTime[0].written, from, to)
	}
}

// narrowTo gives the engine just one range of time. The caller's own conditions on time are tested behind the fence.
func (s *scan) narrowTo(written sqltext.Range, from, to time.Time) {
	s.giveUp(s.isOnTime)
	span := s.spanCondition(from, to)
	span.written, span.onlyNarrows = written, true
	s.proved = append(s.proved, span)
}

// periodCondition turns a comparison of the time's day, month or year into a range of the time itself.
func (s *scan) periodCondition(left sqltext.Range, operator string, right sqltext.Range) (condition, bool) {
	p, ok := s.periodOf(left)
	operands := operandsOf(operator, right)
	if !ok || !s.namesTime(p.time) || len(operands) == 0 || operator == "in" {
		return condition{}, false
	}
	first, startsOne := s.firstDayOf(p, operands[0])
	last, endsOne := s.firstDayOf(p, operands[len(operands)-1])
	next := last.AddDate(0, p.months, int(p.length/day))
	c, ok := s.rangeCondition(operator, s.zone.startOfDay(first), s.zone.startOfDay(next))
	c.onlyNarrows = right.HasPlaceholder()
	return c, ok && startsOne && endsOne
}

// firstDayOf is the date on which the period that a value names begins, as a time in UTC.
func (s *scan) firstDayOf(p period, value sqltext.Range) (time.Time, bool) {
	if p.isField {
		given, _ := s.constantOf(value)
		year, err := strconv.Atoi(given.text)
		return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), err == nil && p.months == monthsInYear && year >= firstYear && year < lastYear
	}
	b, ok := s.boundOf(value)
	local := b.In(s.zone.Location)
	date := time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC)
	ok = ok && b.Equal(s.zone.startOfDay(date))
	if given, isText := s.constantOf(value); isText && p.isDate { // it is read as a date, whatever else it holds
		date, ok = timetext.ParseISO(given.text, time.UTC)
		ok = ok && len(given.text) == len(time.DateOnly) && date.Year() >= firstYear && date.Year() < lastYear
	}
	isFirstDay := p.length == day || p.length == week && date.Weekday() == time.Monday ||
		p.months > 0 && date.Day() == 1 && ((date.Year()-1)*monthsInYear+int(date.Month()-1))%p.months == 0
	return date, ok && isFirstDay
}

// isClock recognises now(), and now() with one literal span added or taken away.
func isClock(expression sqltext.Range) bool {
	t := expression.Tokens
	expression = expression.Unbracketed()
	if expression.Len() < 3 || !expression.Begins("now") || t.Symbol(expression.From+1) != '(' || t.Symbol(expression.From+2) != ')' {
		return false
	}
	sign, span := t.Symbol(expression.From+3), expression.After(4)
	isInterval := span.Begins("interval") && t.Kind(span.From+1) == sqltext.String
	isDuration := t.Kind(span.From) == sqltext.Number && t.Kind(span.From+1) == sqltext.Word
	return expression.Len() == 3 || (sign == '-' || sign == '+') && span.Len() == 2 && (isInterval || isDuration)
}
