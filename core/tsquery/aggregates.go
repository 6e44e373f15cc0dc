package tsquery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// call is a function's name and its brackets.
type call struct {
	sqltext.Range
	name      string
	arguments sqltext.Range
}

// callsIn lists the calls in a part of a SELECT, outer ones first, and leaves its subqueries out.
func callsIn(part sqltext.Range) (calls []call) {
	t := part.Tokens
	for i := part.From; i < part.To; i++ {
		switch {
		case t.Symbol(i) == '(' && t.Inside(i).IsQuery():
			i = t.Next(i) - 1
		case t.IsName(i) && t.Symbol(i+1) == '(' && i+1 < part.To:
			calls = append(calls, call{t.Range(i, t.Next(i+1)), t.Name(i), t.Inside(i + 1)})
		}
	}
	return calls
}

func callsOf(block *sqltext.Select) []call {
	return slices.Concat(lists.Map(expressions(block), callsIn)...)
}

// isFiltered reports a FILTER after the call.
func (c call) isFiltered() bool {
	return c.Tokens.Word(c.To) == "filter" && c.Tokens.Symbol(c.To+1) == '('
}

// isWindow reports an OVER after the call.
func (c call) isWindow() bool {
	next := c.To
	if c.isFiltered() {
		next = c.Tokens.Next(next + 1)
	}
	return c.Tokens.Word(next) == "over"
}

var (
	plainAggregates = []string{"count", "sum", "avg", "min", "max"}
	// orderedAggregates pick a reading by its time.
	orderedAggregates = []string{"first", "last", "first_row", "last_row", "firstts", "lastts", "first_row_ts", "last_row_ts"}
	// rowFunctions are known to look at one row alone. Any other may be an aggregate, or differ from call to call.
	rowFunctions = strings.Fields("abs ceil ceiling floor round trunc sqrt pow power exp ln log mod sign div width_bucket " +
		"concat concat_ws lower upper length substr replace btrim ltrim rtrim lpad rpad split_part " +
		"now date date_trunc date_part time_bucket timezone age to_char experimental_strftime over filter by")
)

func (c call) isAggregate() bool {
	return !c.isWindow() && (slices.Contains(plainAggregates, c.name) || slices.Contains(orderedAggregates, c.name))
}

// looksAtOneRow holds for SQL's own words that a bracket can follow, such as IN, CAST and COALESCE, too.
func (c call) looksAtOneRow() bool {
	return c.Tokens.Symbol(c.From-1) != '.' && (slices.Contains(rowFunctions, c.name) || c.Tokens.IsReserved(c.From) || c.Tokens.Symbol(c.From-1) == ':')
}

// aggregate is one that the engine is known to get right.
type aggregate struct {
	call
	// column has no name in count(*).
	column schema.Column
}

// provedAggregate accepts count(*), and the plain and ordered aggregates of one column. Of a tag, it accepts only last_row.
func (s *scan) provedAggregate(c call) (aggregate, bool) {
	if !c.isAggregate() || c.isFiltered() || c.Tokens.Symbol(c.From-1) == '.' {
		return aggregate{}, false
	}
	if c.name == "count" && c.arguments.String() == "*" {
		return aggregate{call: c}, true
	}
	column, ok := s.column(c.arguments)
	needsReadingOrder := slices.Contains(orderedAggregates, c.name) && c.name != "last_row"
	if !ok || column.Tag && c.name != "last_row" || needsReadingOrder && !s.db.Release.Has(release.SoundReadingOrder) {
		return aggregate{}, false
	}
	if strings.HasSuffix(c.name, "ts") && s.misreadsTimesOfReadings() {
		return aggregate{}, false
	}
	isNumber := column.Family().IsNumber()
	switch c.name {
	case "sum", "avg":
		ok = isNumber && s.canBeSummedExactly(column)
	case "min", "max":
		ok = isNumber && !column.ValueType().IsFloat4() || s.isTime(column) // the engine takes close FLOAT4s for equal
	default:
		ok = isNumber || column.Family() == sqltype.Boolean || column.Family() == sqltype.Timestamp || isPlainText(column)
	}
	return aggregate{c, column}, ok
}

