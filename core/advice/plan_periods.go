package advice

import (
	"strings"
	"time"

	"kwdb-mcp-server/core/sqltext"
)

// period is what an expression rounds a timestamp down to. An hour is not one: where clocks go back,
// a literal without a zone names two of them.
type period struct {
	years, months, days int
	isYearNumber        bool // the expression gives the year's number, not its first moment
}

var periods = map[string]period{"day": {days: 1}, "month": {months: 1}, "year": {years: 1}}

// periodOf is zero unless the expression does nothing but round the column.
func periodOf(expression, column sqltext.Range) period {
	isColumn := func(p sqltext.Range) bool { return p.Unbracketed() == column }
	if value, typeName := expression.Uncast(); typeName == "date" && isColumn(value) {
		return periods["day"]
	}
	name, inside := expression.Call()
	arguments := inside.List()
	switch {
	case name == "date" && isColumn(inside):
		return periods["day"]
	case name == "date_trunc" && len(arguments) == 2 && isColumn(arguments[1]):
		unit, _ := unescapedString(arguments[0])
		return periods[strings.ToLower(unit)]
	case name == "extract" && inside.Begins("year", "from") && isColumn(inside.After(2)):
		return period{years: 1, isYearNumber: true}
	}
	return period{}
}

// bounds gives the literals for the start of the period that value names and of the next, or "".
func (p period) bounds(value sqltext.Range) (start, end string) {
	if inner, typeName := value.Uncast(); typeName == "date" {
		value = inner
	} else if value.Tokens.Word(value.From) == "date" {
		value = value.After(1)
	}
	text, ok := unescapedString(value)
	if p.isYearNumber {
		text, ok = value.String()+"-01-01", true
	}
	day, err := time.Parse(time.DateOnly, strings.TrimSuffix(text, " 00:00:00"))
	// A time-series column in nanoseconds holds 1970 to 2262, and both bounds must fit it.
	const firstYear, lastYear = 1971, 2260
	if !ok || err != nil || day.Year() < firstYear || day.Year() > lastYear || !p.beginsOn(day) {
		return "", ""
	}
	return sqltext.QuoteString(day.Format(time.DateOnly)), sqltext.QuoteString(day.AddDate(p.years, p.months, p.days).Format(time.DateOnly))
}

func (p period) beginsOn(day time.Time) bool {
	switch {
	case p.years > 0:
		return day.YearDay() == 1
	case p.days == 0:
		return day.Day() == 1
	}
	return true
}

// timeRange rewrites a comparison of the column's period as a range on the bare column, or is "".
func timeRange(column sqltext.Range, p period, operator string, value sqltext.Range) string {
	first, last := value, value
	if operator == "between" {
		first, last = value.Cut("and")
	}
	start, _ := p.bounds(first)
	_, end := p.bounds(last)
	if p == (period{}) || start == "" || end == "" {
		return ""
	}
	from, before := column.String()+" >= ", column.String()+" < "
	switch operator {
	case "=", "between":
		return from + start + " AND " + before + end
	case ">=":
		return from + start
	case ">":
		return from + end
	case "<":
		return before + start
	case "<=":
		return before + end
	}
	return ""
}
