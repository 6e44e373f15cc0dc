package timetext

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/spelling"
)

// These errors complete a sentence that begins with the text.
var (
	ErrDateOrder = errors.New("could be day first or month first")
	ErrShortYear = errors.New("has a year of two digits, which could stand first or last")
	errNotTime   = errors.New("is not a date or time such as 2026-03-13 08:15:00")
)

// Time is a time as it was written.
type Time struct {
	// Wall is the clock's reading, held as if in UTC.
	Wall time.Time
	// Offset is in seconds east of UTC.
	Offset    int
	HasOffset bool
	// TooFine says that digits beyond nanoseconds were dropped.
	TooFine bool
	Reading Reading
}

// Reading is what had to be concluded to read a time.
type Reading uint8

// The readings. A date shows its order if it can be read in one way only.
const (
	Plain Reading = iota
	ShowsDayFirst
	ShowsMonthFirst
	PresumedDayFirst
	PresumedMonthFirst
	UnixTime
	SheetSerial
)

// DateOrder is how to read a date such as 01/02/2026: 'd', 'm' or 'y' for the part that stands first, or 0.
type DateOrder struct {
	// Given is what the user says, and Usual is what other dates have shown.
	Given, Usual byte
}

// In is the instant, for which a time with no offset of its own takes the zone's.
func (t Time) In(zone *time.Location) time.Time {
	if t.HasOffset {
		zone = time.FixedZone("", t.Offset)
	}
	w := t.Wall
	return time.Date(w.Year(), w.Month(), w.Day(), w.Hour(), w.Minute(), w.Second(), w.Nanosecond(), zone)
}

// ParseCommon reads the common spelling quickly: 2026-03-13 08:15:00, perhaps with a T, a fraction and an offset.
func ParseCommon(text []byte) (m Time, ok bool) {
	const length = len(time.DateTime)
	if len(text) < length || text[4] != '-' || text[7] != '-' || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return m, false
	}
	ok = true
	pair := func(at int) int {
		ok = ok && decimal.IsDigit(text[at]) && decimal.IsDigit(text[at+1])
		return int(text[at]-'0')*10 + int(text[at+1]-'0')
	}
	c := dateAndClock{pair(0)*100 + pair(2), pair(5), pair(8), pair(11), pair(14), pair(17), 0}
	rest := text[length:]
	if ok && len(rest) > 1 && rest[0] == '.' {
		end := 1 + decimal.LeadingDigits(rest[1:])
		c.nanosecond, m.TooFine = nanosecondsOf(rest[1:end])
		rest = rest[end:]
	}
	if m.HasOffset = len(rest) > 0; ok && m.HasOffset {
		m.Offset, ok = readOffset(rest)
	}
	if ok {
		m.Wall, ok = c.wall()
	}
	return m, ok && isOnEarth(m.Offset)
}

type dateAndClock struct{ year, month, day, hour, minute, second, nanosecond int }

func (c dateAndClock) wall() (time.Time, bool) {
	const shortestMonth = 28
	at := time.Date(c.year, time.Month(c.month), c.day, c.hour, c.minute, c.second, c.nanosecond, time.UTC)
	if isEndOfDay := c.hour == 24 && c.minute+c.second+c.nanosecond == 0; isEndOfDay {
		_, ok := dateAndClock{year: c.year, month: c.month, day: c.day}.wall()
		return at, ok
	}
	return at, c.month >= 1 && c.month <= 12 && c.hour < 24 && c.minute < 60 && c.second < 60 &&
		c.day >= 1 && (c.day <= shortestMonth || at.Day() == c.day)
}

