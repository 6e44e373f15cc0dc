package oracle

import (
	"strings"

	"kwdb-mcp-server/core/release"
)

func (g *generator) aggregates(r relation) []expression {
	aggregates := make([]expression, pick(g.dice, 1, 1, 2, 2, 3, 4))
	for i := range aggregates {
		aggregates[i] = g.aggregate(r)
	}
	return aggregates
}

func counted(name string, x *part) expression {
	return expression{part: x, name: name, kind: integerKind, samples: []string{"0", "1", "2", "3", "5", "20"}}
}

func (g *generator) aggregate(r relation) expression {
	numbers, anyColumn := r.measurements(), pick(g.dice, r.columns...)
	hasNumbers, isComparable := len(numbers) > 0, anyColumn.exactness != approximate
	switch g.weighted(16, 2, 5, onlyIf(hasNumbers, 45), onlyIf(anyColumn.kind != boolKind, 8), onlyIf(r.table != nil, 5),
		onlyIf(r.hasFirstAndLast, 7), onlyIf(isComparable, 3), onlyIf(hasNumbers, 3+g.unusual(55))) {
	case 0:
		return counted("readings_count", raw("count(*)"))
	case 1:
		return counted("cnt", raw("count(1)"))
	case 2:
		return counted("count_"+anyColumn.name, sql("count({0})", anyColumn.part))
	case 3:
		e := pick(g.dice, numbers...)
		aggregate := numeric(pick(g.dice, "avg", "avg", "avg", "sum", "sum", "min", "max", "max"), e, "{0}")
		if !r.isJoin && e.kind == floatKind && r.table != nil && g.chance(8) {
			aggregate.name = e.name // an alias that hides the column
		}
		return aggregate
	case 4:
		return extreme(pick(g.dice, "min", "max"), anyColumn)
	case 5:
		return extreme(pick(g.dice, "min", "max"), r.time())
	case 6:
		return g.firstOrLast(r)
	case 7:
		return counted("distinct_"+anyColumn.name, sql("count(DISTINCT {0})", anyColumn.part))
	default:
		return g.unusualAggregate(r, pick(g.dice, numbers...))
	}
}

func extreme(function string, e expression) expression {
	e.isNeverNull = false
	return e.as(function+"_"+e.name, sql(function+"({0})", e.part))
}

// numeric applies sum, avg, stddev, variance, min or max to an argument, in which {0} is the number.
func numeric(function string, e expression, argument string) expression {
	if function == "min" || function == "max" {
		return e.as(function+"_"+e.name, sql(function+"("+argument+")", e.part))
	}
	result := e.as(function+"_"+e.name, sql(function+"("+argument+")", e.widened()))
	result.isFloat4 = false
	if e.kind == integerKind {
		result.kind = decimalKind
	}
	switch {
	case function == "sum" && e.exactness == exact:
	case function == "avg" && e.exactness == exact && e.kind == floatKind:
		result.exactness = rounded
	default:
		result.exactness, result.part = approximate, approximately(result.part)
	}
	return result
}

func (g *generator) unusualAggregate(r relation, e expression) expression {
	wholeNumbers := r.where(func(e expression) bool { return e.kind == integerKind })
	flags := r.where(func(e expression) bool { return e.kind == boolKind })
	isExact := e.exactness == exact
	switch g.weighted(onlyIf(isExact, 15), 8, g.unusual(onlyIf(isExact, 8)), g.unusual(12), g.unusual(12),
		g.unusual(onlyIf(len(wholeNumbers) > 0, 10)), g.unusual(15), g.unusual(8), g.unusual(onlyIf(len(flags) > 0, 3))) {
	case 0:
		return g.roundedAverage(e)
	case 1:
		return numeric(pick(g.dice, "stddev", "stddev", "variance"), e, "{0}")
	case 2:
		return numeric(pick(g.dice, "sum", "avg"), e, "DISTINCT {0}")
	case 3:
		plain := pick(g.dice, counted("matching", raw("count(*)")), numeric(pick(g.dice, "avg", "sum", "max"), e, "{0}"))
		return plain.as(plain.name, shrinksTo(plain.part, sql("{0} FILTER (WHERE {1})", plain.part, g.condition(r, 1))))
	case 4:
		return g.conditionalAggregate(r, e)
	case 5: // tags and huge values too
		return numeric(pick(g.dice, "sum", "sum", "avg"), pick(g.dice, wholeNumbers...), "{0}")
	case 6:
		return g.aggregateArithmetic(e)
	case 7:
		return numeric(pick(g.dice, "sum", "avg", "max"), g.arithmetic(e), "{0}")
	default:
		flag := pick(g.dice, flags...)
		return flag.as("overall_"+flag.name, sql(pick(g.dice, "bool_and", "bool_or")+"({0})", flag.part))
	}
}

