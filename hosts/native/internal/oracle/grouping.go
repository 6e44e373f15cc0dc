package oracle

import "slices"

// totals aggregates every row into one.
func (g *generator) totals(r relation) *query {
	return g.grouped(r, nil, g.aggregates(r))
}

func (g *generator) groups(r relation) *query {
	return g.grouped(r, g.groupingColumns(r), g.aggregates(r))
}

// buckets groups by a period of time, and often by tags too.
func (g *generator) buckets(r relation) *query {
	times := r.where(func(e expression) bool { return e.kind == instantKind })
	keys := []expression{g.bucket(times[0])}
	if g.chance(50) {
		keys = append(keys, without(g.groupingColumns(r), times)...)
		if g.chance(40) {
			slices.Reverse(keys)
		}
	}
	return g.grouped(r, keys, g.aggregates(r))
}

// latest asks for the first or last readings, mostly of each device.
func (g *generator) latest(r relation) *query {
	var keys, aggregates []expression
	switch g.weighted(60, 15, 25) {
	case 0:
		keys = r.primaryTags()
	case 1:
		keys = g.groupingColumns(r)
	}
	for range g.between(1, 3) {
		aggregates = append(aggregates, g.firstOrLast(r))
	}
	return g.grouped(r, keys, aggregates)
}

// groupingColumns are all, some or none of the primary tags, with ordinary tags or values.
func (g *generator) groupingColumns(r relation) []expression {
	if r.table != nil && !r.isJoin {
		primary, ordinary := r.primaryTags(), r.where(func(e expression) bool { return e.role == tagRole })
		switch g.weighted(45, 15, 15, 12, 13) {
		case 0:
			return pickSome(g.dice, len(primary), primary)
		case 1:
			return pickSome(g.dice, g.between(1, len(primary)), primary)
		case 2:
			return pickSome(g.dice, g.between(1, 2), ordinary)
		case 3:
			return append(primary, pick(g.dice, ordinary...))
		}
	}
	candidates := r.where(func(e expression) bool {
		return e.kind == textKind || e.kind == boolKind || e.kind == integerKind && !e.isHuge
	})
	if len(candidates) == 0 {
		candidates = r.where(func(e expression) bool { return e.exactness != approximate })
	}
	if len(candidates) == 0 {
		return []expression{{part: sql("({0} IS NULL)", r.columns[0].part), name: "is_missing", kind: boolKind}}
	}
	return pickSome(g.dice, pick(g.dice, 1, 1, 2), candidates)
}

// grouped selects the keys, the aggregates and any window functions of them, and may filter the groups.
func (g *generator) grouped(r relation, keys, aggregates []expression, windows ...expression) *query {
	q := newSelect("SELECT")
	q.uniqueBy = keys
	var groupBy []*part
	for _, key := range keys {
		if g.chance(4) { // a key that is not shown
			groupBy = append(groupBy, optional(key.part))
			continue
		}
		groupBy = append(groupBy, optional(g.groupReference(q, r, g.output(q, key))))
	}
	for _, aggregate := range slices.Concat(aggregates, windows) {
		g.output(q, aggregate)
	}
	var having *part
	if g.chance(onlyIf(len(keys) > 0, 12+g.unusual(15)) + g.unusual(3)) {
		having = g.having(r, keys, aggregates)
	}
	q.tail = joined("", g.fromWhere(r), clause("GROUP BY", commas(groupBy...)), clause("HAVING", having))
	return q
}

// groupReference names a key by its alias, position or expression.
func (g *generator) groupReference(q *query, r relation, o *output) *part {
	// In GROUP BY, a column wins over an alias of the same name.
	isAliasFree := o.alias != "" && len(r.where(func(e expression) bool { return e.name == o.alias })) == 0
	switch g.weighted(onlyIf(isAliasFree, 60), 20, onlyIf(o.isColumn, 80)+20) {
	case 0:
		return reference(o, o.label)
	case 1:
		return q.position(o)
	default:
		return o.part
	}
}

func (g *generator) having(r relation, keys, aggregates []expression) *part {
	one := func() *part {
		switch g.weighted(45, 25, 20, onlyIf(len(keys) > 0, g.unusual(15))) {
		case 0:
			return g.comparison(pick(g.dice, aggregates...))
		case 1:
			return sql("count(*) "+pick(g.dice, ">", ">", ">=", "<", "=")+" {0}", g.constant(pick(g.dice, "0", "1", "2", "3", "10")))
		case 2:
			return g.comparison(g.aggregate(r))
		default:
			return g.comparison(pick(g.dice, keys...))
		}
	}
	if g.chance(g.unusual(30)) {
		return optional(connected(pick(g.dice, "AND", "OR"), one(), one()))
	}
	return optional(one())
}
