package preview

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
)

// moment is a time that a WHERE compares the time column with.
type moment struct {
	// floor is the last time up to it that the column can hold. isFiner says that this is an earlier one.
	floor   time.Time
	isFiner bool
	literal string
}

func (f *filter) readTimes(operator string, values [][]byte) ([]selection, error) {
	moments := make([]*moment, len(values)) // nil is NULL
	for i, value := range values {
		if value == nil {
			continue
		}
		at, ok := timetext.ParseLiteral(string(value), f.zone)
		if !ok {
			return nil, fmt.Errorf("%.40q is not a time in the form 2026-01-15 08:00:00, with or without an offset", value)
		}
		m := &moment{floor: at.Truncate(f.unit()), literal: sqltext.QuoteString(string(value))}
		if m.isFiner = !m.floor.Equal(at); m.isFiner {
			f.noteFlaw(m.literal + " has more digits than the column keeps")
			m.literal = timetext.Literal(m.floor)
		}
		moments[i] = m
	}
	switch operator {
	case "<", "<=":
		f.noteBounded(f.table.TimeColumn(), lastTime)
		return f.upTo(moments[0], operator), nil
	case ">", ">=":
		f.noteBounded(f.table.TimeColumn(), firstTime)
		return f.from(moments[0], operator), nil
	case "=", "in":
		f.noteBounded(f.table.TimeColumn(), firstTime, lastTime)
		return listOf(moments), nil
	}
	f.noteFlaw("it has " + strings.ToUpper(operator))
	switch {
	case operator == "between":
		return intersect(f.from(moments[0], ">="), f.upTo(moments[1], "<=")), nil
	case operator == "not between":
		return append(f.upTo(moments[0], "<"), f.from(moments[1], ">")...), nil
	case len(moments) >= maxSelections:
		return nil, errTooManySelections
	}
	return f.allBut(moments), nil
}

func (f *filter) unit() time.Duration { return time.Duration(math.Pow10(9 - f.table.TimePrecision())) }

func (f *filter) from(m *moment, operator string) []selection {
	switch {
	case m == nil:
		return nil
	case m.isFiner || operator == ">":
		return []selection{{first: &bound{m.floor.Add(f.unit()), ">", m.literal}}}
	}
	return []selection{{first: &bound{m.floor, ">=", m.literal}}}
}

func (f *filter) upTo(m *moment, operator string) []selection {
	switch {
	case m == nil:
		return nil
	case m.isFiner || operator == "<=":
		return []selection{{last: &bound{m.floor, "<=", m.literal}}}
	}
	return []selection{{last: &bound{m.floor.Add(-f.unit()), "<", m.literal}}}
}

// storable is the moments that a reading can have, in order and each once.
func storable(moments []*moment) (times []bound) {
	for _, m := range moments {
		if m != nil && !m.isFiner {
			times = append(times, bound{at: m.floor, literal: m.literal})
		}
	}
	slices.SortStableFunc(times, compareBounds)
	return slices.CompactFunc(times, func(a, b bound) bool { return a.at.Equal(b.at) })
}

func listOf(moments []*moment) []selection {
	if times := storable(moments); times != nil {
		return []selection{{times: times}}
	}
	return nil
}

// allBut is the ranges around the moments. As in SQL, a NULL among them leaves none.
func (f *filter) allBut(moments []*moment) (all []selection) {
	if slices.Contains(moments, nil) {
		return nil
	}
	rest := []selection{{}}
	for _, b := range storable(moments) {
		m := &moment{floor: b.at, literal: b.literal}
		all, rest = append(all, intersect(rest, f.upTo(m, "<"))...), f.from(m, ">")
	}
	return append(all, rest...)
}