func (g *generator) roundedAverage(e expression) expression {
	average, digits := numeric("avg", e, "{0}"), number(g.between(0, 3))
	result := average.as("mean_"+e.name, dialects("round({0}, {1})", "round_untied({0}::numeric, {1})", average.part, digits))
	if average.kind == floatKind && g.chance(50) {
		result.kind, result.part = decimalKind, sql("round({0}::numeric, {1})", average.part, digits)
	}
	result.part, result.exactness = shrinksTo(average.part, result.part), approximate
	return result
}

func (g *generator) conditionalAggregate(r relation, e expression) expression {
	condition := g.condition(r, 1)
	switch g.IntN(3) {
	case 0:
		hits := counted("hits", sql("sum(CASE WHEN {0} THEN 1 ELSE 0 END)", condition))
		hits.kind = decimalKind
		return hits
	case 1:
		return counted("hits", sql("count(CASE WHEN {0} THEN 1 END)", condition))
	default:
		chosen := e.as(e.name, shrinksTo(e.part, sql("CASE WHEN {0} THEN {1} END", condition, e.part)))
		return numeric(pick(g.dice, "avg", "sum", "max"), chosen, "{0}")
	}
}

func (g *generator) aggregateArithmetic(e expression) expression {
	sum := numeric("sum", e, "{0}")
	ratio := func(name, kwdb, postgres string) expression {
		result := sum.as(name, approximately(dialects(kwdb, postgres, sum.part, e.part)))
		result.exactness = approximate
		return result
	}
	switch g.IntN(5) {
	case 0:
		spread := e.as("spread", sql("(max({0}) - min({0}))", e.widened()))
		spread.isFloat4 = false
		return spread
	case 1:
		return ratio("mean", "{0} / nullif(count({1}), 0)", "{0} / nullif(count({1}), 0)::numeric")
	case 2:
		return ratio("quarter_sum", "{0} / 4", "{0} / 4.0")
	case 3:
		return sum.as("sum_or_zero", shrinksTo(sum.part, sql("coalesce({0}, 0)", sum.part)))
	default:
		return counted("missing", sql("(count(*) - count({0}))", e.part))
	}
}

// firstOrLast is one of KWDB's aggregates that go by the time of the readings.
func (g *generator) firstOrLast(r relation) expression {
	columns := r.columns[:len(r.table.columns)]
	e := pick(g.dice, columns...)
	if g.chance(60) {
		e = pick(g.dice, columns[:4]...)
	}
	function := pick(g.dice, "last", "last", "last", "last", "last_row", "last_row", "first", "first", "first_row",
		"lastts", "firstts", "last_row_ts", "first_row_ts")
	arguments := "({0})"
	if r.isJoin || g.world.version.Has(release.StrictGrammar) && g.chance(g.unusual(10)) {
		arguments = "({0}, {1})"
	}
	order, filter := "ORDER BY {1}", " FILTER (WHERE {0} IS NOT NULL)"
	if strings.HasPrefix(function, "last") {
		order += " DESC"
	}
	if strings.Contains(function, "_row") {
		filter = ""
	}
	at := r.time()
	at.isNeverNull, e.isNeverNull = false, false
	times := "array_agg({1} " + order + ")" + filter
	if strings.HasSuffix(function, "ts") {
		return at.as(function+"_"+e.name, dialects(function+arguments, "("+times+")[1]", e.part, at.part))
	}
	truth := "leader(array_agg({0} " + order + ")" + filter + ", " + times + ")"
	return e.as(function+"_"+e.name, dialects(function+arguments, truth, e.part, at.part))
}
