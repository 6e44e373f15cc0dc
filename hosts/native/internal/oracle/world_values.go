package oracle

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwdb-mcp-server/core/release"
)

const day = 24 * time.Hour

func oneOf(literals ...string) func(dice) string {
	return func(d dice) string { return pick(d, literals...) }
}

func integers(low, high int) func(dice) string {
	return func(d dice) string { return strconv.Itoa(d.between(low, high)) }
}

func quarters(low, high int) func(dice) string {
	return func(d dice) string { return fmt.Sprintf("%.2f", float64(d.between(4*low, 4*high))/4) }
}

// sometimes draws from rare one time in ten, and otherwise from usual.
func sometimes(rare, usual func(dice) string) func(dice) string {
	return func(d dice) string {
		if d.chance(10) {
			return rare(d)
		}
		return usual(d)
	}
}

func valueColumns(version release.Version) []column {
	ratio := quarters(0, 8)
	if version.Has(release.ExactFloat4) {
		ratio = sometimes(oneOf(tinyFloat), ratio)
	}
	return []column{
		{name: "v", sqlType: "FLOAT8", kind: floatKind, draw: quarters(-20, 100)},
		{name: "volt", sqlType: "FLOAT8", kind: floatKind, isDecimalFraction: true, draw: func(d dice) string {
			return fmt.Sprintf("%.3f", 200+60*d.Float64())
		}},
		{name: "ratio", sqlType: "FLOAT4", kind: floatKind, draw: ratio},
		{name: "gear", sqlType: "INT2", kind: integerKind, draw: oneOf("0", "1", "1", "1", "2", "3")},
		{name: "n", sqlType: "INT4", kind: integerKind, draw: integers(-5, 20)},
		{name: hugeColumn, sqlType: "INT8", kind: integerKind, draw: sometimes(oneOf("9007199254740993", "5000000000", "-3000000000"), integers(0, 100000))},
		{name: "ok", sqlType: "BOOL", kind: boolKind, draw: oneOf("true", "true", "false")},
		{name: "note", sqlType: "VARCHAR(16)", kind: textKind, draw: oneOf("'fine'", "'fine'", "'warn'", "'fault'", "'Fault'", "'it''s off'", "'过热'", "''")},
		{name: "seen", sqlType: "TIMESTAMP", kind: wallClockKind, draw: seenAt},
	}
}

// tinyFloat is 2^-23, which six decimals make zero, as does a comparison with a tolerance.
const tinyFloat = "0.00000011920928955078125"

// hugeColumn holds integers that no float can, so it takes no part in arithmetic.
const hugeColumn = "total"

// addedColumn comes by ALTER TABLE, after some of the rows.
var addedColumn = column{name: "extra", sqlType: "FLOAT8", kind: floatKind, draw: sometimes(oneOf(tinyFloat), quarters(0, 10))}

var sites = oneOf("'north'", "'south'", "'east'", "'north-2'")

// tagColumns are the same in every table, which makes some of them primary.
func tagColumns(d dice) []column {
	return []column{
		{name: "dev", sqlType: pick(d, "INT4", "INT4", "INT8"), kind: integerKind, role: tagRole, draw: integers(1, 9)},
		{name: "site", sqlType: "VARCHAR(16)", kind: textKind, role: tagRole, draw: sites},
		{name: "code", sqlType: "VARCHAR(8)", kind: textKind, role: tagRole, draw: oneOf("'M-1'", "'M-2'", "'M-3'", "'M-10'", "'M-11'", "'m-1'", "'P_7'", "'P-7'", "'12345678'")},
		{name: "port", sqlType: "INT2", kind: integerKind, role: tagRole, draw: integers(0, 2)},
		{name: "model", sqlType: "VARCHAR(12)", kind: textKind, role: tagRole, draw: oneOf("'alpha'", "'beta'", "'gamma'")},
	}
}

func newDevices(d dice, instants []time.Time) *table {
	t := &table{name: "devices", primaryTags: []int{0}, step: time.Millisecond, columns: []column{
		{name: "dev", sqlType: "INT4", kind: integerKind},
		{name: "name", sqlType: "VARCHAR(16)", kind: textKind, draw: oneOf("'pump'", "'fan'", "'boiler'", "'lift'", "'oven'")},
		{name: "site", sqlType: "VARCHAR(16)", kind: textKind, draw: sites},
		{name: "rated", sqlType: "FLOAT8", kind: floatKind, draw: quarters(10, 80)},
		{name: "installed", sqlType: "TIMESTAMPTZ", kind: instantKind, draw: func(d dice) string {
			return instantLiteral(pick(d, instants...).Truncate(time.Second))
		}},
	}}
	for _, dev := range pickSome(d, 8, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) {
		r := row{strconv.Itoa(dev)}
		for _, c := range t.columns[1:] {
			r = append(r, sometimes(oneOf(null), c.draw)(d))
		}
		t.rows = append(t.rows, r)
	}
	return t
}

// turningPoints are the instants around which readings gather.
var turningPoints = []string{
	"2024-03-10T07:00:00Z", "2024-11-03T06:00:00Z", // New York changes its clocks
	"2024-03-31T01:00:00Z", "2024-10-27T01:00:00Z", // Berlin does
	"2024-04-06T15:00:00Z", "2024-10-05T15:30:00Z", // Lord Howe does, by half an hour
	"2024-12-31T23:00:00Z", "2019-12-31T17:00:00Z", // a year ends, and a decade
	"2024-02-29T18:00:00Z", "2025-06-30T22:00:00Z", // a leap month ends, and a quarter
}

// drawInstants gives the different times at which a world's devices may report. Most are round, since
// those lie on the edges of buckets and ranges.
func drawInstants(d dice, now time.Time) []time.Time {
	centres := mapped(pickSome(d, 3, turningPoints), func(text string) time.Time { return mustParse(time.RFC3339, text) })
	if d.chance(60) {
		centres[0] = now.UTC().Truncate(day).Add(-day)
	}
	var instants []time.Time
	for len(instants) < 1600 {
		var offset time.Duration
		switch d.weighted(40, 45, 15) {
		case 0:
			offset = time.Duration(d.between(-36, 36)) * 5 * time.Minute
		case 1:
			offset = time.Duration(d.between(-192, 192)) * 15 * time.Minute
		default:
			offset = time.Duration(d.between(-300, 300)) * time.Hour
		}
		switch d.weighted(75, 5, 10, 10) {
		case 1:
			offset -= time.Microsecond
		case 2:
			offset += time.Duration(d.IntN(300)) * time.Second
		case 3:
			offset += time.Duration(d.IntN(300e6)) * time.Microsecond
		}
		instant := pick(d, centres...).Add(offset)
		if !slices.ContainsFunc(instants, func(other time.Time) bool { return instant.Sub(other).Abs() < time.Millisecond }) {
			instants = append(instants, instant)
		}
	}
	return instants
}

const instantLayout = "'2006-01-02 15:04:05.999999-07:00'"

func instantLiteral(t time.Time) string { return t.UTC().Format(instantLayout) }

func mustParse(layout, text string) time.Time {
	t, err := time.Parse(layout, text)
	if err != nil {
		panic(err)
	}
	return t
}

func (r row) time() time.Time { return mustParse(instantLayout, r[0]) }
