//go:build kwdb

package properties_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/sqltext"
)

// primaryTag is a tag's definition, the values that devices have, and values near those that none has.
type primaryTag struct {
	name, sqlType  string
	stored, absent []string
}

var primaryTags = []primaryTag{
	{"dev", "INT4", []string{"1", "-2"}, []string{"4294967297", "7", "1.5"}},
	{"site", "VARCHAR(3)", []string{"abc", "o'k"}, []string{"abcd", "abcdef", "ab", "abc\x00", ""}},
	{"unit", "INT2", []string{"0", "300"}, []string{"65536", "65836"}},
	{"code", "CHAR(2)", []string{"a", "a "}, []string{"a  ", "a\x00", "A"}},
	{"town", "NCHAR(2)", []string{"北京", "北"}, []string{"北京市", "京"}},
	{"live", "BOOL", []string{"true", "false"}, []string{"true"}},
	{"serial", "INT8", []string{"9007199254740993", "9007199254740992"}, []string{"99999999999999999999"}},
}

func (p primaryTag) literal(value string) string {
	if !strings.Contains(p.sqlType, "CHAR") {
		return value
	}
	return sqltext.QuoteString(value)
}

// reading has a value for each of its table's primary tags.
type reading struct {
	at   time.Time
	tags []string
}

// condition is SQL, and whether it is true of a reading. It holds no NOT around a NULL, so unknown is false.
type condition struct {
	sql   string
	holds func(reading) bool
}

