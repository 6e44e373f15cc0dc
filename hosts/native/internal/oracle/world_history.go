package oracle

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// eras is the number of stretches in a table's history. KWDB may be made to flush after each.
const eras = 3

// live gives a table its history: readings out of order, a new column, corrections and deletions. Each
// step writes the statement for KWDB, and does the same to the table's rows.
func (t *table) live(d dice, instants []time.Time) {
	devices := t.drawDevices(d)
	count := d.between(50, 300)
	if t.isLarge {
		count = d.between(1500, 1600)
	}
	readings := t.drawReadings(d, devices, instants, count)
	if d.chance(50) {
		slices.SortStableFunc(readings, func(a, b row) int { return a.time().Compare(b.time()) })
	}
	early := len(readings) / 3
	t.beginEra()
	t.insert(readings[:early], len(t.columns)-1)

	t.beginEra()
	t.record("ALTER TABLE {table} ADD COLUMN %s %s", addedColumn.name, addedColumn.sqlType)
	t.insert(readings[early:], len(t.columns))

	t.beginEra()
	corrections := pickSome(d, len(t.rows)/10, t.rows)
	t.insert(mapped(corrections, func(old row) row { return t.drawReading(d, old, old.time()) }), len(t.columns))
	from := pick(d, t.rows...).time()
	t.deleteSpan(nil, from, from.Add(20*time.Minute))
	from = pick(d, t.rows...).time()
	t.deleteSpan(devices[0], from.Add(-6*time.Hour), from.Add(6*time.Hour))
	if d.chance(70) { // the device stays, with no reading
		t.deleteSpan(devices[1], mustParse(time.DateOnly, "2000-01-01"), mustParse(time.DateOnly, "2200-01-01"))
	}
	if d.chance(50) {
		t.record("DELETE FROM {table} WHERE %s", t.deviceCondition(devices[2]))
		t.rows = filtered(t.rows, func(r row) bool { return !t.isSameDevice(r, devices[2]) })
	}
	if d.chance(50) {
		t.retag(devices[3])
	}
	if t.isLarge {
		t.record("CREATE STATISTICS everything FROM {table}")
	}
}

// drawDevices returns rows in which only the tags are set.
func (t *table) drawDevices(d dice) []row {
	count := d.between(5, 8)
	if t.isLarge {
		count = 9
	}
	var devices []row
	for len(devices) < count {
		device := make(row, len(t.columns))
		for i, c := range t.columns {
			switch {
			case c.role == tagRole && d.chance(20):
				device[i] = null
			case c.role == primaryTagRole && len(devices) > 0 && d.chance(50):
				device[i] = pick(d, devices...)[i] // devices that share some of their primary tags
			case c.role == tagRole || c.role == primaryTagRole:
				device[i] = c.draw(d)
			}
		}
		if !slices.ContainsFunc(devices, func(other row) bool { return t.isSameDevice(device, other) }) {
			devices = append(devices, device)
		}
	}
	return devices
}

func (t *table) drawReadings(d dice, devices []row, instants []time.Time, count int) []row {
	// The last device never measures one value, and reports on few occasions.
	rare, unmeasured := len(devices)-1, d.between(1, 5)
	var readings []row
	for _, instant := range instants {
		reporters := 1
		if !t.isStaggered {
			reporters = d.between(2, len(devices))
		}
		for _, device := range pickSome(d, reporters, devices) {
			reading := t.drawReading(d, device, instant.Truncate(t.step))
			if t.isSameDevice(device, devices[rare]) {
				if d.chance(70) {
					continue
				}
				reading[unmeasured] = null
			}
			readings = append(readings, reading)
		}
		if len(readings) >= count {
			break
		}
	}
	return readings
}

func (t *table) drawReading(d dice, device row, at time.Time) row {
	reading := slices.Clone(device)
	reading[0] = instantLiteral(at)
	for i, c := range t.columns {
		if c.role == valueRole {
			if reading[i] = c.draw(d); d.chance(15) {
				reading[i] = null
			}
		}
	}
	return reading
}

func (t *table) beginEra() { t.history = append(t.history, nil) }

func (t *table) record(format string, arguments ...any) {
	era := len(t.history) - 1
	t.history[era] = append(t.history[era], fmt.Sprintf(format, arguments...))
}

// insert writes the first columns of each reading. One for the same device and time is replaced.
func (t *table) insert(readings []row, columns int) {
	t.record("INSERT INTO {table} %s", valuesSQL(t.columns[:columns], readings))
	for _, reading := range readings {
		for i := columns; i < len(reading); i++ {
			reading[i] = null
		}
		t.rows = append(slices.DeleteFunc(t.rows, func(r row) bool { return r[0] == reading[0] && t.isSameDevice(r, reading) }), reading)
	}
}

// deleteSpan removes the readings of one device, or of all if that is nil.
func (t *table) deleteSpan(device row, from, to time.Time) {
	condition := fmt.Sprintf("%[1]s >= %[2]s AND %[1]s < %[3]s", t.columns[0].name, instantLiteral(from), instantLiteral(to))
	if device != nil {
		condition = t.deviceCondition(device) + " AND " + condition
	}
	t.record("DELETE FROM {table} WHERE %s", condition)
	t.rows = slices.DeleteFunc(t.rows, func(r row) bool {
		return (device == nil || t.isSameDevice(r, device)) && !r.time().Before(from) && r.time().Before(to)
	})
}

func (t *table) retag(device row) {
	at := slices.IndexFunc(t.columns, func(c column) bool { return c.name == "model" })
	t.record("UPDATE {table} SET model = 'delta' WHERE %s", t.deviceCondition(device))
	for _, r := range t.rows {
		if t.isSameDevice(r, device) {
			r[at] = "'delta'"
		}
	}
}

func (t *table) deviceCondition(device row) string {
	return strings.Join(mapped(t.primaryTags, func(at int) string { return t.columns[at].name + " = " + device[at] }), " AND ")
}
