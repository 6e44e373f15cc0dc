package oracle

import (
	"fmt"
	"time"
)

// anyZone is the connection's zone as often as another, as a literal.
func (g *generator) anyZone() string {
	return "'" + pick(g.dice, g.zone, pick(g.dice, zones...)).String() + "'"
}

// localTime is an instant as a TIMESTAMP with no zone.
func (g *generator) localTime(t expression) expression {
	local := t.as("local_time", sql(pick(g.dice, "{0}::timestamp", "({0} AT TIME ZONE "+g.anyZone()+")", "timezone("+g.anyZone()+", {0})"), t.part))
	local.kind, local.samples = wallClockKind, g.localSamples(t, "'2006-01-02 15:04:05'")
	return local
}

// localBucket cuts an instant on the clock of a named zone, and perhaps makes an instant of it again.
func (g *generator) localBucket(t expression) expression {
	zone, unit, layout := g.anyZone(), "day", "'2006-01-02 00:00:00'"
	if g.chance(50) {
		unit, layout = "hour", "'2006-01-02 15:00:00'"
	}
	local := t.as("local_"+unit, sql("date_trunc('"+unit+"', {0} AT TIME ZONE "+zone+")", t.part))
	if g.chance(35) {
		return t.as("start_of_"+unit, sql("({0} AT TIME ZONE "+zone+")", local.part))
	}
	local.kind, local.samples = wallClockKind, g.localSamples(t, layout)
	return local
}

// wallClockScalar computes a time from a TIMESTAMP with no zone.
func (g *generator) wallClockScalar(e expression) expression {
	other := raw("TIMESTAMP " + g.anySample(e))
	switch g.weighted(30, 20, 30, 20) {
	case 0:
		return e.as("chosen_time", sql(pick(g.dice, "coalesce({0}, {1})", "nullif({0}, {1})", "greatest({0}, {1})", "least({0}, {1})"), e.part, other))
	case 1:
		return e.as("later_time", sql("({0} + {1})", e.part, g.interval(time.Hour)))
	case 2:
		asInstant := sql(pick(g.dice, "{0}::timestamptz", "({0} AT TIME ZONE "+g.anyZone()+")"), e.part)
		return expression{name: "moment", kind: floatKind, exactness: approximate, samples: []string{"1720000000"},
			part: dialects("(extract(epoch FROM {0}) - 1.7e9)", "(extract(epoch FROM {0})::float8 - 1.7e9)", asInstant)}
	default:
		return expression{name: "is_that_time", kind: boolKind, part: sql("(CASE {0} WHEN {1} THEN true ELSE false END)", e.part, other)}
	}
}

// seenAt draws wall times, half of them in the hours in which some zone's clocks go forward, read as UTC.
func seenAt(d dice) string {
	if d.chance(50) {
		hour := pick(d, "2024-03-31 00", "2024-03-31 01", "2024-03-31 02", "2024-03-10 02", "2024-03-10 06", "2024-03-10 07", "2024-10-05 15")
		return "'" + hour + ":" + pick(d, "10", "15", "40", "45") + ":00'"
	}
	return fmt.Sprintf("'2024-%02d-%02d %02d:30:00'", pick(d, 1, 7), d.between(1, 3), d.between(0, 23))
}

// overWallClocks sorts, compares and picks wall times, in each place where SQL does so.
func (g *generator) overWallClocks() *query {
	r := g.source(g.smallTable())
	seen := r.named("seen")
	e := pick(g.dice, seen, seen, g.localTime(r.time()), g.wallClockScalar(seen))
	if e.kind != wallClockKind {
		q := newSelect("SELECT")
		q.tail = g.fromWhere(r)
		g.output(q, e)
		return q
	}
	other := pick(g.dice, seen.part, r.time().part, raw(g.anySample(seen)), g.localTime(r.time()).part)
	matching := func(condition *part) *query {
		return g.grouped(r, nil, []expression{counted("matching", sql("count(*) FILTER (WHERE {0})", condition))})
	}
	q := newSelect("SELECT DISTINCT")
	switch g.IntN(8) {
	case 0:
		return g.grouped(r, []expression{e}, g.aggregates(r))
	case 1:
		return g.grouped(r, g.groupingColumns(r), []expression{extreme(pick(g.dice, "min", "max"), e)})
	case 2:
		return matching(g.comparison(e))
	case 3:
		return matching(sql(pick(g.dice, "{0} "+g.operator()+" {1}", "{0} IS DISTINCT FROM {1}", "{0} = ANY (ARRAY[{1}::timestamp])"), e.part, other))
	case 4:
		inner := g.aliased(g.smallTable())
		return matching(sql("{0} IN ({1})", e.part, g.selectOne(inner, inner.named("seen").part)))
	case 5:
		rank := counted("place", sql("dense_rank() OVER (ORDER BY {0})", sorted(e.part, g.chance(50))))
		return g.readingsWith(r, rank, extreme("max", e).as("latest_time", sql("max({0}) OVER ()", e.part)))
	case 6:
		q = newSelect("SELECT")
	}
	q.tail = g.fromWhere(r)
	g.output(q, e)
	return q
}
