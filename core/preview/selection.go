package preview

import (
	"maps"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// selection is the readings that one sound time-series DELETE can name: those of the devices with
// some primary tags, in one range or at a list of times. The zero value is all of them.
type selection struct {
	// tags has a literal for each primary tag that is matched.
	tags        map[string]string
	first, last *bound
	// times is nil unless it is a list, which then takes the place of the range.
	times []bound
}

// bound is a time that the column can hold, and a comparison that takes it in.
type bound struct {
	at                time.Time
	operator, literal string
}

// and gives the readings in both, or false if there can be none.
func (s selection) and(other selection) (selection, bool) {
	both := selection{tags: map[string]string{}, first: s.first, last: s.last, times: s.times}
	maps.Copy(both.tags, s.tags)
	for tag, value := range other.tags {
		if earlier, matched := both.tags[tag]; matched && earlier != value {
			return both, false
		}
		both.tags[tag] = value
	}
	if both.first == nil || other.first != nil && other.first.at.After(both.first.at) {
		both.first = other.first
	}
	if both.last == nil || other.last != nil && other.last.at.Before(both.last.at) {
		both.last = other.last
	}
	if both.times == nil {
		both.times, other.times = other.times, nil
	}
	if both.times == nil {
		return both, both.first == nil || both.last == nil || !both.first.at.After(both.last.at)
	}
	both.times = slices.DeleteFunc(slices.Clone(both.times), func(b bound) bool { return !both.spans(b.at) || !other.lists(b) })
	both.first, both.last = nil, nil
	return both, len(both.times) > 0
}

func (s selection) spans(at time.Time) bool {
	return (s.first == nil || !at.Before(s.first.at)) && (s.last == nil || !at.After(s.last.at))
}

// lists is true for a selection that is no list. A list is in order.
func (s selection) lists(b bound) bool {
	_, found := slices.BinarySearchFunc(s.times, b, compareBounds)
	return found || s.times == nil
}

func compareBounds(a, b bound) int { return a.at.Compare(b.at) }

func (s selection) isByTime() bool { return s.first != nil || s.last != nil || s.times != nil }

// where is the selection as a WHERE clause with a space before it, or "" for all readings.
func (s selection) where(table *schema.Table) string {
	var conditions []string
	for _, tag := range table.PrimaryKey {
		if value, matched := s.tags[tag]; matched {
			conditions = append(conditions, sqltext.QuoteName(tag)+" = "+value)
		}
	}
	timeColumn := sqltext.QuoteName(table.TimeColumn())
	for _, b := range []*bound{s.first, s.last} {
		if b != nil {
			conditions = append(conditions, timeColumn+" "+b.operator+" "+b.literal)
		}
	}
	if len(s.times) > 0 {
		times := lists.Map(s.times, func(b bound) string { return b.literal })
		conditions = append(conditions, timeColumn+" IN ("+strings.Join(times, ", ")+")")
	}
	if conditions == nil {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}
