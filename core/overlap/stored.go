package overlap

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

const (
	// maxListedValues bounds a filter on one primary tag. Past it, every device is read.
	maxListedValues = 1000
	// maxWindows bounds the stretches of time that are read.
	maxWindows = 16
)

// StoredQueries read the readings that the rows may replace, for AddStored. No two give the same reading.
// No row may be added after them.
func (b *Batch) StoredQueries() []string {
	b.emptied = b.emptiedColumns()
	emptied := lists.Map(b.emptied, func(i int) column { return b.valueColumns[i] })
	return b.storedQueries(quotedNames(b.primaryTags, []column{b.timeColumn}, emptied))
}

// storedQueries has one for each window. Under an OR or an IN, all that lies between them would be read too.
func (b *Batch) storedQueries(outputs string) (queries []string) {
	b.sortRows()
	onDevices, timeColumn := b.deviceFilters(), sqltext.QuoteName(b.timeColumn.Name)
	for _, w := range b.windows() {
		onTime := []string{timeColumn + " >= " + b.clock.literal(w.first), timeColumn + " <= " + b.clock.literal(w.last)}
		queries = append(queries, "SELECT "+outputs+" FROM "+b.table.Path()+where(slices.Concat(onDevices, onTime)))
	}
	return queries
}

// sortRows keeps the rows for one time in the order in which they arrive.
func (b *Batch) sortRows() {
	for _, d := range b.devices {
		slices.SortStableFunc(d.rows, func(x, y row) int { return cmp.Compare(x.time, y.time) })
	}
}

// emptiedColumns are the value columns that some row leaves without a value.
func (b *Batch) emptiedColumns() (columns []int) {
	for i := range b.valueColumns {
		if slices.ContainsFunc(b.nullPatterns, func(p nullPattern) bool { return p.isNull(i) }) {
			columns = append(columns, i)
		}
	}
	return columns
}

type window struct{ first, last int64 }

// windows covers the rows' times and skips the longest empty stretches, so that a row from last
// year and one from today do not have the whole year read.
func (b *Batch) windows() []window {
	times := make([]int64, 0, b.rows)
	for _, d := range b.devices {
		for _, r := range d.rows {
			if !isNow(r.time) {
				times = append(times, r.time)
			}
		}
	}
	if len(times) == 0 {
		return nil
	}
	slices.Sort(times)
	// A window lasts at least a millisecond, since a query of one instant would go behind the fence.
	shortest := max(1, int64(time.Millisecond/b.clock.unit))
	// At most maxWindows-1 steps can be longer than this.
	longStep := (times[len(times)-1] - times[0]) / maxWindows
	windows := []window{{times[0], times[0] + shortest}}
	for _, at := range times[1:] {
		if last := &windows[len(windows)-1]; at-last.last > longStep {
			windows = append(windows, window{at, at + shortest})
		} else {
			last.last = max(last.last, at)
		}
	}
	return windows
}

func (b *Batch) deviceFilters() []string {
	literalsByTag := map[string][]string{}
	for i, tag := range b.primaryTags {
		literals := map[string]bool{}
		for _, d := range b.devices {
			literals[tag.literal(d.key[i])] = true
		}
		if len(literals) <= maxListedValues {
			literalsByTag[tag.Name] = slices.Sorted(maps.Keys(literals))
		}
	}
	return b.table.DeviceFilters(literalsByTag)
}

func where(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

func quotedNames(groups ...[]column) string {
	return schema.QuotedList(lists.Map(slices.Concat(groups...), func(c column) string { return c.Name }))
}

// storedDevice is the batch's device whose primary tags begin the row, or nil.
func (b *Batch) storedDevice(row [][]byte) *device {
	key := make([]string, 0, 4)
	for i, tag := range b.primaryTags {
		key = append(key, tag.canonical(lists.At(row, i)).text)
	}
	return b.devices[string(appendKey(make([]byte, 0, 64), key))]
}

// rowsAt are the batch's rows with the primary tags and the time that begin a stored row.
func (b *Batch) rowsAt(stored [][]byte) []row {
	d := b.storedDevice(stored)
	at, ok := b.clock.parse(lists.At(stored, len(b.primaryTags)))
	if d == nil || !ok {
		return nil
	}
	first, _ := d.firstAt(at)
	end := first
	for end < len(d.rows) && d.rows[end].time == at {
		end++
	}
	return d.rows[first:end]
}

// AddStored takes one row of StoredQueries.
func (b *Batch) AddStored(stored [][]byte) {
	rows := b.rowsAt(stored)
	for i, r := range rows {
		rows[i].collides = true
		if isSuperseded := i+1 < len(rows) && rows[i+1].insert == r.insert; isSuperseded {
			continue
		}
		for n, position := range b.emptied {
			if b.nullPatterns[r.nulls].isNull(position) && lists.At(stored, len(b.primaryTags)+1+n) != nil {
				b.inserts[r.insert].lost[position] = true
			}
		}
	}
}

// Claim reports whether one of the Insert's rows is the first at a device and time that the table does not
// have, and counts it as stored from then on. It follows Findings.
func (in *Insert) Claim(values [][]byte) bool {
	at, ok := in.batch.clock.parse(lists.At(values, in.time))
	d, err := in.deviceOf(values)
	if !ok || err != nil {
		return false
	}
	first, found := d.firstAt(at)
	if !found || d.rows[first].collides {
		return false
	}
	d.rows[first].collides = true
	return true
}

func (d *device) firstAt(at int64) (index int, found bool) {
	return slices.BinarySearchFunc(d.rows, at, func(r row, at int64) int { return cmp.Compare(r.time, at) })
}

// ReplacedQueries are StoredQueries for other columns, which must begin with the primary tags and the time.
// Replaces picks their rows.
func (b *Batch) ReplacedQueries(columns []string) []string {
	return b.storedQueries(schema.QuotedList(columns))
}

// Replaces reports whether a row of the batch has the device and time of this row of ReplacedQueries.
func (b *Batch) Replaces(stored [][]byte) bool { return len(b.rowsAt(stored)) > 0 }
