package oracle

import "slices"

// inner is a query for another to read.
func (g *generator) inner(t *table) *query {
	return g.nested(func() *query {
		r := g.source(t)
		shape := []func(*generator, relation) *query{
			(*generator).anyShape, (*generator).buckets, (*generator).latest, (*generator).windowed, (*generator).distinctOn,
		}[g.weighted(55, 15, 10, 15, 5)]
		return g.maybeTop(shape(g, r))
	})
}

// reading is a relation for a nested query's rows. If those are whole readings, the table's tags and time are known.
func (g *generator) reading(q *query, t *table, from *part, name string) relation {
	r := derived(q, from, name, pick(g.dice, "", "", name+"."))
	if q.hasStar {
		r.table = t
	}
	return r
}

func (g *generator) overSubquery() *query {
	t, alias := g.anyTable(), g.newAlias()
	q := g.inner(t)
	if g.chance(15) {
		q = g.nested(g.setOperation)
	}
	g.isEveryday = g.chance(60)
	return g.anyShape(g.reading(q, t, sql("({0}) AS "+alias, q.whole()), alias))
}

func (g *generator) overCTE() *query {
	t := g.anyTable()
	first := g.inner(t)
	definitions, r := sql("base AS ({0})", first.whole()), g.reading(first, t, raw("base"), "base")
	g.isEveryday = g.chance(60)
	switch g.weighted(60, 20, 20) {
	case 1:
		second := g.nested(func() *query { return g.anyShape(r) })
		definitions, r = sql("{0}, summary AS ({1})", definitions, second.whole()), derived(second, raw("summary"), "summary", "")
	case 2: // read twice
		if e := pick(g.dice, first.outputs...); e.exactness != approximate && e.kind != boolKind {
			r.required = append(r.required, optional(raw(e.label()+" "+g.operator()+" (SELECT max("+e.label()+") FROM base)")))
		}
	}
	q := g.anyShape(r)
	q.head = sql("WITH {0} {1}", definitions, q.head)
	return q
}

// selectOne is a nested query with one output, and mostly plain conditions.
func (g *generator) selectOne(r relation, item *part) *part {
	return g.nested(func() *query { return &query{head: sql("SELECT {0}", item), tail: g.fromWhere(r)} }).whole()
}

func (g *generator) withSubqueryCondition() *query {
	isCorrelated := g.chance(35)
	t := g.anyTable()
	if isCorrelated {
		t = g.smallTable()
	}
	r := g.aliased(t)
	switch {
	case isCorrelated && g.chance(35):
		r = g.aliased(g.world.devices)
		fallthrough
	case isCorrelated:
		r.required = append(r.required, optional(g.correlatedCondition(r, t)))
	default:
		r.required = append(r.required, optional(g.uncorrelatedCondition(r)))
	}
	if g.chance(12) {
		r.required[0] = connected("OR", r.required[0], g.condition(r, 0))
	}
	g.isEveryday = g.chance(70)
	return g.anyShape(r)
}

func (g *generator) uncorrelatedCondition(r relation) *part {
	same := g.source(r.table)
	switch g.weighted(25, 15, 20, 30, 5, 5) {
	case 0:
		span := g.interval(pick(g.dice, oneHour, sixHours, oneDay).length)
		if g.chance(50) {
			return sql("{0} >= ({1}) - {2}", r.time().part, g.selectOne(same, sql("max({0})", same.time().part)), span)
		}
		return sql("{0} >= ({1})", r.time().part, g.selectOne(same, sql("max({0}) - {1}", same.time().part, span)))
	case 1:
		return sql("{0} = ({1})", r.time().part, g.selectOne(same, extreme(pick(g.dice, "min", "max", "max"), same.time()).part))
	case 2:
		name := pick(g.dice, "v", "v", "extra", "ratio")
		return sql("{0} "+g.inequality()+" ({1})", r.named(name).part, g.selectOne(same, numeric(pick(g.dice, "avg", "avg", "max", "min"), same.named(name), "{0}").part))
	case 3:
		name, other := pick(g.dice, "dev", "dev", "site"), g.source(pick(g.dice, g.world.devices, g.world.devices, g.anyTable()))
		return sql("{0} "+g.maybeNot()+"IN ({1})", r.named(name).part, g.selectOne(other, other.named(name).part))
	case 4:
		return sql("({0}, {1}) IN ({2} GROUP BY {3})", r.named("dev").part, r.time().part,
			g.selectOne(same, sql("{0}, max({1})", same.named("dev").part, same.time().part)), same.named("dev").part)
	default:
		return sql(g.maybeNot()+"EXISTS ({0})", g.selectOne(g.source(g.anyTable()), raw("1")))
	}
}

