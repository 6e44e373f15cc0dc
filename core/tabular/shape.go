package tabular

import (
	"bytes"
	"errors"
	"slices"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/timetext"
)

// shape is what a cell looks like, before any column is known.
type shape uint8

// The shapes, from those that say least of a row to those that say most.
const (
	noValue shape = iota
	wordShape
	codeShape // text with a digit, such as M-1
	numberShape
	clockShape
	dateShape // perhaps with a time of day
)

func hasDigit(text []byte) bool { return slices.ContainsFunc(text, decimal.IsDigit) }

func shapeOf(cell Cell) shape {
	const longestTime = 60
	text := trimSpace(cell.Text)
	switch {
	case len(text) == 0 || isNullWord(text) || isMissingWord(text):
		return noValue
	case !hasDigit(text):
		return wordShape
	case len(text) > longestTime:
		return codeShape
	}
	_, withPoint := readWith('.', text)
	if _, withComma := readWith(',', text); withPoint || withComma {
		return numberShape
	}
	text, _ = cutZoneName(startOfInterval(text))
	if _, ok := parseClock(text); ok || clockRange().Match(text) {
		return clockShape
	}
	if _, err := timetext.Parse(string(text), timetext.DateOrder{}); err == nil || errors.Is(err, timetext.ErrDateOrder) || errors.Is(err, timetext.ErrShortYear) {
		return dateShape
	}
	return codeShape
}

func shapesOf(r Record) []shape { return lists.Map(r.Cells, shapeOf) }

// typicalRow is the record that shows best what the data looks like. Titles and headings stand in the first half.
func typicalRow(records []Record) (typical Record) {
	const weightOfATime = 1 << 14
	best := -1
	for _, r := range records[len(records)/2:] {
		weight, shapes := 0, shapesOf(r)
		for _, s := range shapes {
			weight += int(min(s, numberShape))
		}
		if lists.Count(shapes, func(s shape) bool { return s == dateShape }) > 0 && (len(shapes) > 2 || len(records[len(records)-1].Cells) <= 2) {
			weight += weightOfATime
		}
		if weight >= best {
			best, typical = weight, r
		}
	}
	return typical
}

// isLike reports a row whose cells have the shapes of the typical one. A time in its place settles that.
func isLike(r Record, typical []shape) bool {
	same, different := 0, 0
	for i, want := range typical {
		if want <= wordShape {
			continue
		}
		switch got := shapeOf(lists.At(r.Cells, i)); {
		case got == want && want == dateShape:
			return true
		case got == want:
			same++
		case got == codeShape && want == numberShape: // as among the devices 7 and M-1
		case got != noValue || want == dateShape:
			different++
		}
	}
	return same > 0 && different == 0
}

func (r Record) filledCells() int {
	return lists.Count(r.Cells, func(c Cell) bool { return !c.isBlank() })
}

// shown is the start of a row, for a sentence.
func (r Record) shown() []byte {
	const mostCells = 4
	filled := lists.Filter(r.Cells, func(c Cell) bool { return !c.isBlank() })
	return bytes.Join(lists.Map(lists.First(filled, mostCells), func(c Cell) []byte { return trimSpace(c.Text) }), []byte(", "))
}
