package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/core/timetext"
)

const secondsPerDay, nanosecondDigits = 86400, 9

func (f *field) timestamp(cell Cell) ([]byte, error) {
	if bytes.Equal(cell.Text, f.latestTime) {
		return f.out, nil
	}
	if word := nonFinite(cell.Text); bytes.HasSuffix(word, []byte("Infinity")) && !f.timeSeries {
		return bytes.ToLower(word), nil
	}
	f.latestTime = f.latestTime[:0]
	m, err := f.readTime(cell)
	if err != nil {
		return nil, err
	}
	out, err := f.writeTime(m, cell.Text)
	if err == nil && !f.clock.inRepeatedHour { // where the same text can be another instant
		f.latestTime = append(f.latestTime, cell.Text...)
	}
	return out, err
}

func (f *field) readTime(cell Cell) (timetext.Time, error) {
	if m, ok := timetext.ParseCommon(cell.Text); ok {
		return m, nil
	}
	start := startOfInterval(cell.Text)
	if len(start) < len(cell.Text) {
		f.remark(intervalStart, cell.Text)
	}
	text, name := cutZoneName(start)
	m, err := f.typedTime(Cell{Text: text, Kind: cell.Kind})
	if err != nil || name == "" {
		return m, err
	}
	return f.clock.inZoneNamed(m, name)
}

// startOfInterval takes the first time of "13.03.2026 08:00 - 13.03.2026 08:15". It leaves any other text.
func startOfInterval(text []byte) []byte {
	if start, end, ok := bytes.Cut(text, []byte(" - ")); ok && bytes.IndexByte(start, ':') >= 0 && bytes.IndexByte(end, ':') >= 0 {
		return start
	}
	return text
}

// writeTime gives a time as wire text. text is what the file has for it.
func (f *field) writeTime(m timetext.Time, text []byte) ([]byte, error) {
	if m.TooFine {
		return nil, f.tooFine()
	}
	at, err := f.storedTime(m, text)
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
	return f.out, nil
}

// typedTime reads a time in any spelling, and notes what that shows of the column.
func (f *field) typedTime(cell Cell) (m timetext.Time, err error) {
	if n, ok := parsePlain(bytes.Replace(cell.Text, []byte(","), []byte("."), 1)); ok {
		if cell.Kind == SheetNumber {
			n, err = asShown(cell.Text, n)
		}
		if err != nil || isCutBySpreadsheet(n, cell.Kind) {
			return m, errCutBySpreadsheet
		}
		whole, fraction, _ := strings.Cut(string(n.AppendPlain(nil)), ".")
		m, err = timetext.ParseNumber(whole, fraction)
	} else {
		m, err = timetext.Parse(string(cell.Text), timetext.DateOrder{Given: f.givenOrder, Usual: f.order.taken})
	}
	if r, ok := readingRemarks[m.Reading]; ok {
		f.remark(r, cell.Text)
	}
	switch {
	case m.Reading == timetext.ShowsDayFirst:
		f.order.show('d')
	case m.Reading == timetext.ShowsMonthFirst:
		f.order.show('m')
	case errors.Is(err, timetext.ErrDateOrder):
		f.neededOrder = true
		return m, doubt{fmt.Errorf(`%w; set date_order to "dmy" or "mdy"`, err), "date_order"}
	case errors.Is(err, timetext.ErrShortYear):
		return m, doubt{fmt.Errorf(`%w; set date_order to "dmy", "mdy" or "ymd"`, err), "date_order"}
	}
	return m, err
}

var readingRemarks = map[timetext.Reading]remark{timetext.PresumedDayFirst: dayFirst, timetext.PresumedMonthFirst: monthFirst,
	timetext.UnixTime: unixTime, timetext.SheetSerial: serialTime}

// storedTime is the instant in UTC or, for a column that keeps no zone, the clock's reading.
func (f *field) storedTime(m timetext.Time, text []byte) (_ time.Time, err error) {
	switch {
	case f.Zoned && !m.HasOffset:
		if m.Offset, err = f.clock.offsetOf(m.Wall); f.clock.inRepeatedHour {
			f.remark(repeatedHour, text)
		}
		if f.clock.isFromHeading {
			f.remark(headingOffset, text)
		}
	case !f.Zoned && m.HasOffset && f.Family != sqltype.Date:
		f.remark(offsetDropped, text)
		f.clock.used = true
		m.Offset -= f.clock.offsetAt(m.Wall.Unix() - int64(m.Offset))
	case !f.Zoned:
		m.Offset = 0
	}
	return m.Wall.Add(-time.Duration(m.Offset) * time.Second), err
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
