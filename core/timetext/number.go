package timetext

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"time"

	"kwdb-mcp-server/core/internal/lazy"
)

const secondsPerDay, nanosecondDigits = 86400, 9

var plainNumber = lazy.Regexp(`^\+?(\d+)(?:[.,](\d*))?$`)

// ParseNumber reads a time that is one number, by its length. It takes the number's sign and digits before and after the point.
func ParseNumber(whole, fraction string) (Time, error) {
	const firstSerial, lastSerial = 20000, 80000 // 1954 to 2119
	if wall, ok := compactDate(whole); ok && fraction == "" {
		return Time{Wall: wall}, nil
	}
	if days, _ := strconv.ParseFloat(whole+"."+fraction, 64); days >= firstSerial && days < lastSerial {
		return Time{Wall: SheetDate(days), Reading: SheetSerial}, nil
	}
	// Seconds have 9 or 10 digits from 1973 to 2286, and each finer unit three more.
	const fewestOfSeconds, mostOfSeconds, digitsPerUnit = 9, 10, 3
	finer := (len(whole) - fewestOfSeconds) / digitsPerUnit * digitsPerUnit
	if len(whole) < fewestOfSeconds || whole[0] == '-' || finer > nanosecondDigits || len(whole)-finer > mostOfSeconds {
		return Time{}, errors.New("is not a time: as a number, it is neither a Unix time nor a date of Excel's")
	}
	seconds, _ := strconv.ParseInt(whole[:len(whole)-finer], 10, 64) // ten digits at most
	nanoseconds, tooFine := nanosecondsOf([]byte(whole[len(whole)-finer:] + fraction))
	return Time{Wall: time.Unix(seconds, int64(nanoseconds)).UTC(), HasOffset: true, TooFine: tooFine, Reading: UnixTime}, nil
}

// compactDate reads digits such as 20260313, perhaps with a time of day.
func compactDate(digits string) (wall time.Time, ok bool) {
	const firstYear, lastYear = 1900, 2199
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if len(digits) == len(layout) {
			wall, err := time.Parse(layout, digits)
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

func nanosecondsOf(fraction []byte) (nanoseconds int, tooFine bool) {
	for i := range nanosecondDigits {
		if nanoseconds *= 10; i < len(fraction) {
			nanoseconds += int(fraction[i] - '0')
		}
	}
	return nanoseconds, len(fraction) > nanosecondDigits && len(bytes.TrimRight(fraction, "0")) > nanosecondDigits
}
