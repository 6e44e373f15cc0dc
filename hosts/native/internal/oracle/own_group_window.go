package oracle

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwdb-mcp-server/core/release"
)

// groupWindow is one of KWDB's windows in a GROUP BY.
type groupWindow struct {
	call *part
	// numbering is a query over the table "chosen", which gives each row again for every window that holds it,
	// with the window's name in window_id. In it, the window "earlier" is the row's group, in order of time.
	numbering *part
	// start and end are what first() and last() of the time give, if that is not the time of a reading.
	start, end string
	// required are conditions that the WHERE must keep.
	required []*part
}

func (g *generator) groupWindow() *query {
	g.isEveryday = g.chance(60)
	t := g.anyTable()
	r := g.relationOf(t, "", "")
	var keys []expression
	switch g.weighted(60, 25, onlyIf(t.isStaggered, 15)) { // rows of the same instant would have no order
	case 0:
		keys = r.primaryTags()
	case 1:
		r.required = g.oneDevice(r)
	}
	earlier := sql("WINDOW earlier AS ({0} ORDER BY {1})", clause("PARTITION BY", commas(partsOf(keys)...)), r.time().part)
	window := pick(g.dice, g.timeWindow, g.timeWindow, g.countWindow, g.sessionWindow, g.stateWindow, g.eventWindow, g.eventWindow)(r, earlier)
	r.required = append(r.required, window.required...)

	q := newSelect("SELECT")
	start := r.time().as("window_start", dialects("first({0})", window.start, r.time().part))
	end := r.time().as("window_end", dialects("last({0})", window.end, r.time().part))
	q.uniqueBy = slices.Concat(keys, []expression{start})
	for _, e := range slices.Concat(keys, []expression{start, end}[:g.between(1, 2)]) {
		g.output(q, e)
	}
	for range g.between(1, 2) {
		e := pick(g.dice, r.measurements()...)
		g.output(q, pick(g.dice, counted("cnt", raw("count(*)")), counted("cnt", sql("count({0})", r.time().part)),
			numeric("avg", e, "{0}"), numeric(pick(g.dice, "sum", "min", "max"), e, "{0}")))
	}
	var having *part
	if g.chance(10) {
		having = optional(raw("count(*) > " + pick(g.dice, "1", "2")))
	}
	q.tail = dialects("{0} GROUP BY {1}{3}", " FROM (WITH chosen AS (SELECT *{0}) {2}) AS numbered WHERE window_id IS NOT NULL GROUP BY {1}{3}",
		g.fromWhere(r), commas(append(partsOf(keys), dialects("{0}", "window_id", window.call))...), window.numbering, clause("HAVING", having))
	return q
}

// ofReadings is a window that begins and ends with a reading.
func ofReadings(call, numbering *part) groupWindow {
	return groupWindow{call: call, numbering: numbering, start: "min({0})", end: "max({0})"}
}

func (g *generator) timeWindow(r relation, _ *part) groupWindow {
	w := pick(g.dice, quarterHour, halfHour, oneHour, oneHour, sixHours, oneDay)
	window := groupWindow{
		call:      sql("TIME_WINDOW({0}, "+g.spelling(w)+")", r.time().part),
		numbering: sql("SELECT *, "+w.truth("{0}")+" AS window_id FROM chosen", r.time().part),
		start:     "window_id", end: "window_id + INTERVAL '" + w.interval + "'",
	}
	if w.length > time.Hour {
		window.end = "(window_id::timestamp + INTERVAL '" + w.interval + "')::timestamptz"
	}
	if slide := pick(g.dice, quarterHour, halfHour); slide.length < w.length && w.length <= time.Hour && g.chance(50) {
		window.call = sql("TIME_WINDOW({0}, "+g.spelling(w)+", "+g.spelling(slide)+")", r.time().part)
		window.numbering = sql(fmt.Sprintf("SELECT chosen.*, %s - back * INTERVAL '%s' AS window_id FROM chosen, generate_series(0, %d) AS back",
			slide.truth("{0}"), slide.interval, w.length/slide.length-1), r.time().part)
	}
	return window
}

