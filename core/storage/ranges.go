package storage

import (
	"math"
	"strconv"
	"strings"
)

// Range is a stretch of KWDB's keys. Start and End are as KWDB prints them, such as /Table/82/1/500.
type Range struct {
	Start, End string
	// Bytes is the keys and values of all its replicas.
	Bytes int64
}

// tableAt is the id of the table in which a key lies, and whether the key is that table's very first.
func tableAt(key string) (id int64, isFirst bool) {
	if key == "/Max" {
		return math.MaxInt64, true
	}
	rest, isTable := strings.CutPrefix(key, "/Table/")
	if !isTable {
		return 0, true
	}
	number, _, isInside := strings.Cut(rest, "/")
	id, _ = strconv.ParseInt(number, 10, 64) // /Table/SystemConfigSpan comes before every user's table
	return id, !isInside
}

// relationalTables lists those with keys in the range. isWhole says that it can hold no other table's.
func (r Range) relationalTables(tables []*Table) (inside []*Table, isWhole bool) {
	first, _ := tableAt(r.Start)
	last, endsBefore := tableAt(r.End)
	if endsBefore {
		last--
	}
	for _, t := range tables {
		if !t.TimeSeries && first <= t.ID && t.ID <= last {
			inside = append(inside, t)
		}
	}
	return inside, first == last
}

// Holds reports whether one of the relational tables may have keys in the range.
func (r Range) Holds(tables []*Table) bool {
	inside, _ := r.relationalTables(tables)
	return len(inside) > 0
}

// AddTo counts the range in the sizes of the relational tables. KWDB lets neighbouring tables share a
// range, and then its size is only a bound for each of them.
func (r Range) AddTo(tables []*Table) {
	inside, isWhole := r.relationalTables(tables)
	for _, t := range inside {
		t.Measured = true
		if isWhole {
			t.Bytes += r.Bytes
		} else {
			t.sharedBytes += r.Bytes
			t.evenShare += r.Bytes / int64(len(inside))
		}
	}
}
