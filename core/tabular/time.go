package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"kwdb-mcp-server/core/sqltype"
)

const secondsPerDay, nanosecondDigits = 86400, 9

// moment is a time as a file gives it.
type moment struct {
	// wall is the clock's reading, held as if in UTC.
	wall      time.Time
	offset    int
	hasOffset bool
}

// clock places local times in a zone.
type clock struct {
	zone *time.Location
	used bool
	// Local times between from and to, in seconds, are far from any change of the offset.
	from, to int64
	offset   int
}

func (c *clock) offsetAt(unix int64) int {
	_, offset := time.Unix(unix, 0).In(c.zone).Zone()
	return offset
}

// offsetOf refuses a local time that the zone skips or repeats.
func (c *clock) offsetOf(wall time.Time) (int, error) {
	c.used = true
	local := wall.Unix()
	if local >= c.from && local < c.to {
		return c.offset, nil
	}
	before, after := c.offsetAt(local-secondsPerDay), c.offsetAt(local+secondsPerDay)
	if before == after {
		c.from, c.to, c.offset = local-secondsPerDay/4, local+secondsPerDay/4, before
		return before, nil
	}
	const remedy = "; give such times an offset, or set time_zone to a fixed one such as +01:00"
	switch fitsBefore, fitsAfter := c.offsetAt(local-int64(before)) == before, c.offsetAt(local-int64(after)) == after; {
	case fitsBefore && fitsAfter:
		return 0, fmt.Errorf("occurs twice in %s, as the clocks go back%s", c.zone, remedy)
	case fitsBefore:
		return before, nil
	case fitsAfter:
		return after, nil
	}
	return 0, fmt.Errorf("does not occur in %s, as the clocks go forward%s", c.zone, remedy)
}

func (f *field) timestamp(cell Cell) (_ []byte, err error) {
	if bytes.Equal(cell.Text, f.latestTime) {
		return f.out, nil
	}
	if word := nonFinite(cell.Text); bytes.HasSuffix(word, []byte("Infinity")) && !f.timeSeries {
		return bytes.ToLower(word), nil
	}
	f.latestTime = f.latestTime[:0]
	m, ok := parseISO(cell.Text)
	if !ok {
		if m, err = f.typedMoment(cell); err != nil {
			return nil, err
		}
	}
	at, err := f.storedTime(m, cell.Text)
	if err == nil {
		err = f.checkFits(at)
	}
	if err != nil {
		return nil, err
	}
	switch f.out = at.AppendFormat(f.out[:0], time.RFC3339Nano); {
	case f.Family == sqltype.Date:
		f.out = f.out[:len(time.DateOnly)]
	case !f.Zoned:
		f.out = f.out[:len(f.out)-len("Z")]
	}
	f.latestTime = append(f.latestTime, cell.Text...)
	return f.out, nil
}

// storedTime is the instant in UTC or, for a column that keeps no zone, the clock's reading.
func (f *field) storedTime(m moment, text []byte) (_ time.Time, err error) {
	switch {
	case f.Zoned && !m.hasOffset:
		m.offset, err = f.clock.offsetOf(m.wall)
	case !f.Zoned && m.hasOffset && f.Family != sqltype.Date:
		f.remark(offsetDropped, text)
		f.clock.used = true
		m.offset -= f.clock.offsetAt(m.wall.Unix() - int64(m.offset))
	case !f.Zoned:
		m.offset = 0
	}
	return m.wall.Add(-time.Duration(m.offset) * time.Second), err
}

// The Unix times that a column holds: years 1 to 9999, and less in a time-series table.
const (
	firstSecond, lastSecond             = -62135596800, 253402300799
	lastOfTimeSeries, lastOfNanoseconds = 31556995200, 9214646400
)

func (f *field) checkFits(at time.Time) error {
	first, last := int64(firstSecond), int64(lastSecond)
	switch {
	case f.timeSeries && f.Size == nanosecondDigits:
		first, last = 0, lastOfNanoseconds-1
	case f.timeSeries:
		last = lastOfTimeSeries - 1
	}
	switch seconds, nanoseconds := at.Unix(), at.Nanosecond(); {
	case seconds < first || seconds > last:
		return f.outOfRange()
	case f.Family == sqltype.Date && (seconds%secondsPerDay != 0 || nanoseconds != 0):
		return errors.New("would lose its time of day: the column is a date")
	case nanoseconds != 0 && nanoseconds%int(math.Pow10(max(nanosecondDigits-f.SecondDigits(f.timeSeries), 0))) != 0:
		return f.tooFine()
	}
	return nil
}

// momentOfNumber reads a time that is one number, by its length.
func (f *field) momentOfNumber(n number, text []byte) (moment, error) {
	const firstSerial, lastSerial = 20000, 80000 // 1954 to 2119
	whole, fraction, _ := bytes.Cut(n.appendPlain(nil), []byte("."))
	if wall, ok := compactDate(whole); ok && len(fraction) == 0 {
		return moment{wall: wall}, nil
	}
	if days, _ := strconv.ParseFloat(string(n.appendPlain(nil)), 64); days >= firstSerial && days < lastSerial {
		f.remark(serialTime, text)
		return moment{wall: SheetDate(days)}, nil
	}
	// Seconds have 9 or 10 digits from 1973 to 2286, and each finer unit three more.
	const fewestOfSeconds, mostOfSeconds, digitsPerUnit = 9, 10, 3
	finer := (len(whole) - fewestOfSeconds) / digitsPerUnit * digitsPerUnit
	if n.negative || len(whole) < fewestOfSeconds || finer > nanosecondDigits || len(whole)-finer > mostOfSeconds {
		return moment{}, errors.New("is not a time: as a number, it is neither a Unix time nor a date of Excel's")
	}
	seconds, _ := strconv.ParseInt(string(whole[:len(whole)-finer]), 10, 64) // ten digits at most
	nanoseconds, ok := nanosecondsOf(append(bytes.Clone(whole[len(whole)-finer:]), fraction...))
	if !ok {
		return moment{}, f.tooFine()
	}
	f.remark(unixTime, text)
	return moment{wall: time.Unix(seconds, int64(nanoseconds)).UTC(), hasOffset: true}, nil
}

// compactDate reads digits such as 20260313, perhaps with a time of day.
func compactDate(digits []byte) (wall time.Time, ok bool) {
	const firstYear, lastYear = 1900, 2199
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if len(digits) == len(layout) {
			wall, err := time.Parse(layout, string(digits))
			return wall, err == nil && wall.Year() >= firstYear && wall.Year() <= lastYear
		}
	}
	return wall, false
}

// SheetDate is the clock's reading, to the millisecond, for a spreadsheet's count of days since 1899-12-30.
func SheetDate(days float64) time.Time {
	const daysTo1970 = 25569
	return time.UnixMilli(int64(math.Round(days*secondsPerDay*1000)) - daysTo1970*secondsPerDay*1000).UTC()
}

func nanosecondsOf(fraction []byte) (nanoseconds int, ok bool) {
	for i := range nanosecondDigits {
		if nanoseconds *= 10; i < len(fraction) {
			nanoseconds += int(fraction[i] - '0')
		}
	}
	return nanoseconds, len(fraction) <= nanosecondDigits || len(bytes.TrimRight(fraction, "0")) <= nanosecondDigits
}
