package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/timetext"
)

// timePart is what one of several headings gives to a time.
type timePart uint8

const (
	wholeTime timePart = iota
	datePart
	yearPart
	monthPart
	dayPart // of the year, if there is no month
	clockPart
	digitsPart // hours and minutes, as in 15 for 00:15
	hourPart
	minutePart
	secondPart
	partCount
)

var partWords = [partCount]string{
	wholeTime:  "ts timestamp datetime epoch zeitstempel zeitpunkt 时间戳 日期时间 采集时间",
	datePart:   "date datum fecha 日期",
	yearPart:   "year yr yyyy jahr 年 年份",
	monthPart:  "month mon mo monat 月 月份",
	dayPart:    "day dd dy doy jday 日",
	clockPart:  "time zeit uhrzeit heure hora 时间 时刻",
	digitsPart: "hhmm hrmn",
	hourPart:   "hour hr hh stunde 时 小时",
	minutePart: "minute min 分 分钟",
	secondPart: "second sec 秒",
}

// idleWords may stand in a time's heading without making it something else, as "run" or "response" would.
const idleWords = "utc gmt local of the and unix ms s us ns iso stamp julian reading read sample log record measurement cet cest"

// partNamed tells by a heading which part of a time it holds.
func partNamed(heading string) (part timePart, isTime bool) {
	var parts []timePart
	heading, _, _ = strings.Cut(heading, "(")
	for _, word := range wordsOf(heading) {
		switch at := slices.IndexFunc(partWords[:], func(list string) bool { return isInList(word, list) }); {
		case at >= 0:
			parts = lists.AppendNew(parts, timePart(at))
		case !isInList(word, idleWords) && (parts == nil || decimal.LeadingDigits(word) < len(word)):
			return wholeTime, false
		}
	}
	switch {
	case len(parts) == 1 && !hasWord(heading, "stamp"):
		return parts[0], true
	case slices.Equal(parts, []timePart{dayPart, yearPart}):
		return dayPart, true
	case slices.Equal(parts, []timePart{clockPart, dayPart}):
		return clockPart, true
	case slices.Equal(parts, []timePart{hourPart, minutePart}):
		return digitsPart, true
	}
	return wholeTime, parts != nil
}

// namesTime reports a heading under which a whole time is to be expected.
func namesTime(heading string) bool {
	part, isTime := partNamed(heading)
	return isTime && (part == wholeTime || part == datePart || part == clockPart)
}

// partsNamed gives each heading its part, if together they name one time.
func partsNamed(headings []string) (parts []timePart, ok bool) {
	var has [partCount]bool
	for _, heading := range headings {
		part, isTime := partNamed(heading)
		if !isTime || part == wholeTime || has[part] {
			return nil, false
		}
		has[part], parts = true, append(parts, part)
	}
	if has[dayPart] && !has[yearPart] && !has[monthPart] && !has[datePart] { // "Day" beside "Time"
		parts[slices.Index(parts, dayPart)], has[dayPart], has[datePart] = datePart, false, true
	}
	hasDay := has[datePart] && !has[yearPart] && !has[monthPart] && !has[dayPart] || !has[datePart] && has[yearPart] && has[dayPart]
	clocks := lists.Count(has[clockPart:minutePart], func(given bool) bool { return given })
	return parts, hasDay && clocks <= 1 && (has[hourPart] || !has[minutePart]) && (has[minutePart] || has[digitsPart] || !has[secondPart])
}

// partsOf goes by the headings' names, or else by their order: a date and a time of day, or year, month, day, hour, minute and second.
func partsOf(headings []string) ([]timePart, bool) {
	if parts, ok := partsNamed(headings); ok {
		return parts, true
	}
	parts := []timePart{yearPart, monthPart, dayPart, hourPart, minutePart, secondPart}
	if len(headings) == 2 {
		return []timePart{datePart, clockPart}, true
	}
	contradicts := func(heading string, part timePart) bool { named, ok := partNamed(heading); return ok && named != part }
	for i := range min(len(headings), len(parts)) {
		if contradicts(headings[i], parts[i]) {
			return nil, false
		}
	}
	return lists.First(parts, len(headings)), len(headings) <= len(parts)
}

// joinedTime is a time that stands in several cells.
type joinedTime struct {
	// positions are 1 for the first cell, and 0 for a part that the file lacks.
	positions [partCount]int
	// date is what latestDate was read as.
	latestDate []byte
	date       timetext.Time
	text       []byte
}

func (f *field) join(m Mapped, position int) {
	if f.joined == nil {
		f.joined = &joinedTime{}
	} else {
		f.heading += " + " + m.Heading
	}
	f.joined.positions[m.part] = position + 1
}

func (j *joinedTime) cell(r Record, part timePart) Cell {
	cell := lists.At(r.Cells, j.positions[part]-1)
	cell.Text = trimSpace(cell.Text)
	return cell
}

// shown is all the parts as one cell.
func (j *joinedTime) shown(r Record) Cell {
	j.text = j.text[:0]
	for part := range partCount {
		if text := j.cell(r, part).Text; len(text) > 0 {
			j.text = append(append(j.text, text...), ' ')
		}
	}
	return Cell{Text: trimSpace(j.text), Kind: Bare}
}

func (f *field) timeText(r Record) []byte {
	if f.joined != nil {
		return f.joined.shown(r).Text
	}
	return f.cellIn(r).Text
}

func (f *field) joinedValue(r Record) (value []byte, shown Cell, err error) {
	if shown = f.joined.shown(r); !hasDigit(shown.Text) {
		value, err = f.value(shown)
		return value, shown, err
	}
	m, err := f.joinTime(r)
	if err == nil {
		value, err = f.writeTime(m, shown.Text)
	}
	return value, shown, err
}