// filterMaker makes the conditions of one statement.
type filterMaker struct {
	*rand.Rand
	tags  []primaryTag
	times []time.Time
	unit  time.Duration
	zone  *time.Location

	usesParams bool
	// params are the placeholders' values, and literals the same in SQL.
	params   []*string
	literals []string
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (m *filterMaker) value(text *string, literal string) string {
	if !m.usesParams || m.IntN(4) == 0 {
		return literal
	}
	m.params, m.literals = append(m.params, text), append(m.literals, literal)
	return "$" + strconv.Itoa(len(m.params))
}

// time is at or beside a stored one, far from all, or NULL.
func (m *filterMaker) time() (sql string, at *time.Time) {
	if m.IntN(20) == 0 {
		return m.value(nil, "NULL"), nil
	}
	t := oneOf(m.Rand, m.times...).Add(oneOf(m.Rand, 0, 0, 0, 0, 0, m.unit, -m.unit, m.unit/2, -m.unit/10, time.Hour))
	if m.IntN(20) == 0 {
		t = time.Date(oneOf(m.Rand, 1950, 1969, 2300, 9999), 1, 1, 0, 0, 0, 0, time.UTC)
	}
	text := t.In(oneOf(m.Rand, time.UTC, time.FixedZone("", 19800), time.FixedZone("", -8*3600))).
		Format(oneOf(m.Rand, time.RFC3339Nano, "2006-01-02 15:04:05.999999999-07:00", "2006/1/2 15:04:05.999999999 -0700"))
	if m.IntN(2) == 0 && t.Year() == m.times[0].Year() {
		text = strings.TrimSuffix(t.In(m.zone).Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
	}
	return m.value(&text, "'"+text+"'"), &t
}

func (m *filterMaker) timeComparison(operators ...string) condition {
	operator := oneOf(m.Rand, operators...)
	sql, at := m.time()
	c := condition{"ts " + operator + " " + sql, func(r reading) bool {
		return at != nil && strings.Contains(strings.Replace(operator, "!=", "<>", 1), string("<=>"[r.at.Compare(*at)+1]))
	}}
	if m.IntN(5) == 0 {
		c.sql = sql + " " + cmp.Or(map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<="}[operator], operator) + " ts"
	}
	return c
}

func (m *filterMaker) timeList(negated bool) condition {
	var texts []string
	var times []*time.Time
	for range 1 + m.IntN(4) {
		sql, at := m.time()
		texts, times = append(texts, sql), append(times, at)
	}
	lists := func(r reading) bool {
		return slices.ContainsFunc(times, func(at *time.Time) bool { return at != nil && at.Equal(r.at) })
	}
	if negated {
		return condition{"ts NOT IN (" + strings.Join(texts, ", ") + ")", func(r reading) bool { return !lists(r) && !slices.Contains(times, nil) }}
	}
	return condition{"ts IN (" + strings.Join(texts, ", ") + ")", lists}
}

func (m *filterMaker) between() condition {
	fromSQL, from := m.time()
	toSQL, to := m.time()
	early := func(r reading) bool { return from != nil && r.at.Before(*from) }
	late := func(r reading) bool { return to != nil && r.at.After(*to) }
	if m.IntN(3) == 0 {
		return condition{"ts NOT BETWEEN " + fromSQL + " AND " + toSQL, func(r reading) bool { return early(r) || late(r) }}
	}
	return condition{"ts BETWEEN " + fromSQL + " AND " + toSQL, func(r reading) bool { return from != nil && to != nil && !early(r) && !late(r) }}
}

// tagIn matches tag i with one value by =, or with more by IN.
func (m *filterMaker) tagIn(i, count int) condition {
	tag := m.tags[i]
	var texts, values []string
	for range count {
		value := oneOf(m.Rand, tag.stored...)
		switch m.IntN(25) {
		case 0:
			texts = append(texts, m.value(nil, "NULL"))
			continue
		case 1, 2:
			value = oneOf(m.Rand, tag.absent...)
		}
		texts, values = append(texts, m.value(&value, tag.literal(value))), append(values, value)
	}
	sql := oneOf(m.Rand, tag.name+" = "+texts[0], tag.name+"="+texts[0], texts[0]+" = "+tag.name)
	if count > 1 {
		sql = tag.name + " IN (" + strings.Join(texts, ", ") + ")"
	}
	return condition{sql, func(r reading) bool { return slices.Contains(values, r.tags[i]) }}
}

func (m *filterMaker) joined(word string, parts []condition) condition {
	m.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	var texts []string
	for _, part := range parts {
		texts = append(texts, part.sql)
	}
	return condition{fmt.Sprintf("(%s)", strings.Join(texts, " "+word+" ")), func(r reading) bool {
		if word == "OR" {
			return slices.ContainsFunc(parts, func(c condition) bool { return c.holds(r) })
		}
		return !slices.ContainsFunc(parts, func(c condition) bool { return !c.holds(r) })
	}}
}

// everyday has = on some tags, or on all, and a range or a list of times unless it is for devices.
func (m *filterMaker) everyday(devices bool) condition {
	var parts []condition
	allTags := devices || m.IntN(2) == 0
	for i := range m.tags {
		if allTags || m.IntN(2) == 0 {
			parts = append(parts, m.tagIn(i, 1))
		}
	}
	switch shape := m.IntN(6); {
	case devices, shape == 0 && parts != nil:
	case shape < 2:
		parts = append(parts, m.timeComparison("<", "<=", "=", ">", ">="))
	case shape == 2:
		parts = append(parts, m.timeList(false))
	default:
		parts = append(parts, m.timeComparison(">", ">="), m.timeComparison("<", "<="))
	}
	return m.joined("AND", parts)
}

func (m *filterMaker) wild(depth int, devices bool) condition {
	switch shape := m.IntN(10); {
	case depth > 0 && shape < 7:
		return m.joined(oneOf(m.Rand, "AND", "AND", "OR"), []condition{m.wild(depth-1, devices), m.wild(depth-1, devices)})
	case devices && shape > 2, shape == 9:
		return m.everyday(devices)
	case shape < 2:
		return m.tagIn(m.IntN(len(m.tags)), 1+shape)
	case shape == 2:
		return m.timeList(m.IntN(2) == 0)
	case shape == 3:
		return m.between()
	}
	return m.timeComparison("<", "<=", "=", ">", ">=", "!=", "<>")
}
