package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// manyRows is the estimate from which a scan on PostgreSQL is worth a finding.
const manyRows = 10000

// isTimeBounded reports whether the scan itself skips rows by their time.
func (r *review) isTimeBounded(s scan) bool {
	switch {
	case s.timeSeries:
		return s.field("spans:fromTime") != "" || s.field("spans:toTime") != ""
	case r.dialect == sqltext.KWDB:
		return !s.readsAll()
	}
	return mentions(r.parse(s.field("Index Cond")+" "+s.field("Recheck Cond")), s.table.timeColumn())
}

func (r *review) checkTimeBounds() {
	for _, s := range r.scans {
		column := "the time column"
		if s.table != nil {
			column = sqltext.QuoteName(s.table.timeColumn())
		}
		if !r.readsAllTime(s) || r.hasFinding("time-function", s.label) || r.hasFinding("distinct-on-latest", s.label) {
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
		return !r.isTimeBounded(s) && s.field("access mode") != "onlyTag" && !s.stopsEarly() && !s.readsSummaries()
	}
	if s.table == nil || s.table.timeColumn() == "" || s.rows < manyRows {
		return false
	}
	filtered := slices.ContainsFunc(s.filters, func(f sqltext.Range) bool { return mentions(f, s.table.timeColumn()) })
	return !filtered && !r.isTimeBounded(s) && !s.stopsEarly()
}

// stopsEarly reports a limit that is reached without sorting or grouping every row.
func (s scan) stopsEarly() bool {
	for _, above := range s.pipeline()[1:] {
		switch above.name {
		case "limit", "Limit":
			return above.name == "Limit" || above.field("count") != ""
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
		if above == s.parent && s.field("use statistic") == "true" {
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

func (r *review) checkTimeFunctions() {
	for _, b := range r.selects {
		for _, condition := range b.Where.Conjuncts() {
			left, operator, right := condition.Comparison()
			if operator == "" {
				continue
			}
			r.checkTimeFunction(b, condition, left, operator, right)
			r.checkTimeFunction(b, condition, right, sqltext.Mirrored(operator), left)
		}
	}
}

func (r *review) checkTimeFunction(b *selectBlock, condition, wrapped sqltext.Range, operator string, value sqltext.Range) {
	if wrapped.Path() != nil || slices.ContainsFunc(value.Names(), func(name sqltext.Range) bool { return b.tableOfColumn(name) != nil }) {
		return
	}
	for _, column := range wrapped.Names() {
		table := b.tableOfColumn(column)
		if table == nil || column.LastName() != table.timeColumn() ||
			!slices.ContainsFunc(r.scans, func(s scan) bool { return s.table == table && !r.isTimeBounded(s) }) {
			continue
		}
		fix := "Leave " + column.String() + " bare on one side, and compare it with constants: >= start AND < end. " +
			"Where no range says the same, add one beside this condition."
		if name, _ := wrapped.Call(); name == "date_trunc" && table.TimeSeries && r.unevenZone {
			fix += " No rewrite is given, as the rows would differ: KWDB's date_trunc is itself wrong in this time zone."
		} else if bounds := timeRange(column, periodOf(wrapped, column), operator, value); bounds != "" {
			fix = "Write " + bounds + ", which keeps the rows."
			r.edits.Set(condition, bounds)
		}
		r.add(Finding{Rule: "time-function", Table: table.sqlName(), Fix: fix,
			Evidence: "The time column is inside an expression, so the scan has no range of time and tests every row: " + condition.String()})
		return
	}
}
