package tabular

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/core/timetext"
)

// clock places the local times of one column in a zone.
type clock struct {
	zone                *time.Location
	used, isFromHeading bool
	// Local times between from and to, in seconds, are far from any change of the offset.
	from, to int64
	offset   int
	// inRepeatedHour says that the latest time was one that occurs twice.
	inRepeatedHour bool
	rowOrder
}

// rowOrder tells the two occurrences of a repeated hour apart.
type rowOrder struct {
	// device names the series of the current row. It is only a guess unless isKeyed.
	device  func() string
	isKeyed bool
	// direction is 1 if the file runs forward in time, -1 if backward, and 0 if neither.
	direction               int64
	isSettled               bool
	latest                  int64
	stepsForward, stepsBack int
	passes                  map[devicesHour]pass
	// ofAll is the pass of the rows in a run, whatever their device.
	ofAll pass
}

type devicesHour struct {
	device string
	day    int64
}

// pass is how far the rows have come through a repeated hour.
type pass struct {
	latest   int64
	isSecond bool
}

// skippedTime is the error for a time that the clocks jump over.
type skippedTime struct{ error }

func (c *clock) offsetAt(unix int64) int {
	_, offset := time.Unix(unix, 0).In(c.zone).Zone()
	return offset
}

// offsetOf refuses a local time that the zone skips, or that it repeats where the rows' order does not tell.
func (c *clock) offsetOf(wall time.Time) (int, error) {
	local, wasInRepeatedHour := wall.Unix(), c.inRepeatedHour
	c.inRepeatedHour = false
	if local >= c.from && local < c.to {
		c.step(local)
		return c.offset, nil
	}
	before, after := c.offsetAt(local-secondsPerDay), c.offsetAt(local+secondsPerDay)
	if before == after {
		c.from, c.to, c.offset = local-secondsPerDay/4, local+secondsPerDay/4, before
	}
	fitsBefore, fitsAfter := before == after || c.offsetAt(local-int64(before)) == before, before != after && c.offsetAt(local-int64(after)) == after
	if c.inRepeatedHour = fitsBefore && fitsAfter; !c.inRepeatedHour || !wasInRepeatedHour {
		c.step(local)
	}
	if c.inRepeatedHour {
		isLater, isKnown := c.place(wall, wasInRepeatedHour)
		if !isKnown {
			return 0, fmt.Errorf("occurs twice in %s, as the clocks go back, and the rows' order does not tell which is meant; in the file, write %s after such a time for the first, or %s for the second",
				c.zone, timetext.FormatOffset(before), timetext.FormatOffset(after))
		}
		fitsBefore = !isLater
	}
	switch {
	case fitsBefore:
		return before, nil
	case fitsAfter:
		return after, nil
	}
	return 0, skippedTime{fmt.Errorf("does not occur in %s, as the clocks go forward; correct it in the file, unless the file's clock follows another zone, which time_zone then has to name", c.zone)}
}

func (c *clock) step(local int64) {
	switch {
	case c.latest == 0:
	case local > c.latest:
		c.stepsForward++
	case local < c.latest:
		c.stepsBack++
	}
	c.latest, c.used = local, true
}

// place says whether a time is in the hour's later occurrence: a device's times run through the hour once, go back, and run through it again.
func (o *rowOrder) place(wall time.Time, continuesRun bool) (isLater, isKnown bool) {
	const maxPasses = 1 << 20
	if !o.isSettled {
		o.direction = 1
	}
	if o.passes == nil {
		o.passes = map[devicesHour]pass{}
	}
	key, at := devicesHour{day: wall.Unix() / secondsPerDay}, wall.UnixMicro()*o.direction
	if o.device != nil {
		key.device = o.device()
	}
	p, isSeen := o.passes[key]
	wentBack := isSeen && at <= p.latest
	if o.direction == 0 || wentBack && p.isSecond || len(o.passes) == maxPasses {
		return false, false
	}
	o.ofAll = pass{at, continuesRun && (o.ofAll.isSecond || at < o.ofAll.latest)}
	p = pass{at, p.isSecond || wentBack || !o.isKeyed && o.ofAll.isSecond}
	o.passes[key] = p
	return p.isSecond == (o.direction > 0), true
}

