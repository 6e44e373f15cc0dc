package tsquery

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/sqltext"
)

// period is an expression whose value stays the same throughout a bucket of time.
type period struct {
	sqltext.Range
	// function is time_bucket or date_trunc, and otherwise "".
	function string
	time     sqltext.Range
	// width is the second argument of time_bucket.
	width sqltext.Range
	// span is the size of the bucket. It is zero if that is not known.
	span
	// isField and isDate say that the value is a number, as from extract, or a date.
	isField, isDate bool
}

type span struct {
	length time.Duration
	months int
}

// fields are the units of date_trunc, and the parts of a time that change only with such a unit.
var fields = map[string]span{
	"nanosecond": {length: time.Nanosecond}, "microsecond": {length: time.Microsecond}, "millisecond": {length: time.Millisecond},
	"second": {length: time.Second}, "minute": {length: time.Minute}, "hour": {length: time.Hour}, "day": {length: day}, "week": {length: week},
	"month": {months: 1}, "quarter": {months: 3}, "year": {months: monthsInYear},
	"dow": {length: day}, "isodow": {length: day}, "doy": {length: day}, "isoyear": {length: week},
}

// widthUnits are the short units of time_bucket. A bare number counts seconds.
var widthUnits = map[string]string{
	"ns": "nanosecond", "nsec": "nanosecond", "us": "microsecond", "usec": "microsecond", "ms": "millisecond", "msec": "millisecond",
	"": "second", "s": "second", "sec": "second", "m": "minute", "min": "minute", "h": "hour", "hr": "hour",
	"d": "day", "w": "week", "mon": "month", "y": "year", "yr": "year",
}

func (r *rewriter) periodOf(expression sqltext.Range) (period, bool) {
	p := period{Range: expression.Unbracketed()}
	p.time, p.width = p.Tokens.Range(p.To, p.To), p.Tokens.Range(p.To, p.To)
	name, inside := p.Call()
	arguments := inside.List()
	switch value, typeName := p.Uncast(); {
	case typeName == "date" && (value.IsOperand() || name == "cast"):
		p.time, p.isDate, p.span = value, true, fields["day"]
	case name == "date" && len(arguments) == 1:
		p.time, p.isDate, p.span = inside, true, fields["day"]
	case name == "time_bucket" && len(arguments) == 2:
		width, _ := r.constantOf(arguments[1])
		p.function, p.time, p.width = name, arguments[0], arguments[1]
		if width.isString { // KWDB refuses a number, whose unit would be a guess
			p.span = parseWidth(width.text)
		}
	case name == "date_trunc" && len(arguments) == 2:
		p.function, p.time, p.span = name, arguments[1], r.fieldNamed(arguments[0])
	case name == "date_part" && len(arguments) == 2:
		p.time, p.isField, p.span = arguments[1], true, r.fieldNamed(arguments[0])
	case name == "extract" && inside.Len() > 2 && inside.After(1).Begins("from"):
		p.time, p.isField, p.span = inside.After(2), true, r.fieldNamed(inside.Tokens.Range(inside.From, inside.From+1))
	default:
		return p, false
	}
	if p.isField && p.length <= time.Second && p.months == 0 { // it comes with its fraction
		p.span = span{}
	}
	return p, true
}

func (r *rewriter) fieldNamed(name sqltext.Range) span {
	given, ok := r.constantOf(name)
	if !ok {
		given.text = name.LastName()
	}
	return fields[strings.TrimSuffix(strings.ToLower(given.text), "s")]
}

// sizeOf is zero unless the width is a constant that parseWidth can read.
func (r *rewriter) sizeOf(width sqltext.Range) span {
	given, _ := r.constantOf(width)
	return parseWidth(given.text)
}

// parseWidth reads a width such as 15m or 2 days. It is zero for any other text.
func parseWidth(text string) span {
	rest := strings.TrimLeft(text, "0123456789")
	count, err := strconv.ParseInt(text[:len(text)-len(rest)], 10, 32)
	name := strings.ToLower(strings.TrimSpace(rest))
	if len(name) > len("ms") {
		name = strings.TrimSuffix(name, "s")
	}
	unit := fields[cmp.Or(widthUnits[name], name)]
	if err != nil || unit.length > 0 && count > int64(math.MaxInt64/unit.length) {
		return span{}
	}
	return span{unit.length * time.Duration(count), unit.months * int(count)}
}

// periodsIn finds the periods in a part of a SELECT, outside its subqueries.
func (r *rewriter) periodsIn(part sqltext.Range) (periods []period) {
	t := part.Tokens
	for i := part.From; i < part.To; i++ {
		if t.Symbol(i) == '(' && t.Inside(i).IsQuery() {
			i = t.Next(i) - 1
			continue
		}
		_, end := t.Path(i)
		if t.Symbol(end) == '(' {
			end = t.Next(end)
			if p, ok := r.periodOf(t.Range(i, end)); ok && end <= part.To && t.IsName(i) && t.Symbol(i-1) != '.' {
				periods = append(periods, p)
			}
		}
		if cast := t.Range(i, end+len("::")+1); end > i && t.Symbol(i-1) != '.' && t.Symbol(end) == ':' && cast.To <= part.To {
			if p, ok := r.periodOf(cast); ok {
				periods = append(periods, p)
			}
		}
	}
	return periods
}
