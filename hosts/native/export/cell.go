package export

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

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
	// longNumberCell is a float of 16 or 17 digits, as a string.
	longNumberCell
)

var numberFormats = [...]string{
	textCell: "@", integerCell: "0", dateCell: "yyyy-mm-dd", clockCell: "hh:mm:ss",
	secondCell: "yyyy-mm-dd hh:mm:ss", millisecondCell: "yyyy-mm-dd hh:mm:ss.000",
}

const (
	excelDigits    = 15
	smallestNumber = 0x1p-1022
	maxCellBytes   = excelize.TotalCellChars * utf8.UTFMax
	// unixEpochDay is 1970-01-01 in Excel's count of days.
	unixEpochDay = 25569
	// firstTrueDay is 1900-03-01. Before it, Excel counts a 29 February that never was.
	firstTrueDay       = 61
	millisecondsPerDay = 24 * 60 * 60 * 1000
)

// cellOf takes a value in the notation of tool results. A string is never read as a formula.
func cellOf(typeName, text string, zone *time.Location) (cellKind, any) {
	switch typeName {
	case "bool":
		return generalCell, text == "true"
	case "int1", "int2", "int4", "int8", "oid":
		return numberOf(text, integerCell, len(strings.TrimPrefix(text, "-")) <= excelDigits)
	case "numeric":
		return numberOf(text, generalCell, len(strings.Trim(strings.Replace(text, ".", "", 1), "-0")) <= excelDigits)
	case "float4", "float8":
		return numberOf(text, generalCell, true)
	case "date":
		return wallTimeOf(text, time.DateOnly, dateCell)
	case "timestamp":
		return wallTimeOf(text, "2006-01-02T15:04:05", secondCell)
	case "timestamptz":
		return instantOf(text, zone)
	case "time":
		if clock, err := time.Parse(time.TimeOnly, text); err == nil && clock.Nanosecond() == 0 {
			return clockCell, clock.Sub(clock.Truncate(24*time.Hour)).Hours() / 24
		}
	}
	return textCell, text
}

func numberOf(text string, kind cellKind, fewDigits bool) (cellKind, any) {
	number, err := strconv.ParseFloat(text, 64)
	size := math.Abs(number)
	inRange := size >= smallestNumber && size <= math.MaxFloat64 || strings.Trim(text, "-0.") == ""
	if err != nil || !fewDigits || !inRange {
		return inexactCell, text
	}
	if rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', excelDigits, 64), 64); rounded != number {
		return longNumberCell, text
	}
	return kind, number
}

func wallTimeOf(text, layout string, kind cellKind) (cellKind, any) {
	t, err := time.Parse(layout, text)
	if err != nil {
		return inexactCell, text
	}
	return dateOf(t, text, kind)
}

func instantOf(text string, zone *time.Location) (cellKind, any) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return inexactCell, text
	}
	if t = t.In(zone); repeatsWallTime(t) {
		return inexactCell, text
	}
	return dateOf(t, text, secondCell)
}

// repeatsWallTime holds just after clocks go back, when a time with no offset would pass for an earlier one.
func repeatsWallTime(t time.Time) bool {
	change, _ := t.ZoneBounds()
	_, offset := t.Zone()
	_, earlierOffset := change.Add(-time.Second).In(t.Location()).Zone()
	return !change.IsZero() && t.Sub(change) < time.Duration(earlierOffset-offset)*time.Second
}

func dateOf(t time.Time, text string, kind cellKind) (cellKind, any) {
	_, offset := t.Zone()
	days := float64(t.UnixMilli()+int64(offset)*1000)/millisecondsPerDay + unixEpochDay
	switch {
	case days < firstTrueDay || t.Year() > 9999 || t.Nanosecond()%int(time.Millisecond) != 0:
		return inexactCell, text
	case t.Nanosecond() != 0:
		return millisecondCell, days
	}
	return kind, days
}

// whyNoCellHolds names what excelize would cut or replace without a word, or nothing.
func whyNoCellHolds(text string) string {
	length := 0
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return "has the control character " + strconv.QuoteRuneToASCII(r)
		}
		length += utf16.RuneLen(r)
	}
	if length > excelize.TotalCellChars {
		return "is over the 32,767 characters that an Excel cell holds"
	}
	return ""
}
