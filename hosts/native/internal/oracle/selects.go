package oracle

import (
	"slices"
	"strconv"
)

// newSelect begins a query with no outputs yet.
func newSelect(keywords string) *query {
	q := &query{}
	q.head = sql(keywords+" {0}", q.selectList())
	return q
}

// output adds an item to the select list, with an alias where it needs one and often where it does not.
func (g *generator) output(q *query, e expression) *output {
	isTaken := func(name string) bool {
		return !e.isColumn && g.aliases[name] || slices.ContainsFunc(q.outputs, func(o *output) bool { return o.label() == name })
	}
	name := e.name
	for n := 2; isTaken(name); n++ {
		name = e.name + "_" + strconv.Itoa(n)
	}
	o := &output{expression: e, item: optional(e.part)}
	// A cast takes its column's name, which an ORDER BY would then mean by that name.
	isCastOfTime := e.name == "on_day" || e.name == "local_time"
	switch {
	case name != e.name, isCastOfTime, !e.isColumn && (g.depth > 0 || g.chance(70)):
		o.alias = name
	case e.isColumn && g.chance(4) && !isTaken("the_"+name):
		o.alias = "the_" + name
	}
	if o.alias != "" {
		o.item, g.aliases[o.alias] = optional(sql("{0} AS "+o.alias, e.part)), true
	}
	q.outputs = append(q.outputs, o)
	return o
}

// fromWhere is the FROM and WHERE clauses, with conditions drawn for the relation.
func (g *generator) fromWhere(r relation) *part {
	return sql(" FROM {0}{1}", r.from, clause("WHERE", joined(" AND ", slices.Concat(r.required, mapped(g.conjuncts(r), optional))...)))
}

// rows selects columns, or expressions of them.
func (g *generator) rows(r relation) *query {
	q := newSelect("SELECT")
	q.tail, q.uniqueBy = g.fromWhere(r), r.uniqueBy
	if g.chance(25) && (g.depth == 0 || !r.isJoin) {
		star := raw("*")
		if r.qualifier != "" && g.chance(25) {
			star = raw(r.qualifier + ".*")
		}
		if g.depth == 0 {
			star = shrinksTo(pick(g.dice, r.columns...).part, star)
		}
		q.head, q.hasStar = sql("SELECT {0}", star), true
		q.outputs = mapped(r.columns, func(e expression) *output { return &output{expression: e} })
		return q
	}
	if r.table != nil && g.chance(75) {
		g.output(q, r.time())
	}
	if r.table != nil && g.chance(50) {
		for _, tag := range r.primaryTags() {
			g.output(q, tag)
		}
	}
	for _, e := range pickSome(g.dice, g.between(1, 3), r.columns) {
		if !g.isEveryday && g.chance(40) {
			e = g.scalar(r, e)
		}
		g.output(q, e)
	}
	return q
}

func (g *generator) distinct(r relation) *query {
	q := newSelect("SELECT DISTINCT")
	q.tail = g.fromWhere(r)
	keys := g.groupingColumns(r)
	if r.table != nil && g.chance(g.unusual(35)) {
		keys = append(keys[:g.IntN(2)], g.bucket(r.time()))
	}
	for _, key := range keys {
		g.output(q, key)
	}
	q.uniqueBy = keys
	return q
}

// distinctOn takes the first or last row of each device, or of each value of another column.
func (g *generator) distinctOn(r relation) *query {
	keys := g.groupingColumns(r)
	q := &query{tail: g.fromWhere(r), uniqueBy: keys}
	q.head = sql("SELECT DISTINCT ON ({0}) {1}", commas(partsOf(keys)...), q.selectList())
	for _, e := range slices.Concat(keys, []expression{r.time()}, pickSome(g.dice, g.between(1, 2), r.measurements())) {
		g.output(q, e)
	}
	q.order = mapped(keys, func(key expression) sortKey { return newSortKey(key, key.part, false) })
	for _, e := range without(r.uniqueBy, keys) {
		q.order = append(q.order, newSortKey(e, e.part, e.role == timeRole && g.chance(80)))
	}
	return q
}

func without(all, some []expression) []expression {
	return filtered(all, func(e expression) bool {
		return !slices.ContainsFunc(some, func(other expression) bool { return other.part == e.part })
	})
}

// anyShape is one of the plain kinds of query, as far as the relation allows.
func (g *generator) anyShape(r relation) *query {
	hasTime := len(r.where(func(e expression) bool { return e.kind == instantKind })) > 0
	switch g.weighted(35, 20, 25, onlyIf(hasTime, 15), 5) {
	case 0:
		return g.rows(r)
	case 1:
		return g.totals(r)
	case 2:
		return g.groups(r)
	case 3:
		return g.buckets(r)
	default:
		return g.distinct(r)
	}
}