func (f *field) joinTime(r Record) (timetext.Time, error) {
	j := f.joined
	day, err := f.joinedDay(r)
	if err != nil {
		return day, err
	}
	var clock []byte
	var name string
	switch {
	case j.positions[clockPart] > 0:
		clock, name = cutZoneName(j.cell(r, clockPart).Text)
		clock = f.plainClock(clock)
	case j.positions[digitsPart] > 0:
		clock = withColons(j.cell(r, digitsPart).Text)
	case j.positions[minutePart] > 0:
		clock = slices.Concat(j.cell(r, hourPart).Text, []byte(":"), twoDigits(j.cell(r, minutePart).Text))
	case j.positions[hourPart] > 0:
		if clock = j.cell(r, hourPart).Text; len(clock) <= len("24") {
			clock = slices.Concat(clock, []byte(":00"))
		} else if bytes.HasSuffix(clock, []byte("00")) { // with 130 there would be a 15, which is no hour then
			clock = withColons(clock)
		}
	default:
		return day, nil
	}
	if j.positions[secondPart] > 0 {
		clock = slices.Concat(clock, []byte(":"), twoDigits(j.cell(r, secondPart).Text))
	}
	since, ok := parseClock(clock)
	if !ok {
		return day, errors.New("has no time of day such as 08:15, up to 24:00")
	}
	if day = since.on(day); name != "" {
		return f.clock.inZoneNamed(day, name)
	}
	return day, nil
}

var (
	dottedClock = lazy.Regexp(`^\d\d?\.\d\d\.\d\d$`)
	clockRange  = lazy.Regexp(`^(\d\d?:\d\d) ?[-–~～] ?\d\d?:\d\d$`)
)

// plainClock respells 0815, 08.15.00 and 08:15-08:30, whose end would otherwise pass for an offset.
func (f *field) plainClock(text []byte) []byte {
	switch {
	case len(text) < len("815"):
		return text
	case len(text) > len("08:15:00"):
		if found := clockRange().FindSubmatch(text); found != nil {
			f.remark(intervalStart, text)
			return found[1]
		}
	case text[len(text)-3] == '.' && dottedClock().Match(text):
		return bytes.ReplaceAll(text, []byte("."), []byte(":"))
	}
	return withColons(text)
}

func (f *field) joinedDay(r Record) (day timetext.Time, err error) {
	j := f.joined
	if j.positions[datePart] > 0 {
		cell := j.cell(r, datePart)
		if j.latestDate == nil || !bytes.Equal(cell.Text, j.latestDate) {
			if day, err = f.readDay(cell); err != nil {
				return day, err
			}
			j.latestDate, j.date = append(j.latestDate[:0], cell.Text...), day
		}
		return j.date, nil
	}
	year, dayText := j.cell(r, yearPart).Text, j.cell(r, dayPart).Text
	switch {
	case len(year) != len("2026"):
		return day, errors.New("has no year of four digits")
	case j.positions[monthPart] > 0:
		return timetext.Parse(fmt.Sprintf("%s-%s-%s", year, j.cell(r, monthPart).Text, dayText), timetext.DateOrder{})
	}
	if day.Wall, err = time.Parse("2006 002", fmt.Sprintf("%s %03s", year, dayText)); err != nil {
		return day, errors.New("has no day of that year")
	}
	return day, nil
}

// readDay reads a date to which a time of day is yet to be added.
func (f *field) readDay(cell Cell) (timetext.Time, error) {
	if cell.Text = trimSpace(cell.Text); len(cell.Text) == 0 {
		return timetext.Time{}, errors.New("has no date")
	}
	day, err := f.readTime(cell)
	if err == nil && !day.Wall.Equal(day.Wall.Truncate(secondsPerDay*time.Second)) {
		err = errors.New("has a time of day in its date, and another would be added to it")
	}
	return day, err
}

func twoDigits(number []byte) []byte {
	if decimal.LeadingDigits(number) == 1 {
		return slices.Concat([]byte("0"), number)
	}
	return number
}

// withColons spells 815 as 8:15, and 081500 as 8:15:00. It leaves anything else.
func withColons(text []byte) []byte {
	n, err := strconv.Atoi(string(text))
	switch {
	case err != nil || n < 0:
		return text
	case len(text) == len("081500"):
		return fmt.Appendf(nil, "%d:%02d:%02d", n/10000, n/100%100, n%100)
	}
	return fmt.Appendf(nil, "%d:%02d", n/100, n%100)
}

// timeOfDay is a time on the first day of 2000.
type timeOfDay timetext.Time

const anyDay = "2000-01-01 "

var anyMidnight = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// parseClock reads a time of day, up to 24:00.
func parseClock(text []byte) (timeOfDay, bool) {
	if !bytes.ContainsAny(text, ":：时点") {
		return timeOfDay{}, false
	}
	whole := append([]byte(anyDay), text...)
	if len(text) == len("08:15") {
		if m, ok := timetext.ParseCommon(append(whole, ":00"...)); ok {
			return timeOfDay(m), true
		}
	}
	if m, ok := timetext.ParseCommon(whole); ok {
		return timeOfDay(m), true
	}
	m, err := timetext.Parse(string(whole), timetext.DateOrder{})
	return timeOfDay(m), err == nil
}

func (t timeOfDay) on(day timetext.Time) timetext.Time {
	day.Wall, day.TooFine = day.Wall.Add(t.Wall.Sub(anyMidnight)), t.TooFine
	if t.HasOffset {
		day.Offset, day.HasOffset = t.Offset, true
	}
	return day
}