func (g *generator) countWindow(_ relation, earlier *part) groupWindow {
	size := g.between(2, 10)
	slide, arguments := size, strconv.Itoa(size)
	if g.chance(35) {
		slide = g.between(max(1, size/3), size)
		arguments += ", " + strconv.Itoa(slide)
	}
	return ofReadings(raw("COUNT_WINDOW("+arguments+")"), sql(
		`SELECT counted.*, window_id FROM (SELECT *, row_number() OVER earlier - 1 AS place FROM chosen {0}) AS counted, `+
			`generate_series(place - place % {2}, greatest(0, place - {1} + 1), -{2}) AS window_id`, earlier, number(size), number(slide)))
}

// counting numbers windows by counting the rows that begin one. Rows before the first belong to none.
func counting(begins, earlier *part) *part {
	return sql(`SELECT *, nullif(count(*) FILTER (WHERE begins) OVER earlier, 0) AS window_id `+
		`FROM (SELECT *, {0} AS begins FROM chosen {1}) AS marked {1}`, begins, earlier)
}

func (g *generator) sessionWindow(r relation, earlier *part) groupWindow {
	gap := pick(g.dice, [2]string{"5m", "5 minutes"}, [2]string{"30m", "30 minutes"}, [2]string{"1h", "1 hour"}, [2]string{"6h", "6 hours"}, [2]string{"1d", "24 hours"})
	return ofReadings(sql("SESSION_WINDOW({0}, '"+gap[0]+"')", r.time().part),
		counting(sql("({0} - lag({0}) OVER earlier <= INTERVAL '"+gap[1]+"') IS NOT TRUE", r.time().part), earlier))
}

// stateWindow takes NULL for no change of state.
func (g *generator) stateWindow(r relation, earlier *part) groupWindow {
	column := r.named(pick(g.dice, "gear", "gear", "ok", "note")).part
	state := column
	if g.chance(25) {
		state = sql("CASE WHEN {0} THEN 1 ELSE 0 END", g.threshold(g.gauge(r)))
	}
	window := ofReadings(sql("STATE_WINDOW({0})", state), counting(sql(
		"{0} IS NOT NULL AND {0} IS DISTINCT FROM latest_known({0}) OVER (earlier ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)", state), earlier))
	if !g.world.version.Has(release.NullStates) {
		window.required = []*part{sql("{0} IS NOT NULL", column)}
	}
	return window
}

// eventWindow runs from a row that meets one condition to the next, or the same, that meets the other. A window
// that is still open at the end is undecided: the manual counts it, and KWDB leaves it out.
func (g *generator) eventWindow(r relation, earlier *part) groupWindow {
	opener, closer := g.gauge(r), g.gauge(r)
	opens, closes := g.threshold(opener), g.threshold(closer)
	// A stretch is the rows up to and including one that closes. Its window begins at its first row that opens.
	window := ofReadings(sql("EVENT_WINDOW({0}, {1})", opens, closes), sql(
		`SELECT *, CASE WHEN max(stretch) FILTER (WHERE {0}) OVER earlier = stretch THEN defined(nullif(stretch, open_stretch)) END AS window_id FROM (`+
			`SELECT *, count(*) FILTER (WHERE {1}) OVER (earlier ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS stretch, `+
			`count(*) FILTER (WHERE {1}) OVER (earlier ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS open_stretch FROM chosen {2}`+
			`) AS stretches {2}`, opens, closes, earlier))
	if !g.world.version.Has(release.NullEvents) {
		window.required = []*part{sql("{0} IS NOT NULL AND {1} IS NOT NULL", opener.part, closer.part)}
	}
	return window
}

func (g *generator) gauge(r relation) expression { return r.named(pick(g.dice, "v", "volt", "n")) }

func (g *generator) threshold(e expression) *part {
	return sql("{0} "+g.inequality()+" {1}", e.part, raw(g.anySample(e)))
}
