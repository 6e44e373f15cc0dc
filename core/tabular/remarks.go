package tabular

import "fmt"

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
	return remarks
}

// UsedZone reports whether the zone decided any time.
func (c *Converter) UsedZone() bool { return len(c.fields) > 0 && c.fields[0].clock.used }
