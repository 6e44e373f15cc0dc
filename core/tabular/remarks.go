package tabular

import (
	"fmt"
	"slices"
)

// remark is a way of reading a value that the caller should hear of.
type remark uint8

const (
	nullWord remark = iota
	trimmed
	formulaGuardDropped
	lostDigits
	decimalComma
	thousands
	dayFirst
	monthFirst
	unixTime
	serialTime
	offsetDropped
	repeatedHour
	headingOffset
	intervalStart
	missingCode
	remarkCount
)

var remarkTexts = [remarkCount]string{
	nullWord:            "words for a missing value are read as NULL",
	trimmed:             "spaces around unquoted text are dropped",
	formulaGuardDropped: "the ' that keeps a spreadsheet from running text as a formula is dropped",
	lostDigits:          "numbers have more digits than the column's type keeps, and are rounded",
	decimalComma:        "a comma is read as the decimal mark",
	thousands:           "a mark between thousands is dropped",
	dayFirst:            "dates are read day first, as others in the column must be",
	monthFirst:          "dates are read month first, as others in the column must be",
	unixTime:            "numbers are read as Unix times, in the unit that their length suggests",
	serialTime:          "numbers are read as Excel's dates",
	offsetDropped:       "the column keeps no zone, so times that name one become local times",
	repeatedHour:        "the rows' order places the times of the hour that occurs twice: a device's earlier ones before the clocks go back, and those that repeat them after",
	headingOffset:       "times are read at the offset that the heading names",
	intervalStart:       "an interval is read as its start",
	missingCode:         "a value that often stands for a missing one is loaded as it is; null_values makes it NULL",
}

// occurrence is the first value that drew a remark.
type occurrence struct {
	line  int
	value string
}

func (f *field) remark(r remark, value []byte) {
	if f.remarks[r].line == 0 {
		f.remarks[r] = occurrence{f.line, string(value)}
	}
}

// Remarks say where values were not taken to the letter.
func (c *Converter) Remarks() (remarks []string) {
	for _, f := range c.fields {
		for r, first := range f.remarks {
			if first.line > 0 {
				remarks = append(remarks, fmt.Sprintf("In %.60q, %s (first %.40q, line %d).", f.heading, remarkTexts[r], first.value, first.line))
			}
		}
	}
	if c.unpivot != nil && c.unpivot.emptyCells > 0 {
		remarks = append(remarks, fmt.Sprintf("Empty cells under the unpivoted headings make no row: %d.", c.unpivot.emptyCells))
	}
	return remarks
}

// UsedZone reports whether the zone decided any time.
func (c *Converter) UsedZone() bool {
	return slices.ContainsFunc(c.fields, func(f *field) bool { return f.clock.used && !f.clock.isFromHeading })
}
