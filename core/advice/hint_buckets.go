package advice

import (
	"math/big"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lazy"
)

const bucketForm = "KWDB takes the timestamp first, then the width as a string with a whole number and one unit (ms, s, m, h, d, w, mon, y)"

type widthUnit struct {
	name string
	// size is in months for a calendar unit, and else in milliseconds.
	size      int64
	calendar  bool
	spellings string
}

// widthUnits run from the largest down.
var widthUnits = []widthUnit{
	{"y", 12, true, "y yr yrs year years"},
	{"mon", 1, true, "mon mons month months"},
	{"w", 604_800_000, false, "w week weeks"},
	{"d", 86_400_000, false, "d day days"},
	{"h", 3_600_000, false, "h hr hrs hour hours"},
	{"m", 60_000, false, "m min mins minute minutes"},
	{"s", 1000, false, "s sec secs second seconds"},
	{"ms", 1, false, "ms msec millisecond milliseconds"},
}

var (
	intervalSyntax = strings.NewReplacer("::interval", "", "interval", "", "'", "")
	widthTerm      = lazy.Regexp(`^\s*(\d+(?:\.\d+)?)?\s*([a-z]+)\s*`)
	widthStart     = lazy.Regexp(`^(?i:interval\b|'|\d)`)
)

// bucketWidth turns a width such as INTERVAL '1 hour 30 minutes' into '90m'. It is "" if no single unit is exact.
func bucketWidth(sql string) string {
	if len(sql) > maxEcho || !widthStart().MatchString(sql) {
		return ""
	}
	total, largest := new(big.Rat), -1
	for rest := intervalSyntax.Replace(strings.ToLower(sql)); rest != ""; {
		term := widthTerm().FindStringSubmatch(rest)
		if term == nil {
			return ""
		}
		rest = rest[len(term[0]):]
		unit := slices.IndexFunc(widthUnits, func(u widthUnit) bool { return slices.Contains(strings.Fields(u.spellings), term[2]) })
		if unit < 0 || largest >= 0 && widthUnits[unit].calendar != widthUnits[largest].calendar {
			return ""
		}
		if largest < 0 {
			largest = unit
		}
		count := big.NewRat(1, 1)
		if term[1] != "" {
			count.SetString(term[1])
		}
		total.Add(total, count.Mul(count, big.NewRat(widthUnits[unit].size, 1)))
	}
	if total.Sign() == 0 {
		return ""
	}
	// A larger unit than the caller's could move the buckets: weeks start on Monday.
	for _, unit := range widthUnits[largest:] {
		count := new(big.Rat).Quo(total, big.NewRat(unit.size, 1))
		if count.IsInt() && unit.calendar == widthUnits[largest].calendar {
			return "'" + count.RatString() + unit.name + "'"
		}
	}
	return ""
}

// bucketCall finds the first call to function that is not in KWDB's form, and gives its timestamp and width in that form.
func (m mistake) bucketCall(function string) (timestamp, width string, more bool) {
	for _, i := range m.find(function + " (") {
		arguments := m.arguments(i)
		if len(arguments) < 2 {
			continue
		}
		if width = bucketWidth(arguments[0]); width != "" {
			return arguments[1], width, len(arguments) > 2
		}
		if width = bucketWidth(arguments[1]); width != "" && (width != arguments[1] || len(arguments) > 2) {
			return arguments[0], width, len(arguments) > 2
		}
	}
	return "", "", false
}

func rewriteBucket(m mistake) string {
	for _, names := range [][2]string{{"time_bucket", "time_bucket"}, {"time_bucket_gapfill", "time_bucket_gapfill"}, {"date_bin", "time_bucket"}} {
		timestamp, width, more := m.bucketCall(names[0])
		if width == "" {
			continue
		}
		after := ". " + bucketForm + "."
		if more {
			after += " It takes no origin, time zone or range, so check where the buckets start."
		}
		return echo("Write ", names[1]+"("+timestamp+", "+width+")", after)
	}
	return ""
}
