package oracle

import (
	"strconv"
	"time"
)

// scalar computes something from a column.
func (g *generator) scalar(r relation, e expression) expression {
	var result expression
	switch {
	case g.chance(12):
		return expression{name: "label", kind: textKind, samples: []string{"'high'", "'low'"},
			part: sql("CASE WHEN {0} THEN 'high' ELSE 'low' END", g.condition(r, 1))}
	case e.kind == instantKind:
		result = g.timeScalar(e)
	case e.kind == wallClockKind && g.chance(80):
		result = g.wallClockScalar(e)
	case e.kind != wallClockKind && e.kind != dateKind && !e.isFloat4 && g.chance(25):
		result = e.as("known_"+e.name, sql("coalesce({0}, {1})", e.part, raw(g.anySample(e))))
	case e.isNumber() && !e.isHuge:
		result = g.arithmetic(e)
	case e.kind == textKind:
		result = e.as("changed_"+e.name, sql(pick(g.dice, "upper({0})", "lower({0})", "({0} || '!')", "substring({0}, 1, 2)"), e.part))
	default:
		return expression{part: sql("({0} IS NULL)", e.part), name: "lacks_" + e.name, kind: boolKind}
	}
	return result
}

func (g *generator) arithmetic(e expression) expression {
	template := pick(g.dice, "({0} * 2)", "({0} + 1)", "({0} - 10)", "abs({0})", "(-{0})", "({0} * 1000)")
	result := e.as("scaled_"+e.name, shrinksTo(e.part, sql(template, e.widened())))
	switch {
	case e.kind == integerKind && g.chance(20):
		result.kind, result.part = decimalKind, dialects("({0} / 2)", "({0} / 2.0)", e.part)
	case e.kind == integerKind && g.chance(20):
		result.part = sql("({0} % 3)", e.part)
	case e.kind == integerKind: // PostgreSQL's small integers overflow, and KWDB's do not
		result.part = shrinksTo(e.part, sql(template, dialects("{0}", "{0}::int8", e.part)))
	case e.kind == floatKind && e.exactness != approximate && g.chance(25):
		result.part = sql(pick(g.dice, "floor({0})", "ceil({0})", "({0} / 4)"), e.widened())
	}
	result.isFloat4 = false
	return result
}

// width is the length of a bucket.
type width struct {
	// spellings are what KWDB takes.
	spellings []string
	// interval is what PostgreSQL takes, and unit is its date_trunc for widths of a month or more.
	interval, unit string
	length         time.Duration
}

var (
	quarterHour = width{[]string{"15m", "15min", "15 minutes", "900s"}, "15 minutes", "", 15 * time.Minute}
	halfHour    = width{[]string{"30m", "30 minutes"}, "30 minutes", "", 30 * time.Minute}
	oneHour     = width{[]string{"1h", "1h", "1 hour", "60m", "3600s"}, "1 hour", "", time.Hour}
	twoHours    = width{[]string{"2h"}, "2 hours", "", 2 * time.Hour}
	sixHours    = width{[]string{"6h", "6 hours"}, "6 hours", "", 6 * time.Hour}
	oneDay      = width{[]string{"1d", "1d", "1 day"}, "1 day", "", day}
	oneMonth    = width{[]string{"1mon", "1 month"}, "1 mon", "month", 31 * day}

	commonWidths = []width{
		{[]string{"1m", "60s"}, "1 minute", "", time.Minute}, {[]string{"5m", "5 minutes"}, "5 minutes", "", 5 * time.Minute},
		quarterHour, halfHour, oneHour, oneHour, oneHour, oneHour, sixHours, oneDay, oneDay, oneDay, oneDay,
		{[]string{"1w", "1 week", "7d"}, "7 days", "", 7 * day}, oneMonth,
	}
	rareWidths = []width{
		{[]string{"500ms"}, "0.5 seconds", "", time.Second / 2}, {[]string{"10s"}, "10 seconds", "", 10 * time.Second},
		{[]string{"7m"}, "7 minutes", "", 7 * time.Minute}, {[]string{"10m"}, "10 minutes", "", 10 * time.Minute},
		twoHours, {[]string{"4h"}, "4 hours", "", 4 * time.Hour}, {[]string{"12h"}, "12 hours", "", 12 * time.Hour},
		{[]string{"24h"}, "1 day", "", day}, {[]string{"2d"}, "2 days", "", 2 * day}, {[]string{"30d"}, "30 days", "", 30 * day},
		{[]string{"3mon"}, "3 mons", "quarter", 92 * day}, {[]string{"1y", "1 year"}, "1 year", "year", 366 * day},
	}
)

