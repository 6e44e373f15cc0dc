package storage

import (
	"cmp"
	"maps"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

// Survey chooses which time-series tables to measure. It passes over the rest of a database once what
// is left of the database's total is too little to be listed.
type Survey struct {
	all     []*Table
	waiting map[string][]*Table
	totals  map[string]int64
	skipped int
}

// NewSurvey takes all the tables, since the relational ones compete for the list too.
func NewSurvey(tables []*Table) *Survey {
	s := &Survey{all: tables, waiting: map[string][]*Table{}, totals: map[string]int64{}}
	for _, t := range tables {
		if t.TimeSeries {
			s.waiting[t.Database] = append(s.waiting[t.Database], t)
		}
	}
	return s
}

// Databases are those with tables still to measure, the largest first.
func (s *Survey) Databases() []string {
	return slices.SortedFunc(maps.Keys(s.waiting), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.totals[b], s.totals[a]), cmp.Compare(a, b))
	})
}

// SetTotal notes the bytes of all of a database's tables, on all nodes.
func (s *Survey) SetTotal(database string, bytes int64) { s.totals[database] = bytes }

// Next gives up to count tables to measure, and none at the end.
func (s *Survey) Next(count int) (next []*Table) {
	s.skipSmall()
	for _, database := range s.Databases() {
		waiting := s.waiting[database]
		taken := min(count-len(next), len(waiting))
		next, s.waiting[database] = append(next, waiting[:taken]...), waiting[taken:]
	}
	return next
}

func (s *Survey) skipSmall() {
	left := maps.Clone(s.totals)
	for _, t := range s.all {
		left[t.Database] -= t.Bytes
	}
	var leastListed int64
	if listed := Largest(s.all); len(listed) == listedTables {
		leastListed = listed[listedTables-1].likelyBytes()
	}
	for database := range s.totals {
		// The remainder is negative if the tables have grown since the total was read, and is then no bound.
		if left[database] < 0 || left[database] > leastListed {
			continue
		}
		for _, t := range s.waiting[database] {
			t.Measured = left[database] == 0 // all of them are then empty
			if !t.Measured {
				s.skipped++
			}
		}
		delete(s.waiting, database)
	}
}

// Unmeasured counts the time-series tables that have no size, and might be among the largest.
func (s *Survey) Unmeasured() int {
	return lists.Count(s.all, func(t *Table) bool { return t.TimeSeries && !t.Measured }) - s.skipped
}