// settle takes the direction of the whole file, and reports whether a time was placed by another.
func (o *rowOrder) settle() (changed bool) {
	const fewestToJudge = 6
	o.isSettled, o.direction = true, 1
	switch steps := o.stepsForward + o.stepsBack; {
	case steps >= fewestToJudge && 5*min(o.stepsForward, o.stepsBack) > 2*steps:
		o.direction = 0
	case o.stepsBack > o.stepsForward:
		o.direction = -1
	}
	return o.passes != nil && o.direction != 1
}

// rewind prepares for the file's first row.
func (c *clock) rewind() { c.passes, c.latest, c.inRepeatedHour = nil, 0, false }

// tellDevicesApart has the clocks follow each device's rows by themselves. With no key to go by, text tells devices apart.
func (c *Converter) tellDevicesApart(table *schema.Table) {
	key := table.PrimaryKey
	isKeyed := table.Type == schema.TimeSeries
	if !isKeyed {
		key, isKeyed = lists.Find(table.UniqueKeys(), func(key []string) bool { return slices.Contains(key, table.TimeColumn()) })
	}
	telling := lists.Filter(c.fields, func(f *field) bool {
		if isKeyed {
			return slices.Contains(key, f.column.Name) && f != c.time
		}
		return f.Family == sqltype.Text || fold(f.column.Name) != "id" && namesDevice(f.column.Name)
	})
	device := func() string {
		return string(bytes.Join(lists.Map(telling, func(f *field) []byte { return trimSpace(f.cellIn(c.record).Text) }), []byte{0}))
	}
	for _, f := range c.fields {
		f.clock.device, f.clock.isKeyed = device, isKeyed
	}
}

var offsetInHeading = lazy.Regexp(`(?i)(?:^|[^a-z])(?:utc|gmt) ?([-+] ?\d[\d:]*)?(?:$|[^a-z])`)

// takeOffsetOf follows a heading such as "Date Time, GMT-05:00" or "Time (UTC)".
func (c *clock) takeOffsetOf(heading string) {
	found := offsetInHeading().FindStringSubmatch(heading)
	if found == nil {
		return
	}
	if offset, ok := timetext.ParseOffset(strings.ReplaceAll(found[1], " ", "")); ok || found[1] == "" {
		c.zone, c.isFromHeading = time.FixedZone("", offset), true
	}
}

// zoneHours has the abbreviations that mean one offset all over the world.
var zoneHours = map[string]int{"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
	"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "EDT": -4, "MDT": -6, "PDT": -7}

// cutZoneName takes an abbreviation such as CEST from the end of a time. UTC and GMT stay, as they can be read without a zone.
func cutZoneName(text []byte) (rest []byte, name string) {
	rest = bytes.TrimRight(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	letters := text[len(rest):]
	if len(letters) < 3 || len(letters) > 4 || string(letters) == "UTC" || string(letters) == "GMT" || bytes.IndexByte(rest, ':') < 0 {
		return text, ""
	}
	return bytes.TrimSpace(rest), string(letters)
}

// inZoneNamed gives a time the offset of an abbreviation. One such as CST, which has several meanings, must be the zone's own.
func (c *clock) inZoneNamed(m timetext.Time, name string) (timetext.Time, error) {
	if m.HasOffset { // as in "+0200 CEST"
		return m, nil
	}
	hours, isKnown := zoneHours[name]
	m.Offset, m.HasOffset = hours*int(time.Hour/time.Second), true
	for _, months := range []int{0, -4, 4} {
		if own, offset := m.Wall.AddDate(0, months, 0).In(c.zone).Zone(); !isKnown && own == name {
			m.Offset, isKnown, c.used = offset, true, true
		}
	}
	if !isKnown {
		return m, doubt{fmt.Errorf("is in %s, which %s does not use; set time_zone to the region that is meant, such as America/Chicago", name, c.zone), "time_zone"}
	}
	return m, nil
}
