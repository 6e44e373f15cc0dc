package oracle

import "slices"

// timeWeighted has twa() and elapsed(), for each device and often for each bucket.
func (g *generator) timeWeighted(r relation) *query {
	g.isEveryday = g.chance(60)
	keys := r.primaryTags()
	if g.chance(30) {
		r.required, keys = g.oneDevice(r), nil
	}
	if g.chance(40) {
		w := pick(g.dice, oneHour, sixHours, oneDay)
		keys = append(keys, r.time().as("bucket", dialects("time_bucket({0}, "+g.spelling(w)+")", w.truth("{0}"), r.time().part)))
	}
	e, unit := pick(g.dice, r.measurements()...), pick(g.dice, [2]string{"", "0.001"}, [2]string{", 1s", "1"}, [2]string{", 1m", "60"}, [2]string{", 1h", "3600"})
	twa := dialects("twa({0}, {1})", "twa(array_agg({0}) FILTER (WHERE {1} IS NOT NULL), array_agg({1}::float8) FILTER (WHERE {1} IS NOT NULL))", r.time().part, e.part)
	elapsed := dialects("elapsed({0}"+unit[0]+")", "(extract(epoch FROM defined(max({0})) - min({0})) / "+unit[1]+")::float8", r.time().part)
	aggregates := pickSome(g.dice, g.between(1, 2), []expression{
		{part: approximately(twa), name: "weighted", kind: floatKind, exactness: approximate, samples: e.samples},
		{part: approximately(elapsed), name: "covered", kind: floatKind, exactness: approximate, samples: []string{"1", "60"}},
	})
	if g.chance(30) {
		aggregates = append(aggregates, g.aggregate(r))
	}
	return g.grouped(r, keys, aggregates)
}

// oneDevice is conditions that pick the device of the row in focus.
func (g *generator) oneDevice(r relation) []*part {
	return mapped(r.primaryTags(), func(tag expression) *part {
		return sql("{0} = {1}", tag.part, g.constant(tag.samples[g.focus%len(tag.samples)]))
	})
}

// differences has diff(): the change since the device's last value that was not NULL. KWDB gives no row
// for a device's first such value.
func (g *generator) differences(r relation) *query {
	g.isEveryday = g.chance(60)
	e := pick(g.dice, r.measurements()...)
	tags := commas(partsOf(r.primaryTags())...)
	minuend := "{1}"
	if e.kind == floatKind { // KWDB subtracts FLOAT4s in double precision
		minuend += "::float8"
	}
	draw := func() *query {
		q := g.readingsWith(r, e, e.as("change", dialects("diff({0}) OVER (PARTITION BY {1} ORDER BY {2})", "difference", e.part, tags, r.time().part)))
		q.outputs[len(q.outputs)-1].keep()
		q.tail = dialects("{0}", " FROM (SELECT *, "+minuend+" - lag({1}) OVER (PARTITION BY {2}, {1} IS NULL ORDER BY {3}) AS difference{0}) AS "+
			r.qualifier+" WHERE difference IS NOT NULL OR {1} IS NULL", q.tail, e.part, tags, r.time().part)
		return q
	}
	if g.chance(70) {
		return draw()
	}
	inner, alias := g.nested(draw), g.newAlias()
	outer := derived(inner, sql("({0}) AS "+alias, inner.whole()), alias, "")
	outer.required = []*part{raw("change " + g.inequality() + " " + pick(g.dice, "0", "1", "5"))} // unused, it would not drop that row
	return g.anyShape(outer)
}

// extremeRow sets min() or max() beside columns that are not grouped, and that come from the extreme's row.
func (g *generator) extremeRow(r relation) *query {
	g.isEveryday = g.chance(60)
	var keys []expression
	if g.chance(55) {
		keys = g.groupingColumns(r)
	}
	measure, function := r.named(pick(g.dice, "volt", "volt", "v")), pick(g.dice, "min", "max")
	order := map[string]string{"min": "ORDER BY {1}", "max": "ORDER BY {1} DESC NULLS LAST"}[function]
	q := newSelect("SELECT")
	q.uniqueBy = keys
	for _, key := range keys {
		g.output(q, key)
	}
	beside := slices.Concat([]expression{r.time()}, pickSome(g.dice, g.between(0, 2), without(r.columns[1:], keys)))
	for _, e := range beside {
		e.part = dialects("{0}", "leader(array_agg({0} "+order+"), array_agg({1} "+order+"))", e.part, measure.part)
		g.output(q, e)
	}
	g.output(q, extreme(function, measure)).keep()
	q.order = []sortKey{} // KWDB takes only a position or a key there
	if by := pick(g.dice, q.outputs...); g.chance(60) {
		by.keep()
		q.order = append(q.order, newSortKey(by.expression, q.position(by), g.chance(50)))
	}
	q.tail = joined("", g.fromWhere(r), clause("GROUP BY", commas(partsOf(keys)...)))
	return q
}
