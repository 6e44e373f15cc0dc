package tabular

import (
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/internal/lists"
)

// maxAsides is how many rows in a run, under the header or at the end, may be passed over.
const maxAsides = 5

// PassedOver is the records of a file that were no data.
type PassedOver struct {
	// Empty counts those that show nothing, or repeat the header.
	Empty int64
	// Asides counts those such as units and totals, of which named has the first.
	Asides int64
	named  []Record
}

// Named lists the asides by line.
func (p PassedOver) Named() string {
	if more := p.Asides - int64(len(p.named)); more > 0 {
		return fmt.Sprintf("%s, and %d more", NameRows(p.named), more)
	}
	return NameRows(p.named)
}

// NameRows gives each row's line and first cells.
func NameRows(rows []Record) string {
	return strings.Join(lists.Map(rows, func(r Record) string { return fmt.Sprintf("line %d (%.40q)", r.Line, r.shown()) }), ", ")
}

func isTotal(text string) bool { return hasWord(text, "total totals sum summe 合计 总计") }

// isNoTime reports a row's time cell that holds no digit. A few may stand in "Total of 31 days", or in a row of words such as "UTC+1, m3/h".
func isNoTime(text []byte, r Record) bool {
	const digitsOfADate = 4
	digits := 0
	for _, b := range text {
		if decimal.IsDigit(b) {
			if digits++; digits == digitsOfADate {
				return false
			}
		}
	}
	return digits == 0 || isTotal(string(text)) || slices.Max(shapesOf(r)) < numberShape
}

// isDataWithoutTime is for a time that may be NULL: the row leaves it empty, has numbers, and is no total.
func isDataWithoutTime(text []byte, r Record) bool {
	return shapeOf(Cell{Text: text}) == noValue && slices.Max(shapesOf(r)) >= numberShape &&
		!slices.ContainsFunc(r.Cells, func(c Cell) bool { return isTotal(string(c.Text)) })
}

// sieve parts a file's data from what stands around it.
type sieve struct {
	// headings are the header, if it is to be known when it comes again, as in files that were joined.
	headings []string
	width    int
	isAside  func(Record) bool
}

// run holds back an aside until it is known to stand under the header or at the end. Any other goes to take, which will refuse it.
func (s sieve) run(records Records, take func(Record) error) (passed PassedOver, err error) {
	var held []Record
	isUnderHeader, hasData := true, false
	release := func(passOver bool) error {
		for _, r := range held {
			if !passOver {
				if err := take(r); err != nil {
					return err
				}
			} else if passed.Asides++; len(passed.named) < 2*maxAsides {
				passed.named = append(passed.named, r)
			}
		}
		held = held[:0]
		return nil
	}
	tooMany := false
	err = records(func(r Record) error {
		switch {
		case r.IsBlank():
			if len(r.Cells) > 1 || s.width == 1 { // an empty line is not worth a word
				passed.Empty++
			}
			return nil
		case s.repeatsHeader(r):
			passed.Empty++
			isUnderHeader = true
			return release(true)
		case !s.isAside(r):
			hasData, tooMany = true, false
		case len(held) < maxAsides && !tooMany:
			held = append(held, r.Clone())
			return nil
		default:
			tooMany = true
		}
		if len(held) > 0 {
			if err := release(isUnderHeader && !tooMany); err != nil {
				return err
			}
		}
		isUnderHeader = false
		return take(r)
	})
	if err == nil {
		err = release(hasData)
	}
	return passed, err
}

func (s sieve) repeatsHeader(r Record) bool {
	return len(s.headings) >= 2 && slices.EqualFunc(r.Cells, s.headings, func(cell Cell, heading string) bool { return string(trimSpace(cell.Text)) == heading })
}
