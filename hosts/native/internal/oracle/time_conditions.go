package oracle

import (
	"fmt"
	"time"
)

// instant is the time of a reading.
func (g *generator) instant(t expression) time.Time { return mustParse(instantLayout, g.sample(t)) }

// timeFilter is one or two conditions on a time, to be joined with AND.
func (g *generator) timeFilter(t expression) []*part {
	from, to := g.period(g.instant(t))
	bound := func(operator string, at *part) *part { return sql("{0} "+operator+" {1}", t.part, at) }
	after, before := pick(g.dice, ">=", ">=", ">=", ">"), pick(g.dice, "<", "<", "<", "<=")
	switch g.weighted(36, 12, 10, 5, 14, 3, 2, g.unusual(50)) {
	case 0:
		return []*part{bound(after, g.timeConstant(from)), bound(before, g.timeConstant(to))}
	case 1:
		return []*part{sql("{0} "+g.maybeNot()+"BETWEEN {1} AND {2}", t.part, g.timeConstant(from), g.timeConstant(to))}
	case 2:
		return []*part{bound(after, g.timeConstant(from))}
	case 3:
		return []*part{bound(before, g.timeConstant(to))}
	case 4:
		recent := []*part{bound(after, g.ago(from)), bound(before, pick(g.dice, raw("now()"), g.ago(to), g.timeConstant(to)))}
		return recent[:pick(g.dice, 1, 1, 2)]
	case 5:
		return []*part{bound("=", g.timeConstant(g.instant(t)))}
	case 6:
		return []*part{g.comparison(g.dateOf(t))}
	default:
		return g.unusualTimeFilter(t, from, to)
	}
}

func (g *generator) unusualTimeFilter(t expression, from, to time.Time) []*part {
	bound := func(operator string, at *part) *part { return sql("{0} "+operator+" {1}", t.part, at) }
	switch g.weighted(8, 6, 4, 10, 10, 12, 14, 10, 6, 6, 5, 12, 5) {
	case 0:
		other := mustParse(instantLayout, g.anySample(t))
		members := mapped([]time.Time{g.instant(t), other, g.instant(t)}, func(at time.Time) *part { return optional(g.constant(g.timeLiteral(at))) })
		return []*part{sql("{0} "+g.maybeNot()+"IN ({1})", t.part, commas(members...))}
	case 1: // an empty range
		return []*part{bound(">", pick(g.dice, g.timeConstant(to), g.ago(to), g.ago(g.world.now.Add(-7*day)))), bound("<", g.timeConstant(from))}
	case 2: // bounds that repeat or contradict one another
		return []*part{bound(g.inequality(), g.timeConstant(from)), bound(g.inequality(), g.timeConstant(to)), bound(g.operator(), g.timeConstant(g.instant(t)))}
	case 3: // a bound that is finer than a millisecond
		near := g.instant(t).Add(time.Duration(pick(g.dice, -600, -400, -1, 1, 400, 600)) * time.Microsecond)
		return []*part{bound(g.operator(), g.timeConstant(near))}
	case 4:
		return []*part{g.comparison(g.dateOf(t))}
	case 5:
		field := g.field(t)
		return []*part{sql("{0} "+g.operator()+" {1}", field.part, raw(g.sample(field)))}
	case 6:
		local := g.instant(t).In(g.zone)
		midnight := g.timeConstant(time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, g.zone))
		start := sql(pick(g.dice, "date_trunc('day', {0})", "date_trunc('hour', {0})"), t.part)
		if t.isNeverNull && g.chance(35) {
			start = dialects("time_bucket({0}, '1d')", oneDay.truth("{0}"), t.part)
		}
		return []*part{sql("{0} "+pick(g.dice, "=", "=", ">=", "<")+" {1}", start, midnight)}
	case 7:
		return []*part{bound(g.inequality(), g.calendarBound(from))}
	case 8:
		return []*part{bound(g.inequality(), sql("TIMESTAMPTZ {0} "+pick(g.dice, "+", "-")+" {1}", raw(g.timeLiteral(to)), g.interval(pick(g.dice, time.Hour, 6*time.Hour, day))))}
	case 9:
		return []*part{sql("{0} + {1} "+g.inequality()+" {2}", t.part, g.interval(pick(g.dice, time.Hour, 8*time.Hour)), g.timeConstant(to))}
	case 10:
		return []*part{sql("{1} <= {0}", t.part, g.timeConstant(from)), sql("{1} > {0}", t.part, g.timeConstant(to))}
	case 11:
		return []*part{g.comparison(g.localTime(t))}
	default:
		return []*part{bound("<>", g.timeConstant(g.instant(t)))}
	}
}

