package oracle

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// gapfill has time_bucket_gapfill(), which adds the empty buckets between each group's first and last.
//
// PostgreSQL's query groups as usual, and then repeats each bucket's row for every empty bucket after it:
// step counts those from 0, and steps is how many there are up to the next full bucket.
func (g *generator) gapfill() *query {
	g.isEveryday = g.chance(60)
	r, w := g.relationOf(g.anyTable(), "", ""), pick(g.dice, quarterHour, halfHour, oneHour, oneHour, sixHours, oneDay, oneDay)
	middle := g.instant(r.time()).Truncate(time.Hour)
	reach := time.Hour + time.Duration(g.between(4, 20))*w.length
	r.required = []*part{sql("{0} >= {1} AND {0} < {2}", r.time().part, g.timeConstant(middle.Add(-reach)), g.timeConstant(middle.Add(reach)))}
	var keys []expression
	if g.chance(40) {
		keys = r.primaryTags()
	}
	cut, startOf := r.time(), w.truth
	if g.chance(25) {
		cut = g.localTime(cut)
		startOf = func(wall string) string {
			return fmt.Sprintf("date_bin('%.0f seconds', %s, TIMESTAMP '2000-01-01')", w.length.Seconds(), wall)
		}
	}
	q := newSelect("SELECT")
	bucket := cut.as("bucket", dialects("time_bucket_gapfill({0}, "+g.spelling(w)+")", "filled_start", cut.part))
	q.outputs = []*output{{expression: bucket, alias: "bucket", item: sql("{0} AS bucket", bucket.part)}}
	q.uniqueBy = append([]expression{bucket}, keys...)
	for _, key := range keys {
		g.output(q, key)
	}
	grouped := append(partsOf(keys), sql(startOf("{0}")+" AS full_start, lead("+startOf("{0}")+") OVER later AS next_start", cut.part))
	for i := range g.between(1, 2) {
		function := pick(g.dice, "avg", "avg", "avg", "max", "sum")
		aggregate := numeric(function, r.named(pick(g.dice, "v", "v", "volt", "extra")), "{0}")
		grouped = append(grouped, sql(fmt.Sprintf("{0} AS value_%[1]d, lead({0}) OVER later AS next_%[1]d", i), aggregate.part))
		g.output(q, g.interpolated(aggregate, "value_"+strconv.Itoa(i), "next_"+strconv.Itoa(i)))
	}
	q.tail = dialects("{0} GROUP BY {1}",
		" FROM (SELECT {2}{0} GROUP BY {3} WINDOW later AS ({4} ORDER BY "+startOf("{5}")+")) AS buckets, LATERAL ("+
			"SELECT filled_start, row_number() OVER (ORDER BY filled_start) - 1 AS step, count(*) OVER () AS steps FROM ("+
			"SELECT DISTINCT "+startOf("tick")+" AS filled_start "+
			"FROM generate_series(full_start, coalesce(next_start - INTERVAL '1 second', full_start), '15 minutes') AS tick) AS starts) AS filled",
		g.fromWhere(r), commas(pickSome(g.dice, 1+len(keys), append(partsOf(keys), raw("bucket")))...),
		commas(grouped...), commas(append(partsOf(keys), raw("full_start"))...), clause("PARTITION BY", commas(partsOf(keys)...)), cut.part)
	return q
}

// interpolated fills the empty buckets of an aggregate, which PostgreSQL has in the columns value and next.
func (g *generator) interpolated(aggregate expression, value, next string) expression {
	mode := pick(g.dice,
		[2]string{"{0}", "NULL"}, [2]string{"interpolate({0}, NULL)", "NULL"}, [2]string{"interpolate({0}, '0')", "0"},
		[2]string{"interpolate({0}, PREV)", value}, [2]string{"interpolate({0}, 'prev')", value}, [2]string{"interpolate({0}, NEXT)", next},
		[2]string{"interpolate({0}, 'linear')", fmt.Sprintf("%[1]s + (%[2]s - %[1]s) * step / steps", value, next)},
		[2]string{"interpolate({0}, LINEAR)", fmt.Sprintf("%[1]s + (%[2]s - %[1]s) * step / steps", value, next)})
	filled := aggregate.as(aggregate.name, approximately(dialects(mode[0], "CASE WHEN step = 0 THEN "+value+" ELSE "+mode[1]+" END", aggregate.part)))
	filled.exactness = approximate
	return filled
}

// fill has FILL(…), which estimates devices' values at one instant. The manual does not describe it. As
// KWDB's own tests show it, each column is filled by itself, from the nearest values that are not NULL.
func (g *generator) fill() *query {
	t := g.anyTable()
	r, focus := g.relationOf(t, "", ""), t.rows[g.focus%len(t.rows)]
	instant := focus.time().Truncate(time.Second).Add(pick(g.dice, 0, 0, time.Second, -7*time.Minute, 40*time.Minute))
	at := raw("TIMESTAMPTZ " + instantLiteral(instant))

	// What FILL gives for a device whose readings were all deleted is not defined, so all of these have some.
	devices, listed := g.oneDevice(r), t.primaryTags[0]
	if g.chance(40) {
		kin := filtered(t.rows, func(other row) bool { return slices.Equal(t.device(other)[1:], t.device(focus)[1:]) })
		devices[0] = sql("{0} IN ({1}, {2})", r.columns[listed].part, raw(focus[listed]), raw(pick(g.dice, kin...)[listed]))
	}
	mode, reach, arguments := pick(g.dice, "EXACT", "PREVIOUS", "PREVIOUS", "NEXT", "CLOSER", "LINEAR", "CONSTANT"), "100 years", ""
	switch {
	case mode == "CONSTANT":
		arguments = ", 7"
	case (mode == "PREVIOUS" || mode == "NEXT") && g.chance(40):
		reach, arguments = "1 hour", ", 3600000"
	}
	q := newSelect("SELECT")
	q.isFinished = true
	g.output(q, r.time().as(r.time().name, dialects("{0}", "{1}", r.time().part, at)))
	for _, tag := range r.primaryTags() {
		g.output(q, tag)
	}
	for _, name := range pickSome(g.dice, g.between(1, 2), []string{"v", "volt", "extra"}) {
		e := r.named(name)
		e.part = approximately(dialects("{0}", "fill('"+mode+"', {2}, '"+reach+"', array_agg({1}), array_agg({0}))", e.part, r.time().part, at))
		g.output(q, e)
	}
	q.tail = dialects(" FROM {0} WHERE {1} AND {2} = {3} FILL("+mode+arguments+")", " FROM {0} WHERE {1} GROUP BY {4}",
		r.from, joined(" AND ", devices...), r.time().part, g.constant(g.timeLiteral(instant)), commas(partsOf(r.primaryTags())...))
	return q
}
