package oracle

import "slices"

// readingsWith selects each reading's time and device, and then more.
func (g *generator) readingsWith(r relation, more ...expression) *query {
	q := newSelect("SELECT")
	q.tail, q.uniqueBy = g.fromWhere(r), r.uniqueBy
	for _, e := range slices.Concat(r.uniqueBy, more) {
		g.output(q, e)
	}
	return q
}

// windowed sets window functions beside readings, or beside the totals of buckets.
func (g *generator) windowed(r relation) *query {
	g.isEveryday = g.chance(60)
	e := pick(g.dice, r.measurements()...)
	if g.depth == 0 && g.chance(20) {
		bucket, total := g.bucket(r.time()), numeric(pick(g.dice, "sum", "max", "avg"), e, "{0}")
		return g.grouped(r, []expression{bucket}, []expression{total}, g.windowFunction(total, nil, []expression{bucket}))
	}
	var partition []expression
	switch g.weighted(65, 15, 20) {
	case 0:
		partition = r.primaryTags()
	case 1:
		partition = g.groupingColumns(r)
	}
	more := []expression{e}
	for range g.between(1, 2) {
		more = append(more, g.windowFunction(e, partition, without(r.uniqueBy, partition)))
	}
	return g.readingsWith(r, more...)
}

// windowFunction applies a function to a number. The order must leave no ties within a partition.
func (g *generator) windowFunction(e expression, partition, order []expression) expression {
	isDescending := g.chance(30)
	partitionBy := clause("PARTITION BY", commas(partsOf(partition)...))
	orderBy := clause("ORDER BY", commas(mapped(order, func(key expression) *part { return sorted(key.part, isDescending) })...))
	over := func(function expression, name, frame string) expression {
		return function.as(name, sql("{0} OVER ({1}{2}"+frame+" )", function.part, partitionBy, orderBy))
	}
	switch g.weighted(25, 20, 10, 15, 15, 10, onlyIf(e.exactness != approximate, 8)) {
	case 0:
		return over(counted("", raw("row_number()")), "rn", "")
	case 1:
		return over(e.as("", sql(pick(g.dice, "lag({0})", "lag({0})", "lead({0})", "lag({0}, 2)", "first_value({0})"), e.part)), "neighbour", "")
	case 2:
		e.part, e.isFloat4 = e.widened(), false
		return e.as("step", sql("({0} - {1})", e.part, over(e.as("", sql("lag({0})", e.part)), "", "").part))
	case 3:
		return over(numeric(pick(g.dice, "sum", "max"), e, "{0}"), "running", "")
	case 4:
		return over(numeric("avg", e, "{0}"), "moving", " ROWS BETWEEN 2 PRECEDING AND CURRENT ROW")
	case 5:
		orderBy = nil
		return over(pick(g.dice, numeric("avg", e, "{0}"), counted("", raw("count(*)"))), "overall", "")
	default:
		orderBy = clause("ORDER BY", sorted(e.part, isDescending))
		return over(counted("", raw(pick(g.dice, "rank()", "dense_rank()"))), "place", "")
	}
}