// correlated reads a table's rows for the outer row's device.
func (g *generator) correlated(outer relation, t *table) relation {
	r := g.aliased(t)
	keys := []expression{r.named("dev")}
	if outer.table == t {
		keys = r.primaryTags()
	}
	r.required = mapped(keys, func(key expression) *part { return sql("{0} = {1}", key.part, outer.named(key.name).part) })
	return r
}

func (g *generator) correlatedCondition(outer relation, t *table) *part {
	r := g.correlated(outer, t)
	switch g.weighted(onlyIf(outer.table != nil, 30), onlyIf(outer.table != nil, 20), onlyIf(outer.table != nil, 15), 35) {
	case 0:
		return sql("{0} = ({1})", outer.time().part, g.selectOne(r, sql("max({0})", r.time().part)))
	case 1:
		return sql("{0} > ({1})", outer.named("v").part, g.selectOne(r, sql("avg({0})", r.named("v").part)))
	case 2:
		r = g.correlated(outer, g.world.devices)
	}
	return sql(pick(g.dice, "", "NOT ")+"EXISTS ({0})", g.selectOne(r, raw("1")))
}

// withScalarSubqueries has subqueries in its select list: side by side, or for each device.
func (g *generator) withScalarSubqueries() *query {
	q, t := newSelect("SELECT"), g.smallTable()
	next := func() relation { return g.source(t) }
	if g.chance(50) {
		devices := g.aliased(g.world.devices)
		q.tail, q.uniqueBy = g.fromWhere(devices), devices.columns[:1]
		g.output(q, devices.columns[0])
		next = func() relation { return g.correlated(devices, t) }
	}
	g.isEveryday = true
	for range g.between(1, 3) {
		r := next()
		e := g.aggregate(r)
		subquery := g.selectOne(r, e.part)
		if g.chance(20) {
			e = r.named("v")
			subquery = sql("{0} ORDER BY {1} LIMIT 1", g.selectOne(r, e.part), commas(mapped(r.uniqueBy, func(key expression) *part { return sorted(key.part, true) })...))
		}
		g.output(q, e.as("its_"+e.name, sql("({0})", subquery)))
	}
	return q
}

// setOperation joins queries that have the same outputs with UNION, INTERSECT or EXCEPT.
func (g *generator) setOperation() *query {
	names := pickSome(g.dice, g.between(1, 3), []string{"dev", "site", "code", "model", "v", "n", "gear", "note", "seen", g.world.series[0].columns[0].name})
	function, t := pick(g.dice, "", "", "max", "sum", "avg"), g.anyTable()
	var first *query
	arm := func() *query {
		if g.chance(40) {
			t = g.smallTable()
		}
		g.focus++
		r, q := g.source(t), newSelect("SELECT")
		items := mapped(names, r.named)
		q.tail = g.fromWhere(r)
		if function != "" {
			keys := items[:len(items)-1]
			q.tail = joined("", q.tail, clause("GROUP BY", commas(partsOf(keys)...)))
			items = slices.Concat(keys, []expression{numeric(function, r.named("v"), "{0}").as("amount", numeric(function, r.named("v"), "{0}").part), counted("cnt", raw("count(*)"))})
		}
		for i, e := range items {
			if o := g.output(q, e); first != nil {
				o.item = alongWith(first.outputs[i].item, e.part)
			}
		}
		return q
	}
	first = g.nested(arm)
	arms := []*part{first.whole()}
	for range pick(g.dice, 1, 1, 1, 2) {
		operator := pick(g.dice, "UNION ALL", "UNION ALL", "UNION ALL", "UNION", "UNION", "INTERSECT", "EXCEPT")
		arms = append(arms, optional(sql(operator+" {0}", g.nested(arm).whole())))
	}
	all := joined(" ", arms...)
	q := &query{head: dialects("{0}", "SELECT *", all), tail: dialects("", " FROM ({0}) AS arms", all)}
	for i, e := range derived(first, nil, "", "").columns {
		q.outputs = append(q.outputs, &output{expression: e, item: first.outputs[i].item})
	}
	return q
}
