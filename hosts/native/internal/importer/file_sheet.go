package importer

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/core/timetext"
)

// sheetColumns is the width of a sheet in Excel. Empty cells that only have a style may reach that far.
const sheetColumns = 16384

// sheetCell is a cell as the XML has it.
type sheetCell struct {
	valueType, style string
	hasFormula       bool
	value, inline    []byte
}

func (w *workbook) scannerOf(part string) (scanner, error) {
	merges, err := w.readMerges(part)
	return func(take func(tabular.Record) error) error {
		var r tabular.Record
		merged, sheetBytes := mergeFiller{ahead: merges}, 0
		return w.parts.walk(part, maxUnpackedBytes, func(x *xmlPart, e element) error {
			if !e.is("row") {
				return nil
			}
			clear(r.Cells) // lets go of their text
			r = tabular.Record{Line: max(int(rowOf(e.attribute("r"))), r.Line+1), Cells: r.Cells[:0]}
			if err := w.readRow(x, &r); err != nil {
				return err
			}
			merged.fill(&r)
			// A few bytes can name a long string or a far column, so the limits are on what the cells stand for.
			rowBytes := bytesAsCSV(r.Cells)
			switch sheetBytes += rowBytes; {
			case rowBytes > maxRowBytes:
				return errLongSheetRow(r.Line)
			case sheetBytes > maxUnpackedBytes:
				return fmt.Errorf("the cells of the sheet hold more than the limit of %d GiB; split it", maxUnpackedBytes>>30)
			}
			return take(r)
		})
	}, err
}

func bytesAsCSV(cells []tabular.Cell) (size int) {
	for _, c := range cells {
		size += len(c.Text) + len(",")
	}
	return size
}

func errLongSheetRow(line int) error {
	return fmt.Errorf("row %d of the sheet is over the limit of %d MiB", line, maxRowBytes>>20)
}

// readRow reads the cells of the row that has just opened.
func (w *workbook) readRow(x *xmlPart, r *tabular.Record) error {
	position, textBytes := -1, 0
	return x.each(func(e element) error {
		if !e.is("c") {
			return nil
		}
		if position = max(columnOf(e.attribute("r")), position+1); position >= sheetColumns {
			return errWideRow(r.Line)
		}
		c, err := readCell(x, e)
		cell := w.cellOf(c)
		switch textBytes += len(cell.Text); {
		case err != nil || cell.Kind == tabular.Empty:
			return err
		case position >= maxColumns:
			return errWideRow(r.Line)
		case textBytes > maxRowBytes:
			return errLongSheetRow(r.Line)
		}
		r.Cells = append(padded(r.Cells, position), cell)
		return nil
	})
}

func readCell(x *xmlPart, start element) (sheetCell, error) {
	c := sheetCell{valueType: start.attribute("t"), style: start.attribute("s")}
	err := x.each(func(e element) (err error) {
		switch {
		case !x.isWithin("c"):
		case e.is("f"):
			c.hasFormula = true
		case e.is("v"):
			c.value, err = x.appendText(nil)
		case e.is("is"):
			c.inline, err = richText(x)
		}
		return err
	})
	return c, err
}

// columnOf is 0 for A7, and -1 for no reference.
func columnOf(reference string) int {
	column := 0
	for i := 0; i < len(reference) && 'A' <= reference[i] && reference[i] <= 'Z' && column <= sheetColumns; i++ {
		column = column*26 + int(reference[i]-'A') + 1
	}
	return column - 1
}

// rowOf is 7 for A7 and for 7, and 0 for no reference.
func rowOf(reference string) int32 {
	row, err := strconv.ParseInt(strings.TrimLeft(reference, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"), 10, 32)
	if err != nil {
		return 0
	}
	return int32(row)
}

func (w *workbook) cellOf(c sheetCell) tabular.Cell {
	cell := func(kind tabular.Kind, text string) tabular.Cell { return tabular.Cell{Kind: kind, Text: []byte(text)} }
	switch {
	case c.valueType == "inlineStr":
		return tabular.Cell{Kind: tabular.Text, Text: c.inline}
	case len(c.value) == 0 && c.hasFormula && c.valueType != "str":
		return cell(tabular.Broken, "a formula that has not been calculated; open the workbook and save it")
	case len(c.value) == 0:
		return tabular.Cell{}
	}
	switch c.valueType {
	case "s":
		index, err := strconv.Atoi(string(c.value))
		if err != nil || index < 0 || index >= len(w.strings) {
			return cell(tabular.Broken, "text that the workbook has lost")
		}
		return tabular.Cell{Kind: tabular.Text, Text: w.strings[index]}
	case "str", "d":
		return tabular.Cell{Kind: tabular.Text, Text: unescaped(c.value)}
	case "b":
		return cell(tabular.JSON, strconv.FormatBool(string(c.value) == "1" || string(c.value) == "true"))
	case "e":
		// The text is just what the sheet shows, such as #N/A, so that a caller can name it as a missing value.
		// As tabular.Text, a #REF! would enter a text column unnoticed.
		return tabular.Cell{Kind: tabular.Broken, Text: c.value}
	}
	format := w.formatOfStyle(c.style)
	if !format.showsDate && !format.showsTime {
		return tabular.Cell{Kind: tabular.SheetNumber, Text: c.value, Digits: format.digits}
	}
	if text := w.timeText(string(c.value), format); text != "" {
		return cell(tabular.SheetTime, text)
	}
	return cell(tabular.Broken, string(c.value)+", shown as a date that does not exist")
}

// timeText spells a count of days as a date, a time of day or a duration. It is "" if that is none.
func (w *workbook) timeText(value string, format numberFormat) string {
	const (
		lastDay    = 2958466 // the year 10000
		daysTo1904 = 1462
		// Spreadsheets count a 29 February 1900, which there was not.
		falseLeapDay = 60
	)
	days, err := strconv.ParseFloat(value, 64)
	milliseconds := int64(math.Round(days * float64(24*time.Hour/time.Millisecond)))
	switch {
	case err != nil || !(days >= 0 && days < lastDay):
		return ""
	case !format.showsDate && (milliseconds <= (24*time.Hour).Milliseconds() || format.isDuration):
		return fmt.Sprintf("%02d", milliseconds/time.Hour.Milliseconds()) + time.UnixMilli(milliseconds).UTC().Format(":04:05.999")
	case w.date1904:
		days += daysTo1904
	case days < 1 || int(days) == falseLeapDay:
		return ""
	case days < falseLeapDay:
		days++
	}
	if !format.showsTime && days == math.Trunc(days) {
		return timetext.SheetDate(days).Format(time.DateOnly)
	}
	return timetext.SheetDate(days).Format("2006-01-02 15:04:05.999")
}
