package tabular

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lazy"
)

var errNotTime = errors.New("is not a date or time such as 2026-03-13 08:15:00")

// parseISO reads the common spelling quickly: 2026-03-13 08:15:00, perhaps with a T, a fraction and an offset.
func parseISO(text []byte) (m moment, ok bool) {
	const length = len(time.DateTime)
	if len(text) < length || text[4] != '-' || text[7] != '-' || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return m, false
	}
	ok = true
	pair := func(at int) int {
		ok = ok && isDigit(text[at]) && isDigit(text[at+1])
		return int(text[at]-'0')*10 + int(text[at+1]-'0')
	}
	c := dateAndClock{pair(0)*100 + pair(2), pair(5), pair(8), pair(11), pair(14), pair(17), 0}
	rest := text[length:]
	if ok && len(rest) > 1 && rest[0] == '.' {
		end := 1 + leadingDigits(rest[1:])
		c.nanosecond, ok = nanosecondsOf(rest[1:end])
		rest = rest[end:]
	}
	if m.hasOffset = len(rest) > 0; ok && m.hasOffset {
		m.offset, ok = parseOffset(rest)
	}
	if ok {
		m.wall, ok = c.wall()
	}
	return m, ok
}

type dateAndClock struct{ year, month, day, hour, minute, second, nanosecond int }

func (c dateAndClock) wall() (time.Time, bool) {
	const shortestMonth = 28
	at := time.Date(c.year, time.Month(c.month), c.day, c.hour, c.minute, c.second, c.nanosecond, time.UTC)
	return at, c.month >= 1 && c.month <= 12 && c.hour < 24 && c.minute < 60 && c.second < 60 &&
		c.day >= 1 && (c.day <= shortestMonth || at.Day() == c.day)
}

// parseOffset reads Z, +8, +08, +0800, +08:00 or +08:05:43 as seconds east of UTC.
func parseOffset(text []byte) (seconds int, ok bool) {
	if len(text) < 2 || text[0] != '+' && text[0] != '-' {
		return 0, string(text) == "Z" || string(text) == "z"
	}
	rest := text[1:]
	for unit, limit := 3600, 16; len(rest) > 0; unit, limit = unit/60, 60 {
		if unit < 3600 && len(rest) > 1 && rest[0] == ':' {
			rest = rest[1:]
		}
		digits := min(leadingDigits(rest), 2)
		value, err := strconv.Atoi(string(rest[:digits]))
		if err != nil || unit == 0 || value >= limit || digits == 1 && unit < 3600 {
			return 0, false
		}
		seconds, rest = seconds+value*unit, rest[digits:]
	}
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, true
}

// FixedZone reads an offset such as +08:00 or UTC+8.
func FixedZone(name string) (*time.Location, bool) {
	offset, ok := parseOffset([]byte(strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(name), "UTC"), "GMT")))
	return time.FixedZone(name, offset), ok
}

// typedTime is a date in three parts, and perhaps a time of day and a zone, in lower case.
var typedTime = lazy.Regexp(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?` +
	`(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 年]+(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 月]+(\d{1,4})` +
	`(?:[日.]?|(?:日 *|[t_]|[.,]? +(?:at )?)(上午|下午)? *(\d{1,2})[:时点](\d{1,2})分?(?::?(\d\d)(?:[.,](\d+))?秒?)? *(?:([ap])\.?m\.?)?` +
	` *(utc|gmt|z)? *([-+][\d:]+)?)$`)

var compactTime = lazy.Regexp(`^(\d{4})(\d\d)(\d\d)[t _](\d\d):?(\d\d):?`)

// typedMoment reads a time as people and their programs write it.
func (f *field) typedMoment(cell Cell) (m moment, err error) {
	if n, ok := parsePlain(bytes.Replace(cell.Text, []byte(","), []byte("."), 1)); ok {
		if cell.Kind == SheetNumber {
			n, err = asShown(cell.Text, n)
		}
		if err != nil || n.isCutBySpreadsheet(cell.Kind) {
			return m, errCutBySpreadsheet
		}
		return f.momentOfNumber(n, cell.Text)
	}
	text := strings.ToLower(string(withASCIIForms(cell.Text)))
	parts := typedTime().FindStringSubmatch(text)
	if parts == nil {
		parts = typedTime().FindStringSubmatch(compactTime().ReplaceAllString(text, "$1-$2-$3 $4:$5"))
	}
	if parts == nil {
		return m, errNotTime
	}
	halfOfDay, fraction, universal, offset := cmp.Or(parts[4], parts[9]), parts[8], parts[10], parts[11]
	c, err := f.date(parts[1], parts[2], parts[3], cell.Text)
	if err != nil {
		return m, err
	}
	c.hour, c.minute, c.second = numberOf(parts[5]), numberOf(parts[6]), numberOf(parts[7])
	if halfOfDay != "" {
		if c.hour > 12 {
			return m, errNotTime
		}
		if c.hour %= 12; halfOfDay == "p" || halfOfDay == "下午" {
			c.hour += 12
		}
	}
	var ok bool
	if c.nanosecond, ok = nanosecondsOf([]byte(fraction)); !ok {
		return m, f.tooFine()
	}
	if m.hasOffset = universal+offset != ""; offset != "" {
		m.offset, ok = parseOffset([]byte(offset))
	}
	var exists bool
	if m.wall, exists = c.wall(); !ok || !exists {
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
	for month := time.January; month <= time.December && !isDigit(word[0]); month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), word) {
			return int(month)
		}
	}
	return 0
}

// date puts a date's three parts in order.
func (f *field) date(first, second, third string, text []byte) (dateAndClock, error) {
	const centuryPivot = 69 // as POSIX has it
	a, b, year := cmp.Or(monthNamed(first), numberOf(first)), cmp.Or(monthNamed(second), numberOf(second)), numberOf(third)
	fullYear := func(year int) int { return 1900 + centuryPivot + (year+100-centuryPivot)%100 }
	order := f.order.taken
	switch {
	case len(first) == 4 && isDigit(first[0]):
		return dateAndClock{year: a, month: b, day: year}, nil
	case len(third) == 4:
	case len(third) != 2 && order != 'y':
		return dateAndClock{}, errNotTime
	case f.conventions.DateOrder == "" && monthNamed(first) == 0:
		return dateAndClock{}, errors.New(`has a year of two digits, which could stand first or last; set date_order to "dmy", "mdy" or "ymd"`)
	case order == 'y':
		return dateAndClock{year: fullYear(a), month: b, day: year}, nil
	default:
		year = fullYear(year)
	}
	switch {
	case monthNamed(first) > 0:
		order = 'm'
	case monthNamed(second) > 0, a == b:
		order = 'd'
	case f.conventions.DateOrder != "" && order != 'y':
	case a > 12 || b > 12:
		if order = 'd'; b > 12 {
			order = 'm'
		}
		f.order.show(order)
	case order == 'd':
		f.remark(dayFirst, text)
	case order == 'm':
		f.remark(monthFirst, text)
	default:
		f.neededOrder = true
		return dateAndClock{}, errors.New(`could be day first or month first; set date_order to "dmy" or "mdy"`)
	}
	if order == 'd' {
		a, b = b, a
	}
	return dateAndClock{year: year, month: a, day: b}, nil
}
