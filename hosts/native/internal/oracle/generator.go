package oracle

import (
	"time"
	_ "time/tzdata" // the zones are the same on every machine

	"kwdb-mcp-server/core/release"
)

var zones = mapped([]string{
	"UTC", "Asia/Shanghai", "America/New_York", "Europe/Berlin", "Asia/Kolkata", "Asia/Kathmandu", "Australia/Lord_Howe",
}, func(name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return zone
})

// generator draws one query.
type generator struct {
	dice
	world *world
	zone  *time.Location
	// isEveryday keeps to plain conditions, columns and aggregates.
	isEveryday bool
	hasParams  bool
	// focus picks the row of each table that most constants come from, so that conditions agree and rows are found.
	focus int
	// depth is how many queries enclose the one that is being drawn.
	depth int
	// aliases are those of columns so far. None is used twice, so none hides a nested query's column.
	aliases         map[string]bool
	tableAliasCount int
}

// family is a kind of query.
type family struct {
	name       string
	weight     int
	isEveryday bool
	draw       func(*generator) *query
}

func families(version release.Version) []family {
	overOneTable := func(shape func(*generator, relation) *query) func(*generator) *query {
		return func(g *generator) *query { return shape(g, g.source(g.anyTable())) }
	}
	return []family{
		{"everyday rows", 130, true, overOneTable((*generator).rows)},
		{"everyday totals", 70, true, overOneTable((*generator).totals)},
		{"everyday groups", 100, true, overOneTable((*generator).groups)},
		{"everyday buckets", 130, true, overOneTable((*generator).buckets)},
		{"everyday latest", 50, true, overOneTable((*generator).latest)},
		{"everyday distinct", 20, true, overOneTable((*generator).distinct)},
		{"rows", 60, false, overOneTable((*generator).rows)},
		{"totals", 30, false, overOneTable((*generator).totals)},
		{"groups", 40, false, overOneTable((*generator).groups)},
		{"buckets", 45, false, overOneTable((*generator).buckets)},
		{"latest", 10, false, overOneTable((*generator).latest)},
		{"distinct", 10, false, overOneTable((*generator).distinct)},
		{"distinct on", 10, false, overOneTable((*generator).distinctOn)},
		{"window functions", 25, false, overOneTable((*generator).windowed)},
		{"subquery in from", 35, false, (*generator).overSubquery},
		{"subquery in where", 35, false, (*generator).withSubqueryCondition},
		{"subquery in select", 10, false, (*generator).withScalarSubqueries},
		{"cte", 20, false, (*generator).overCTE},
		{"set operation", 20, false, (*generator).setOperation},
		{"join", 70, false, (*generator).overJoin},
		{"wall clocks", 30, false, (*generator).overWallClocks},
		{"own group window", 35, false, (*generator).groupWindow},
		{"own gapfill", 15, false, (*generator).gapfill},
		{"own fill", onlyIf(version.Has(release.Fill), 6), false, (*generator).fill},
		{"own twa and elapsed", 8, false, overOneTable((*generator).timeWeighted)},
		{"own diff", 8, false, overOneTable((*generator).differences)},
		{"own extreme row", onlyIf(version.Has(release.ExtremeRows), 8), false, overOneTable((*generator).extremeRow)},
	}
}

// trial is a query, and the connection that it is sent on.
type trial struct {
	seed   int
	family string
	query  *query
	zone   *time.Location
	// hasAutoLimit says that the server has its default options. Otherwise it adds no LIMIT.
	hasAutoLimit bool
}

// newTrial draws a seed's trial. Each attempt is another query of the same family, in the same zone.
func newTrial(w *world, seed, attempt int) trial {
	d := newDice(uint64(seed), 1)
	all := families(w.version)
	f := all[d.weighted(mapped(all, func(f family) int { return f.weight })...)]
	t := trial{seed: seed, family: f.name, zone: zones[d.weighted(30, 22, 14, 14, 10, 4, 6)], hasAutoLimit: d.chance(70)}

	g := &generator{dice: newDice(uint64(seed), uint64(2+attempt)), world: w, zone: t.zone, isEveryday: f.isEveryday, aliases: map[string]bool{}}
	g.hasParams, g.focus = g.chance(15), g.IntN(1<<20)
	t.query = f.draw(g)
	g.finish(t.query)
	return t
}

// nested draws a query that goes inside another. Its outputs all have names.
func (g *generator) nested(draw func() *query) *query {
	wasEveryday := g.isEveryday
	g.depth++
	g.isEveryday = g.chance(70)
	q := draw()
	g.depth--
	g.isEveryday = wasEveryday
	return q
}

// unusual is a weight that an everyday query does not have.
func (g *generator) unusual(weight int) int { return onlyIf(!g.isEveryday, weight) }

// constant is a literal, or a parameter with its value.
func (g *generator) constant(literal string) *part {
	if g.hasParams && g.chance(70) {
		return placeholder(literal)
	}
	return raw(literal)
}

// sample is a value that the expression has, or might have.
func (g *generator) sample(e expression) string {
	if len(e.samples) > 0 && g.chance(75) && e.samples[g.focus%len(e.samples)] != null {
		return e.samples[g.focus%len(e.samples)]
	}
	return g.anySample(e)
}

func (g *generator) anySample(e expression) string {
	if known := filtered(e.samples, func(literal string) bool { return literal != null }); len(known) > 0 {
		return pick(g.dice, known...)
	}
	return map[kind]string{textKind: "'none'", boolKind: "true", integerKind: "1", floatKind: "1.5"}[e.kind]
}