// truth is PostgreSQL's expression for the start of the bucket that holds an instant.
func (w width) truth(instant string) string {
	switch {
	case w.unit != "":
		return "date_trunc('" + w.unit + "', " + instant + ")"
	case w.length <= time.Hour:
		return "short_bucket(" + instant + ", '" + w.interval + "')"
	default:
		return "long_bucket(" + instant + ", '" + w.interval + "')"
	}
}

func (g *generator) spelling(w width) string { return "'" + pick(g.dice, w.spellings...) + "'" }

func (g *generator) anyWidth() width {
	if g.chance(88) {
		return pick(g.dice, commonWidths...)
	}
	w := pick(g.dice, rareWidths...)
	if w.length == twoHours.length && g.zone.String() == "Europe/Berlin" {
		return sixHours // 02:00 comes twice in autumn, so that bucket has no one start
	}
	return w
}

// bucket is a period of time to group by.
func (g *generator) bucket(t expression) expression {
	name := pick(g.dice, "bucket", "bucket", "b", "period")
	if t.role == timeRole && g.chance(5) {
		name = t.name // an alias that hides the column
	}
	switch g.weighted(onlyIf(t.isNeverNull, 60), 22, 8, 3+g.unusual(12), 3+g.unusual(12)) {
	case 0:
		w := g.anyWidth()
		return t.as(name, dialects("time_bucket({0}, "+g.spelling(w)+")", w.truth("{0}"), t.part))
	case 1:
		unit := pick(g.dice, "minute", "hour", "hour", "hour", "day", "day", "day", "week", "month")
		if g.chance(g.unusual(15)) {
			unit = pick(g.dice, "second", "quarter", "year", "decade")
		}
		return t.as(name, sql("date_trunc('"+unit+"', {0})", t.part))
	case 2:
		return g.dateOf(t)
	case 3:
		return g.field(t)
	default:
		return g.localBucket(t)
	}
}

func (g *generator) dateOf(t expression) expression {
	date := t.as("on_day", sql(pick(g.dice, "{0}::date", "{0}::date", "CAST({0} AS DATE)"), t.part))
	date.kind, date.samples = dateKind, g.localSamples(t, "'2006-01-02'")
	return date
}

// field extracts a number from a time.
func (g *generator) field(t expression) expression {
	name := pick(g.dice, "hour", "hour", "hour", "dow", "day", "month", "year", "minute", "isodow", "doy", "week", "quarter")
	at := g.instant(t).In(g.zone)
	_, week := at.ISOWeek()
	value := map[string]int{
		"hour": at.Hour(), "dow": int(at.Weekday()), "day": at.Day(), "month": int(at.Month()), "year": at.Year(), "minute": at.Minute(),
		"isodow": int(at.Weekday()+6)%7 + 1, "doy": at.YearDay(), "week": week, "quarter": int(at.Month()+2) / 3,
	}[name]
	return expression{name: name + "_number", kind: floatKind, samples: []string{strconv.Itoa(value)},
		part: dialects("extract("+name+" FROM {0})", "extract("+name+" FROM {0})::float8", t.part)}
}

func (g *generator) localSamples(t expression, layout string) []string {
	return []string{g.instant(t).In(g.zone).Format(layout), g.instant(t).In(g.zone).Format(layout)}
}

func (g *generator) timeScalar(t expression) expression {
	switch g.weighted(50, 15, 40, 15) {
	case 0:
		bucket := g.bucket(t)
		bucket.name = "period"
		return bucket
	case 1:
		return expression{name: "seconds", kind: floatKind, exactness: approximate, samples: []string{strconv.FormatInt(g.instant(t).Unix(), 10)},
			part: dialects("extract(epoch FROM {0})", "extract(epoch FROM {0})::float8", t.part)}
	case 2:
		return g.localTime(t)
	default:
		return t.as("shifted", sql("({0} "+pick(g.dice, "+", "-")+" {1})", t.part, g.interval(pick(g.dice, 30*time.Minute, time.Hour, 8*time.Hour))))
	}
}
