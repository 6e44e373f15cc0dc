package oracle

import (
	"slices"
	"time"

	"kwdb-mcp-server/core/release"
)

func (g *generator) overJoin() *query {
	var r relation
	switch g.weighted(55, 15, 15, 15) {
	case 0:
		r = g.joinWithDevices()
	case 1:
		r = g.joinWithSeries()
	case 2:
		r = g.joinWithItself()
	default:
		r = g.joinWithSummary()
	}
	g.isEveryday = g.chance(60)
	return g.anyShape(r)
}

// join pairs a time-series table's rows with another relation's, where the named columns are equal and the
// other conditions hold.
func (g *generator) join(series, other relation, names []string, conditions ...*part) relation {
	r := series
	r.isJoin, r.columns, r.uniqueBy, r.hasFirstAndLast = true, slices.Concat(series.columns, other.columns), nil, false
	canUse := len(conditions) == 0
	for _, name := range names {
		conditions = append(conditions, sql("{0} = {1}", series.named(name).part, other.named(name).part))
	}
	left, right := series.from, other.from
	if g.chance(40) {
		left, right = right, left
	}
	operator := pick(g.dice, "JOIN", "JOIN", "JOIN", "JOIN", "INNER JOIN", "LEFT JOIN", "LEFT JOIN", "LEFT JOIN")
	if g.chance(6) {
		operator = pick(g.dice, "RIGHT JOIN", "FULL JOIN")
	}
	for i := range r.columns {
		isLeft := (i < len(series.columns)) == (left == series.from)
		if operator == "FULL JOIN" || operator == "LEFT JOIN" && !isLeft || operator == "RIGHT JOIN" && isLeft {
			r.columns[i].isNeverNull = false
		}
	}
	switch g.weighted(70, 15, onlyIf(canUse, 15)) {
	case 0:
		if g.chance(25) {
			conditions = append(conditions, optional(g.condition(r, 0)))
		}
		r.from = sql("{0} "+operator+" {1} ON {2}", left, right, joined(" AND ", conditions...))
	case 1:
		r.from, r.required = commas(left, right), conditions
	default:
		r.from = sql("{0} "+operator+" {1} USING ({2})", left, right, commas(mapped(names, raw)...))
		r.qualifier = "" // KWDB's t.* leaves these columns out, on any table
	}
	return r
}

func (g *generator) joinWithDevices() relation {
	series, devices := g.aliased(g.anyTable()), g.aliased(g.world.devices)
	names := pick(g.dice, []string{"dev"}, []string{"dev"}, []string{"dev"}, []string{"dev"}, []string{"site"}, []string{"dev", "site"})
	r := g.join(series, devices, names)
	r.columns = append(r.columns, devices.named("name"), devices.named("name")) // asked for more often than the rest
	r.hasFirstAndLast = g.world.version.Has(release.StrictGrammar)
	return r
}

func (g *generator) joinWithSeries() relation {
	tables := pickSome(g.dice, 2, g.world.series)
	series := g.aliased(tables[0])
	names := []string{series.time().name, "dev"}
	return g.join(series, g.aliased(tables[1]), names[:g.between(1, 2)])
}

// joinWithItself compares a device with another at the same time, or with itself a little later.
func (g *generator) joinWithItself() relation {
	t := g.smallTable()
	a, b := g.aliased(t), g.aliased(t)
	if !t.isStaggered && g.chance(60) {
		return g.join(a, b, []string{a.time().name}, sql("{0} < {1}", a.primaryTags()[0].part, b.primaryTags()[0].part))
	}
	later := sql("{0} = {1} + {2}", b.time().part, a.time().part, g.interval(pick(g.dice, 5*time.Minute, 15*time.Minute, time.Hour)))
	return g.join(a, b, mapped(a.primaryTags(), func(tag expression) string { return tag.name }), later)
}

// joinWithSummary sets readings beside their own device's aggregates.
func (g *generator) joinWithSummary() relation {
	t, alias := g.anyTable(), g.newAlias()
	series := g.aliased(t)
	names := mapped(series.primaryTags(), func(tag expression) string { return tag.name })
	summary := g.nested(func() *query {
		r, q := g.source(t), newSelect("SELECT")
		for _, e := range append(r.primaryTags(), extreme("max", r.time()).as("latest", extreme("max", r.time()).part)) {
			q.outputs = append(q.outputs, &output{expression: e, item: sql("{0} AS "+e.name, e.part)})
		}
		g.output(q, g.aggregate(r))
		q.tail = sql("{0} GROUP BY {1}", g.fromWhere(r), commas(partsOf(r.primaryTags())...))
		return q
	})
	other := derived(summary, sql("({0}) AS "+alias, summary.whole()), alias, alias+".")
	if g.chance(60) {
		return g.join(series, other, names, sql("{0} = {1}", series.time().part, other.named("latest").part))
	}
	return g.join(series, other, names)
}