// misreadsTimesOfReadings reports a time column finer than a millisecond. In buckets, lastts() and its kin take
// its ticks for milliseconds, and give a time thousands of years away.
func (s *scan) misreadsTimesOfReadings() bool { return s.tick() < time.Millisecond }

// canAggregateInEngine is false where KWDB would drop the condition on time: only one scan of a table gets that
// as a range, and an aggregate that is read from stored statistics heeds nothing else.
func (s *scan) canAggregateInEngine() bool {
	return !s.isReadAgain() || !slices.ContainsFunc(s.proved, s.isOnTime)
}

// orderFirstAndLast tells first() and last() the time to go by, which they find by themselves only in the engine.
func (r *rewriter) orderFirstAndLast(block *sqltext.Select) error {
	for _, c := range callsOf(block) {
		arguments := c.arguments.List()
		if !slices.Contains(orderedAggregates, c.name) || c.isWindow() || r.edits.Changes(c.Range) || len(arguments) == 0 {
			continue
		}
		cutoff := arguments[len(arguments)-1]
		ownClock := r.timeBeside(block, arguments[0])
		clock := func() string { return ownClock }
		if len(arguments) == 2 && slices.ContainsFunc(cutoff.Names(), func(name sqltext.Range) bool { return !name.Tokens.IsReserved(name.From) }) { // it names its own time
			clock, arguments = func() string { return r.edits.Text(cutoff) }, arguments[:1]
		}
		switch {
		case strings.HasSuffix(arguments[0].String(), "*"):
			return Refusal(c.String() + " cannot be answered rightly in a query of this shape. Name each column, as in " + c.name + "(a), " + c.name + "(b)")
		case clock() == "":
			return Refusal(c.String() + " needs the time of each reading. Select the time column in the subquery too, under a name")
		case len(arguments) > 1 && c.name == "last": // the last value up to a time
			r.edits.Replace(c.Range, func() string {
				value := fmt.Sprintf("CASE WHEN %s <= %s THEN %s END", clock(), r.edits.Text(cutoff), r.edits.Text(arguments[0]))
				return valueAt("max", value, "CASE WHEN "+value+" IS NOT NULL THEN "+clock()+" END")
			})
		case len(arguments) > 1:
			return Refusal(c.String() + " takes no second argument here. Put that bound on time in the WHERE")
		default:
			r.edits.Replace(c.Range, func() string { return r.ordered(c.name, r.edits.Text(arguments[0]), clock()) })
		}
	}
	return nil
}

// timeBeside names the time column of the source from which a value comes, or is "".
func (r *rewriter) timeBeside(block *sqltext.Select, value sqltext.Range) string {
	sources := block.Sources
	for _, name := range value.Names() {
		if source := r.sourceOf(block, name); source != nil {
			sources = slices.Concat([]*sqltext.Source{source}, sources)
		}
	}
	for _, source := range sources {
		for _, o := range r.outputs(source) {
			if o.isReadingTime && o.name != "" {
				return nameIn(block, source, o.name)
			}
		}
	}
	return ""
}

// ordered writes an ordered aggregate for the relational engine.
func (r *rewriter) ordered(function, value, clock string) string {
	extreme := "min"
	if strings.HasPrefix(function, "last") {
		extreme = "max"
	}
	switch {
	case strings.HasSuffix(function, "_row_ts"):
		return extreme + "(" + clock + ")"
	case strings.HasSuffix(function, "ts"):
		return extreme + "(CASE WHEN " + value + " IS NOT NULL THEN " + clock + " END)"
	case r.db.Release.Has(release.OrderedByAnyTime):
		return function + "(" + value + ", " + clock + ")"
	case strings.HasSuffix(function, "_row"):
		return valueAt(extreme, value, clock)
	}
	return valueAt(extreme, value, "CASE WHEN "+value+" IS NOT NULL THEN "+clock+" END")
}

// valueAt picks the value that goes with the least or the greatest time. An aggregate with an ORDER BY would be
// plainer, but beside one KWDB disregards the DISTINCT of the others.
func valueAt(extreme, value, clock string) string {
	return fmt.Sprintf("(array_agg(%[2]s))[array_position(array_agg(%[3]s), %[1]s(%[3]s))]", extreme, value, clock)
}
