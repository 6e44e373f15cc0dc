package overlap

import (
	"math"
	"strconv"
	"time"

	"kwdb-mcp-server/core/timetext"
)

// Now stands in a row for now(), which is one moment for a whole statement and later than any stored reading.
const Now = "now()"

// Each statement's now() is a time of its own at the top of the range, where no reading lies.
func nowOf(insert int32) int64 { return math.MaxInt64 - int64(insert) }
func isNow(at int64) bool      { return at > math.MaxInt64-math.MaxInt32 }

// clock reads times as KWDB stores them: as a count of the time column's units.
type clock struct {
	unit time.Duration
	zone *time.Location
	// latest is the last time that was read: neighbouring rows mostly share theirs.
	latest struct {
		text  string
		units int64
	}
}

func newClock(precision int, zone *time.Location) clock {
	return clock{unit: time.Duration(math.Pow10(9 - precision)), zone: zone}
}

// parse takes an integer, which counts units, or a time in ISO 8601, which is rounded to them.
func (c *clock) parse(text []byte) (int64, bool) {
	if len(text) > 0 && string(text) == c.latest.text {
		return c.latest.units, true
	}
	spelling := string(text)
	units, ok := c.parseUncached(spelling)
	if ok {
		c.latest.text, c.latest.units = spelling, units
	}
	return units, ok
}

func (c *clock) parseUncached(text string) (int64, bool) {
	const date = len("2006-01-02")
	if len(text) < date || text[4] != '-' {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil
	}
	at, ok := timetext.ParseISO(text, c.zone)
	return c.units(at.Round(c.unit)), ok
}

func (c *clock) units(at time.Time) int64 {
	return at.Unix()*int64(time.Second/c.unit) + int64(at.Nanosecond())/int64(c.unit)
}

// literal writes a count of units for a WHERE, which takes no integer.
func (c *clock) literal(units int64) string { return timetext.Literal(c.at(units)) }

func (c *clock) at(units int64) time.Time {
	perSecond := int64(time.Second / c.unit)
	return time.Unix(units/perSecond, units%perSecond*int64(c.unit))
}