// period is a range around an instant. It mostly runs between midnights or full hours of the zone.
func (g *generator) period(around time.Time) (from, to time.Time) {
	local := around.In(g.zone)
	switch g.weighted(55, 30, 15) {
	case 0:
		from = time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, g.zone)
		return from.AddDate(0, 0, -pick(g.dice, 0, 0, 1, 3, 30)), from.AddDate(0, 0, pick(g.dice, 1, 1, 2, 7))
	case 1:
		from = around.Truncate(time.Minute).Add(-time.Duration(local.Minute()) * time.Minute)
		return from.Add(-time.Duration(pick(g.dice, 0, 1, 6, 24)) * time.Hour), from.Add(time.Duration(pick(g.dice, 1, 3, 12, 24)) * time.Hour)
	default:
		length := pick(g.dice, 5*time.Minute, 2*time.Hour, 2*day)
		if g.chance(50) {
			return around, around.Add(length)
		}
		return around.Add(-length), around
	}
}

// timeLiteral writes an instant in one of the ways that people do.
func (g *generator) timeLiteral(at time.Time) string {
	const wallClock = "'2006-01-02 15:04:05.999999'"
	local := at.In(g.zone)
	_, offsetBefore := local.Add(-time.Hour).Zone()
	_, offsetAfter := local.Add(time.Hour).Zone()
	isUnambiguous, isMidnight := offsetBefore == offsetAfter, local.Format("15:04:05.999999") == "00:00:00"
	switch g.weighted(onlyIf(isMidnight, 100), onlyIf(isUnambiguous, 45), 15, 15, 10, 5) {
	case 0:
		return local.Format("'2006-01-02'")
	case 1:
		return local.Format(wallClock)
	case 2:
		return at.UTC().Format("'2006-01-02T15:04:05.999999Z'")
	case 3:
		return local.Format(instantLayout)
	case 4:
		return at.UTC().Format("'2006-01-02 15:04:05.999999+00'")
	default:
		return at.In(pick(g.dice, zones...)).Format("'2006-01-02T15:04:05.999999-07:00'")
	}
}

// timeConstant is an instant as a literal, a typed literal or a parameter.
func (g *generator) timeConstant(at time.Time) *part {
	literal := g.timeLiteral(at)
	isDate := len(literal) == len("'2006-01-02'")
	switch g.weighted(85, 4, 4, onlyIf(isDate, g.unusual(8))) {
	case 0:
		return g.constant(literal)
	case 1:
		return shrinksTo(raw(literal), raw("TIMESTAMPTZ "+literal))
	case 2:
		return shrinksTo(raw(literal), sql("{0}::timestamptz", g.constant(literal)))
	default:
		return shrinksTo(raw(literal), raw(pick(g.dice, "DATE ", "TIMESTAMP ")+literal))
	}
}

// ago is about the given time, counted from now().
func (g *generator) ago(at time.Time) *part {
	since := g.world.now.Truncate(day).Sub(at)
	unit := pick(g.dice, day, day, time.Hour)
	if since < -unit {
		return sql("now() + {0}", g.interval(-since.Truncate(unit)))
	}
	return sql(pick(g.dice, "now()", "now()", "now()", "NOW()", "current_timestamp")+" - {0}", g.interval(max(unit, since.Truncate(unit)+unit)))
}

// calendarBound is about the given time, counted from the start of today.
func (g *generator) calendarBound(at time.Time) *part {
	days := max(0, int(g.world.now.Truncate(day).Sub(at)/day))
	return raw(fmt.Sprintf(pick(g.dice, "current_date - %d", "current_date - INTERVAL '%d days'", "date_trunc('day', now()) - INTERVAL '%d days'"), days))
}

// interval is a length of time, in the standard's words or in KWDB's short form.
func (g *generator) interval(length time.Duration) *part {
	count, unit := length/time.Minute, "minute"
	switch {
	case length%day == 0:
		count, unit = length/day, "day"
	case length%time.Hour == 0:
		count, unit = length/time.Hour, "hour"
	}
	standard := fmt.Sprintf("INTERVAL '%d %s'", count, unit)
	if count != 1 {
		standard = fmt.Sprintf("INTERVAL '%d %ss'", count, unit)
	}
	if g.chance(35) {
		return shrinksTo(raw(standard), dialects(fmt.Sprintf("%d%c", count, unit[0]), standard))
	}
	return raw(standard)
}
