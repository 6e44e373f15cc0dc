package oracle

import (
	"slices"
	"time"

	"kwdb-mcp-server/core/release"
)

const seedsInWorld = 1000

// kind is a family of types whose values can be compared with one another.
type kind uint8

const (
	integerKind kind = iota
	floatKind
	decimalKind
	boolKind
	textKind
	instantKind
	wallClockKind
	dateKind
)

// role is what a column is to its time-series table.
type role uint8

const (
	valueRole role = iota
	timeRole
	primaryTagRole
	tagRole
)

type column struct {
	name, sqlType string
	kind          kind
	role          role
	// isDecimalFraction marks floats such as 228.4, whose sums depend on their order. Other floats are
	// multiples of a power of two, and add up exactly.
	isDecimalFraction bool
	// draw gives a new value, as a SQL literal.
	draw func(dice) string
}

// row holds SQL literals, one for each column of its table.
type row []string

const null = "NULL"

type table struct {
	name string
	// columns are in the order of SELECT *. The time comes first.
	columns []column
	// primaryTags are indexes of columns, in the order of PRIMARY TAGS.
	primaryTags []int
	// step is the precision of the time column.
	step time.Duration
	// isStaggered says that no two devices report at the same instant.
	isStaggered bool
	isLarge     bool
	// history is the statements, era by era, by which the table came to hold its rows. {table} is its name.
	history [][]string
	rows    []row
}

// world is the data that seedsInWorld seeds in a row ask about.
type world struct {
	// name begins the names of its two databases.
	name    string
	version release.Version
	now     time.Time
	series  []*table
	// devices is a relational table to join with.
	devices *table
	// isHomeRelational says that connections are to the relational database, and not the time-series one.
	isHomeRelational bool
	// isFlushedAfter says after which eras readings are moved from memory to files. KWDB also does that once a minute.
	isFlushedAfter [eras]bool
}

func (w *world) seriesDatabase() string     { return w.name + "_ts" }
func (w *world) relationalDatabase() string { return w.name + "_rel" }

func (w *world) homeDatabase() string {
	if w.isHomeRelational {
		return w.relationalDatabase()
	}
	return w.seriesDatabase()
}

// newWorld makes the world of a seed. Some of its readings lie in the days before now.
func newWorld(seed int, name string, version release.Version, now time.Time) *world {
	d := newDice(uint64(seed/seedsInWorld), 0)
	w := &world{name: name, version: version, now: now, isHomeRelational: d.chance(20)}
	for era := range eras {
		w.isFlushedAfter[era] = d.chance(40)
	}
	timeName := pick(d, "ts", "ts", "ts", "k_timestamp", "recorded_at")
	instants := drawInstants(d, now)
	fineTable, staggeredParity := d.IntN(4), d.IntN(2)
	for i, plan := range []struct {
		name        string
		primaryTags []string
	}{
		{"meters", []string{pick(d, "dev", "dev", "code")}},
		{"sensors", pickSome(d, 2, []string{"site", "dev"})},
		{"probes", pickSome(d, d.between(3, 4), []string{"site", "dev", "code", "port"})},
		{"readings", pick(d, []string{"dev"}, []string{"dev"}, []string{"code"}, []string{"site", "dev"})},
	} {
		t := &table{name: plan.name, step: time.Millisecond, isStaggered: i%2 == staggeredParity, isLarge: plan.name == "readings"}
		timeType := "TIMESTAMPTZ"
		if i == fineTable {
			t.step, timeType = time.Microsecond, "TIMESTAMPTZ(6)"
		}
		t.columns = slices.Concat([]column{{name: timeName, sqlType: timeType, kind: instantKind, role: timeRole}},
			valueColumns(version), tagColumns(d), []column{addedColumn})
		for _, name := range plan.primaryTags {
			at := slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })
			t.columns[at].role, t.primaryTags = primaryTagRole, append(t.primaryTags, at)
		}
		t.live(d, instants)
		w.series = append(w.series, t)
	}
	w.devices = newDevices(d, instants)
	return w
}

// device is the primary tags of a row.
func (t *table) device(r row) []string {
	return mapped(t.primaryTags, func(at int) string { return r[at] })
}

func (t *table) isSameDevice(a, b row) bool {
	return !slices.ContainsFunc(t.primaryTags, func(at int) bool { return a[at] != b[at] })
}

// samples are a column's values, as constants to compare it with. The engines differ on whether a FLOAT4
// equals a constant that has more digits than it prints, so there is none of those.
func (t *table) samples(column int) []string {
	return mapped(t.rows, func(r row) string {
		if r[column] == tinyFloat {
			return "0.00"
		}
		return r[column]
	})
}