// typedTime is a date in three parts, and perhaps a time of day and a zone, in lower case.
var typedTime = lazy.Regexp(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?` +
	`(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 年]+(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 月]+(\d{1,4})` +
	`(?:[日.]?|(?:日 *|[t_]|[.,]? +(?:at )?)(上午|下午)? *(\d{1,2})[:时点](\d{1,2})分?(?::?(\d\d)(?:[.,](\d+))?秒?)? *(?:(a\.? ?m|p\.? ?m|dop|odp|vorm|nachm)\.?)?` +
	` *(utc|gmt|z)? *([-+][\d:]+)?)$`)

var compactTime = lazy.Regexp(`^(\d{4})(\d\d)(\d\d)[t _](\d\d):?(\d\d):?`)

// Parse reads a time as people and their programs write it.
func Parse(typed string, order DateOrder) (m Time, err error) {
	text := strings.ToLower(spelling.ASCIIForms(typed))
	if number := plainNumber().FindStringSubmatch(text); number != nil {
		return ParseNumber(number[1], number[2])
	}
	parts := typedTime().FindStringSubmatch(text)
	if parts == nil {
		parts = typedTime().FindStringSubmatch(compactTime().ReplaceAllString(text, "$1-$2-$3 $4:$5"))
	}
	if parts == nil {
		return m, errNotTime
	}
	halfOfDay, fraction, universal, offset := cmp.Or(parts[4], parts[9]), parts[8], parts[10], parts[11]
	var c dateAndClock
	if c, m.Reading, err = order.date(parts[1], parts[2], parts[3]); err != nil {
		return m, err
	}
	c.hour, c.minute, c.second = numberOf(parts[5]), numberOf(parts[6]), numberOf(parts[7])
	if halfOfDay != "" {
		if c.hour > 12 {
			return m, errNotTime
		}
		if c.hour %= 12; halfOfDay[0] == 'p' || slices.Contains([]string{"下午", "odp", "nachm"}, halfOfDay) {
			c.hour += 12
		}
	}
	c.nanosecond, m.TooFine = nanosecondsOf([]byte(fraction))
	ok := true
	if m.HasOffset = universal+offset != ""; offset != "" {
		m.Offset, ok = readOffset(offset)
	}
	var exists bool
	if m.Wall, exists = c.wall(); !ok || !isOnEarth(m.Offset) || !exists {
		return m, errors.New("is not a date and time that exists")
	}
	return m, nil
}

// numberOf is 0 for a part that is absent or a word.
func numberOf(part string) int {
	n, _ := strconv.Atoi(part)
	return n
}

func monthNamed(word string) int {
	for month := time.January; month <= time.December && !decimal.IsDigit(word[0]); month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), word) {
			return int(month)
		}
	}
	return 0
}

// date puts a date's three parts in order.
func (o DateOrder) date(first, second, third string) (_ dateAndClock, reading Reading, err error) {
	const centuryPivot = 69 // as POSIX has it
	a, b, year := cmp.Or(monthNamed(first), numberOf(first)), cmp.Or(monthNamed(second), numberOf(second)), numberOf(third)
	fullYear := func(year int) int { return 1900 + centuryPivot + (year+100-centuryPivot)%100 }
	switch {
	case len(first) == 4 && decimal.IsDigit(first[0]):
		return dateAndClock{year: a, month: b, day: year}, Plain, nil
	case len(third) == 4:
	case len(third) != 2 && o.Given != 'y':
		return dateAndClock{}, Plain, errNotTime
	case o.Given == 0 && monthNamed(first) == 0:
		return dateAndClock{}, Plain, ErrShortYear
	case o.Given == 'y':
		return dateAndClock{year: fullYear(a), month: b, day: year}, Plain, nil
	default:
		year = fullYear(year)
	}
	switch {
	case monthNamed(first) > 0:
	case monthNamed(second) > 0, a == b, o.Given == 'd':
		a, b = b, a
	case o.Given == 'm':
	case b > 12:
		reading = ShowsMonthFirst
	case a > 12:
		a, b, reading = b, a, ShowsDayFirst
	case o.Usual == 'm':
		reading = PresumedMonthFirst
	case o.Usual == 'd':
		a, b, reading = b, a, PresumedDayFirst
	default:
		err = ErrDateOrder
	}
	return dateAndClock{year: year, month: a, day: b}, reading, err
}
