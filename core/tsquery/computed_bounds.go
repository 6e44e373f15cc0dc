package tsquery

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// maxBoundQueries bounds the subqueries that are run before a statement.
const maxBoundQueries = 8

// computeBounds asks the database for each bound on time that is not a literal, such as now() - 7d or the time of
// the latest reading. The engine takes an empty range of such bounds for no condition, and loses rows under a subquery.
// It reports whether it has learnt any.
func (r *rewriter) computeBounds() bool {
	if r.db.Times == nil {
		return false
	}
	var fromClock, fromQueries []sqltext.Range
	for _, s := range r.scans {
		for _, expression := range s.boundsToCompute() {
			switch {
			case slices.Contains(fromClock, expression), slices.Contains(fromQueries, expression):
			case len(r.selectsWithin(expression)) == 0:
				fromClock = append(fromClock, expression)
			case len(fromQueries) < maxBoundQueries:
				fromQueries = append(fromQueries, expression)
			}
		}
	}
	if len(fromClock) > 0 { // together, so that they share one now()
		r.compute("SELECT "+strings.Join(lists.Map(fromClock, r.withValuesInline), ", "), fromClock...)
	}
	for _, expression := range fromQueries {
		if !slices.ContainsFunc(fromQueries, func(outer sqltext.Range) bool { return outer != expression && outer.Holds(expression) }) {
			r.compute(r.queryFor(expression), expression) // alone, since one that is correlated fails
		}
	}
	return len(r.computed) > 0
}

// queryFor asks for a bound that has a subquery. If it can, it moves that into FROM: for a subquery that stands
// as a value, KWDB reads every reading and not the statistics that it has stored.
func (r *rewriter) queryFor(bound sqltext.Range) string {
	t, block := bound.Tokens, r.selectsWithin(bound)[0]
	subquery := t.Range(block.Range.From-1, block.To+1)
	isOneValue := len(block.Items) == 1 && !block.Items[0].IsStar() && t.Symbol(subquery.From) == '(' && t.Next(subquery.From) == subquery.To
	if !isOneValue || len(r.selectsWithin(subquery)) < len(r.selectsWithin(bound)) {
		return "SELECT " + r.withValuesInline(bound)
	}
	edits := r.valuesInline(bound)
	from := edits.Text(subquery)
	edits.Set(subquery, "(bound_time)")
	return "SELECT " + edits.Text(bound) + " FROM " + from + " AS subquery (bound_time)"
}

func (r *rewriter) compute(sql string, bounds ...sqltext.Range) {
	times, ok := r.db.Times(sql)
	if !ok || len(times) != len(bounds) {
		return
	}
	for i, expression := range bounds {
		if times[i] == "" {
			continue
		}
		r.computed[expression] = times[i]
		if expression.HasPlaceholder() { // it stays, as every parameter must be used
			continue
		}
		r.edits.Set(expression, typedLiteral(times[i]))
		r.scans = slices.DeleteFunc(r.scans, func(s *scan) bool { return expression.Holds(s.block.Range) })
		r.reading.Selects = slices.DeleteFunc(r.reading.Selects, func(block *sqltext.Select) bool { return expression.Holds(block.Range) })
	}
}

func typedLiteral(iso string) string {
	const dateLength = len("2006-01-02")
	typeName := "TIMESTAMP(9)"
	if len(iso) == dateLength {
		typeName = "DATE"
	} else if strings.ContainsAny(iso[min(dateLength, len(iso)):], "Z+-") {
		typeName = "TIMESTAMPTZ(9)"
	}
	return sqltext.QuoteString(iso) + "::" + typeName
}

func (r *rewriter) selectsWithin(part sqltext.Range) []*sqltext.Select {
	first, _ := slices.BinarySearchFunc(r.reading.Selects, part.From, func(block *sqltext.Select, at int) int { return block.Range.From - at })
	last := first
	for last < len(r.reading.Selects) && part.Holds(r.reading.Selects[last].Range) {
		last++
	}
	return r.reading.Selects[first:last]
}

func (r *rewriter) withValuesInline(expression sqltext.Range) string {
	return r.valuesInline(expression).Text(expression)
}

func (r *rewriter) valuesInline(expression sqltext.Range) *sqltext.Edits {
	inline := &sqltext.Edits{}
	for _, literal := range expression.Literals() {
		if value, ok := r.constantOf(literal); ok && literal.HasPlaceholder() {
			inline.Set(literal, sqltext.QuoteString(value.text))
		}
	}
	return inline
}

// boundsToCompute lists what the time column, or its day, is compared with, where that is the same for every row.
func (s *scan) boundsToCompute() (bounds []sqltext.Range) {
	tests := s.block.Where.Tests()
	for _, source := range s.block.Sources {
		tests = append(tests, source.On.Tests()...)
	}
	for _, test := range tests {
		left, operator, right := test.Comparison()
		if sqltext.Mirrored(operator) != "" && s.isTimeOrPeriod(right) {
			left, right = right, left
		}
		if s.isTimeOrPeriod(left) && (operator == "between" || sqltext.Mirrored(operator) != "") {
			bounds = append(bounds, operandsOf(operator, right)...)
		}
	}
	return slices.DeleteFunc(bounds, func(expression sqltext.Range) bool {
		_, isKnown := s.boundOf(expression)
		return isKnown || !s.canBeComputed(expression)
	})
}

func (s *scan) isTimeOrPeriod(expression sqltext.Range) bool {
	if p, ok := s.periodOf(expression); ok && !p.isField {
		expression = p.time
	}
	return s.namesTime(expression)
}

var (
	// steadyFunctions give the same value throughout a statement.
	steadyFunctions = strings.Fields("now current_date current_timestamp localtimestamp date date_trunc time_bucket timezone to_timestamp " +
		"cast coalesce greatest least extract timestamp timestamptz")
	wordsOfTimes = strings.Fields("interval timestamp timestamptz date current_date current_timestamp localtimestamp at time zone with without as from " +
		"ns us ms s m h d w mon y second minute hour day month year")
)

// canBeComputed reports arithmetic on times that names no column, and calls nothing that could differ from row to row.
func (s *scan) canBeComputed(expression sqltext.Range) bool {
	t := expression.Tokens
	if _, isConstant := s.constantOf(expression); isConstant || expression.Empty() || s.reading.UsesOuterCTE(expression) {
		return false
	}
	if _, operator, _ := expression.Comparison(); operator != "" {
		return false
	}
	for i := expression.From; i < expression.To; i++ {
		_, isColumn := s.table.Column(t.Name(i))
		switch {
		case t.Symbol(i) == '(' && t.Inside(i).IsQuery():
			i = t.Next(i) - 1
		case !t.IsName(i):
		case t.Symbol(i+1) == '(' && slices.Contains(steadyFunctions, t.Word(i)):
		case isColumn && t.Kind(i-1) != sqltext.Number, !slices.Contains(wordsOfTimes, t.Word(i)):
			return false
		}
	}
	return true
}
