package advice

import (
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/sqltext"
)

// manyRows is the estimate from which a scan on PostgreSQL is worth a finding.
const manyRows = 10000

// timeBounded reports whether the scan itself skips rows by their time.
func (r *review) timeBounded(s scan) bool {
	switch {
	case s.timeSeries:
		return s.get("spans:fromTime") != "" || s.get("spans:toTime") != ""
	case r.dialect == sqltext.KWDB:
		return !s.readsAll()
	}
	return r.parse(s.get("Index Cond") + " " + s.get("Recheck Cond")).mentions(s.table.timeColumn())
}

func (r *review) timeBounds() {
	for _, s := range r.scans {
		column := "the time column"
		if s.table != nil {
			column = sqltext.QuoteName(s.table.timeColumn())
		}
		if !r.readsAllTime(s) || r.found("lost-time-bound", s.label) || r.found("time-function", s.label) || r.found("distinct-on-latest", s.label) {
			continue
		}
		r.add(Finding{Rule: "no-time-bound", Table: s.label,
			Evidence: "No range of time narrows this step, so its cost grows with the table's history: " + s.String(),
			Fix: "If the question is about a period, compare " + column + " with constants, as in >= start AND < end, " +
				"outside any OR. That changes the rows, so it is not in a rewrite."})
	}
}

func (r *review) readsAllTime(s scan) bool {
	if s.timeSeries {
		return !r.timeBounded(s) && s.get("access mode") != "onlyTag" && !s.stopsEarly() && !s.readsSummaries()
	}
	if s.table == nil || s.table.timeColumn() == "" || s.rows < manyRows {
		return false
	}
	filtered := slices.ContainsFunc(s.filters, func(f phrase) bool { return f.mentions(s.table.timeColumn()) })
	return !filtered && !r.timeBounded(s) && !s.stopsEarly()
}

// stopsEarly reports a limit that is reached without sorting or grouping every row.
func (s scan) stopsEarly() bool {
	for _, above := range s.pipeline()[1:] {
		switch above.name {
		case "limit", "Limit":
			return above.name == "Limit" || above.get("count") != ""
		case "render", "synchronizer", "Gather", "Result":
		default:
			return false
		}
	}
	return false
}

// readsSummaries reports aggregates that KWDB answers from what it keeps about each block or device.
func (s scan) readsSummaries() bool {
	for _, above := range s.pipeline()[1:] {
		if above.name != "group" {
			continue
		}
		if above == s.parent && s.get("use statistic") == "true" {
			return true
		}
		latest := false
		for _, d := range above.details {
			if name, _, called := strings.Cut(d.value, "("); called && strings.HasPrefix(d.field, "aggregate") && name != "any_not_null" {
				if latest = strings.HasPrefix(name, "last"); !latest {
					return false
				}
			}
		}
		return latest && !strings.Contains(s.parent.String(), "time_bucket")
	}
	return false
}

func (r *review) timeFunctions() {
	for _, b := range r.selects {
		for _, condition := range b.conditions {
			left, operator, right := condition.comparison()
			if operator == "" {
				continue
			}
			r.timeFunction(b, condition, left, operator, right)
			r.timeFunction(b, condition, right, mirrored[operator], left)
		}
	}
}

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (r *review) timeFunction(b *selectBlock, condition, wrapped phrase, operator string, value phrase) {
	if wrapped.path() != nil || slices.ContainsFunc(value.names(), func(name phrase) bool { return b.owner(name) != nil }) {
		return
	}
	for _, column := range wrapped.names() {
		table := b.owner(column)
		if table == nil || column.name() != table.timeColumn() ||
			!slices.ContainsFunc(r.scans, func(s scan) bool { return s.table == table && !r.timeBounded(s) }) {
			continue
		}
		fix := "Leave " + column.String() + " bare on one side, and compare it with constants: >= start AND < end. " +
			"Where no range says the same, add one beside this condition."
		if bounds := timeRange(column, periodOf(wrapped, column), operator, value); bounds != "" {
			fix = "Write " + bounds + ", which keeps the rows."
			r.edits = append(r.edits, edit{condition, bounds})
		}
		r.add(Finding{Rule: "time-function", Table: table.sqlName(), Fix: fix,
			Evidence: "The time column is inside an expression, so the scan has no range of time and tests every row: " + condition.String()})
		return
	}
}

// period is what an expression rounds a timestamp down to. An hour is not one: where clocks go back,
// a literal without a zone names two of them.
type period struct {
	years, months, days int
	numbered            bool // the expression gives the year's number, not its first moment
}

var periods = map[string]period{"day": {days: 1}, "month": {months: 1}, "year": {years: 1}}

// periodOf is zero unless the expression does nothing but round the column.
func periodOf(expression, column phrase) period {
	isColumn := func(p phrase) bool { return p.bare() == column }
	if value, typeName := expression.uncast(); typeName == "date" && isColumn(value) {
		return periods["day"]
	}
	name, inside := expression.call()
	t, arguments := inside.t, inside.list()
	switch {
	case name == "date" && isColumn(inside),
		name == "cast" && t.Words(inside.to-2, "as", "date") && isColumn(inside.part(inside.from, inside.to-2)):
		return periods["day"]
	case name == "date_trunc" && len(arguments) == 2 && isColumn(arguments[1]):
		unit, _ := arguments[0].text()
		return periods[strings.ToLower(unit)]
	case name == "extract" && t.Words(inside.from, "year", "from") && isColumn(inside.after(2)):
		return period{years: 1, numbered: true}
	}
	return period{}
}

// bounds gives the literals for the start of the period that value names and of the next, or "".
func (p period) bounds(value phrase) (start, end string) {
	if inner, typeName := value.uncast(); typeName == "date" {
		value = inner
	} else if value.t.Word(value.from) == "date" {
		value = value.after(1)
	}
	text, ok := value.text()
	if p.numbered {
		text, ok = value.String()+"-01-01", true
	}
	day, err := time.Parse(time.DateOnly, strings.TrimSuffix(text, " 00:00:00"))
	// KWDB's time-series timestamps end in 2970, and those in nanoseconds in 2262.
	if !ok || err != nil || day.Year() < 1971 || day.Year() > 2260 || p.days == 0 && day.Day() != 1 || p.years > 0 && day.YearDay() != 1 {
		return "", ""
	}
	return sqltext.QuoteString(day.Format(time.DateOnly)), sqltext.QuoteString(day.AddDate(p.years, p.months, p.days).Format(time.DateOnly))
}

// timeRange says of the bare column what the comparison says of its period, or is "".
func timeRange(column phrase, p period, operator string, value phrase) string {
	first, last := value, value
	if operator == "between" {
		and := value.t.Find(value.from, value.to, "and")
		first, last = value.part(value.from, and), value.part(and+1, value.to)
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
