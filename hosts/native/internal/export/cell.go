package export

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/core/timetext"
)

// cell is a value as a sheet holds it. A time is a count of days.
type cell struct {
	kind  cellKind
	value string
}

// cellKind is how Excel is to show a value.
type cellKind int

const (
	generalCell cellKind = iota
	textCell
	integerCell
	dateCell
	clockCell
	secondCell
	millisecondCell
	// inexactCell is text that stands for a number or a time which Excel would change.
	inexactCell
	booleanCell
)

var numberFormats = [...]string{
	textCell: "@", integerCell: "0", dateCell: "yyyy-mm-dd", clockCell: "hh:mm:ss",
	secondCell: "yyyy-mm-dd hh:mm:ss", millisecondCell: "yyyy-mm-dd hh:mm:ss.000",
}

const (
	excelDigits       = 15
	smallestNumber    = 0x1p-1022
	maxCellCharacters = 32767
	maxCellBytes      = maxCellCharacters * utf8.UTFMax
	// unixEpochDay is 1970-01-01 in Excel's count of days.
	unixEpochDay = 25569
	// firstCorrectDay is 1900-03-01. Before it, Excel counts a 29 February that never was.
	firstCorrectDay    = 61
	millisecondsPerDay = 24 * 60 * 60 * 1000
)

// cellOf takes a value in the notation of tool results. A string is never read as a formula.
func cellOf(t sqltype.Type, text string, zone *time.Location) cell {
	switch t.Family {
	case sqltype.Boolean:
		if text == "true" {
			return cell{booleanCell, "1"}
		}
		return cell{booleanCell, "0"}
	case sqltype.Integer, sqltype.ObjectID:
		return numberOf(text, integerCell, len(strings.TrimPrefix(text, "-")) <= excelDigits)
	case sqltype.Decimal:
		return numberOf(text, generalCell, len(strings.Trim(strings.Replace(text, ".", "", 1), "-0")) <= excelDigits)
	case sqltype.Float:
		return numberOf(text, generalCell, true)
	case sqltype.Date, sqltype.Timestamp:
		return dateOf(t, text, zone)
	case sqltype.Clock:
		if clock, err := time.Parse(time.TimeOnly, text); t.Name == "time" && err == nil && clock.Nanosecond() == 0 {
			return numberCell(clockCell, clock.Sub(clock.Truncate(24*time.Hour)).Hours()/24)
		}
	}
	return cell{textCell, text}
}

func numberOf(text string, kind cellKind, fewDigits bool) cell {
	number, err := strconv.ParseFloat(text, 64)
	size := math.Abs(number)
	inRange := size >= smallestNumber && size <= math.MaxFloat64 || strings.Trim(text, "-0.") == ""
	if err != nil || !fewDigits || !inRange {
		return cell{inexactCell, text}
	}
	return numberCell(kind, number)
}

func numberCell(kind cellKind, number float64) cell {
	const smallestPlain, largestPlain = 1e-6, 1e21
	notation := byte('f')
	if size := math.Abs(number); size != 0 && size < smallestPlain || size >= largestPlain {
		notation = 'E'
	}
	return cell{kind, strconv.FormatFloat(number, notation, -1, 64)}
}

// dateOf gives an instant as the clocks of zone show it.
func dateOf(valueType sqltype.Type, text string, zone *time.Location) cell {
	var t time.Time
	var ok bool
	if valueType.Zoned {
		instant, err := time.Parse(time.RFC3339, text)
		t, ok = instant.In(zone), err == nil
	} else {
		t, ok = timetext.ParseISO(text, time.UTC)
	}
	clock := timetext.OnTheClock(t)
	days := float64(clock.UnixMilli())/millisecondsPerDay + unixEpochDay
	first, last := timetext.WhenShown(clock, t.Location()) // when clocks go back, a time with no offset could be either of two
	switch {
	case !ok, !first.Equal(last), days < firstCorrectDay, t.Year() > 9999, t.Nanosecond()%int(time.Millisecond) != 0:
		return cell{inexactCell, text}
	case t.Nanosecond() != 0:
		return numberCell(millisecondCell, days)
	case valueType.Family == sqltype.Date:
		return numberCell(dateCell, days)
	}
	return numberCell(secondCell, days)
}

// whyUnfitForCell names what keeps the text out of a sheet, or is "".
func whyUnfitForCell(text string) string {
	length := 0
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return "has the control character " + strconv.QuoteRuneToASCII(r)
		}
		length += utf16.RuneLen(r)
	}
	if length > maxCellCharacters {
		return "is over the 32,767 characters that an Excel cell holds"
	}
	return ""
}
