// Package tabular turns the cells of a file, as people save them, into exact values for a table's
// columns. What could be read in two ways, or would be rounded or cut, is refused with its cause.
package tabular

import (
	"bytes"
	"math"
)

// MaxColumns is the most cells in a row.
const MaxColumns = 4096

// Kind is what a file says of a cell, beside its text.
type Kind uint8

// The kinds.
const (
	Empty       Kind = iota
	Bare             // unquoted, in a delimited file
	Quoted           // quoted, in a delimited file
	Text             // a string of JSON or of a workbook
	JSON             // a number, boolean, array or object
	SheetNumber      // a workbook's number: a float, of which it shows 15 digits
	SheetTime        // a workbook's date, time or both, as "2006-01-02 15:04:05.000" or a part of it
	Broken           // the text says why there is no value
)

// Cell is one value of a file.
type Cell struct {
	Text []byte
	Kind Kind
	// Digits is the width to which a workbook pads the number with zeros.
	Digits uint8
}

// isBlank reports a cell that shows nothing.
func (c Cell) isBlank() bool { return len(trimSpace(c.Text)) == 0 }

// Record is a row of a file, and the line on which it starts.
type Record struct {
	Line  int
	Cells []Cell
}

// IsBlank reports a row that shows nothing. An explicit empty string is a value.
func (r Record) IsBlank() bool {
	for _, c := range r.Cells {
		isExplicit := c.Kind == Text && len(c.Text) == 0 || c.Kind == Quoted && len(r.Cells) == 1
		if !c.isBlank() || isExplicit {
			return false
		}
	}
	return true
}

// Clone copies a record, whose cells are otherwise valid only until the next is read.
func (r Record) Clone() Record { return r.cloneUpTo(math.MaxInt) }

// Sketch is a Clone with no more of each cell than a heading needs.
func (r Record) Sketch() Record { return r.cloneUpTo(longestHeading) }

const longestHeading = 1024

func (r Record) cloneUpTo(cellBytes int) Record {
	cells := make([]Cell, len(r.Cells))
	for i, c := range r.Cells {
		if len(c.Text) > cellBytes {
			c.Text = bytes.ToValidUTF8(c.Text[:cellBytes], nil)
		}
		c.Text = append([]byte{}, c.Text...)
		cells[i] = c
	}
	return Record{r.Line, cells}
}

func trimSpace(text []byte) []byte {
	isVisibleASCII := func(b byte) bool { return '!' <= b && b <= '~' }
	if len(text) == 0 || isVisibleASCII(text[0]) && isVisibleASCII(text[len(text)-1]) {
		return text
	}
	return bytes.TrimSpace(text)
}
