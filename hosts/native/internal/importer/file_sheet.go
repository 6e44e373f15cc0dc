package importer

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/core/timetext"
)

type sheetRow struct {
	Number int         `xml:"r,attr"`
	Cells  []sheetCell `xml:"c"`
}

type sheetCell struct {
	Reference string   `xml:"r,attr"`
	Type      string   `xml:"t,attr"`
	Style     uint     `xml:"s,attr"`
	Formula   *string  `xml:"f"`
	Value     string   `xml:"v"`
	Inline    richText `xml:"is"`
}

func (w *workbook) scannerOf(part string) scanner {
	return func(take func(tabular.Record) error) error {
		var r tabular.Record
		return eachElement(w, part, maxUnpackedBytes, "row", func(row *sheetRow) error {
			r = tabular.Record{Line: max(row.Number, r.Line+1), Cells: r.Cells[:0]}
			next := 0
			for _, c := range row.Cells {
				position := max(columnOf(c.Reference), next)
				next = position + 1
				cell := w.cellOf(c)
				if cell.Kind == tabular.Empty {
					continue
				}
				if position >= maxColumns {
					return errWideRow(r.Line)
				}
				r.Cells = append(append(r.Cells, make([]tabular.Cell, position-len(r.Cells))...), cell)
			}
			return take(r)
		})
	}
}

// columnOf is 0 for A7, and -1 for no reference.
func columnOf(reference string) int {
	column := 0
	for i := 0; i < len(reference) && 'A' <= reference[i] && reference[i] <= 'Z' && column <= maxColumns; i++ {
		column = column*26 + int(reference[i]-'A') + 1
	}
	return column - 1
}

func (w *workbook) cellOf(c sheetCell) tabular.Cell {
	cell := func(kind tabular.Kind, text string) tabular.Cell { return tabular.Cell{Kind: kind, Text: []byte(text)} }
	switch {
	case c.Type == "inlineStr":
		return cell(tabular.Text, c.Inline.String())
	case c.Value == "" && c.Formula != nil && c.Type != "str":
		return cell(tabular.Broken, "a formula that has not been calculated; open the workbook and save it")
	case c.Value == "":
		return tabular.Cell{}
	}
	switch c.Type {
	case "s":
		index, err := strconv.Atoi(c.Value)
		if err != nil || index < 0 || index >= len(w.strings) {
			return cell(tabular.Broken, "text that the workbook has lost")
		}
		return cell(tabular.Text, w.strings[index])
	case "str", "d":
		return cell(tabular.Text, unescaped(c.Value))
	case "b":
		return cell(tabular.JSON, strconv.FormatBool(c.Value == "1" || c.Value == "true"))
	case "e":
		return cell(tabular.Broken, c.Value)
	}
	var format numberFormat
	if c.Style < uint(len(w.formats)) {
		format = w.formats[c.Style]
	}
	if !format.showsDate && !format.showsTime {
		return tabular.Cell{Kind: tabular.SheetNumber, Text: []byte(c.Value), Digits: format.digits}
	}
	if text := w.timeText(c.Value, format); text != "" {
		return cell(tabular.SheetTime, text)
	}
	return cell(tabular.Broken, c.Value+", shown as a date that does not exist")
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
	switch {
	case err != nil || !(days >= 0 && days < lastDay):
		return ""
	case !format.showsDate && (days < 1 || format.isDuration):
		milliseconds := int64(math.Round(days * float64(24*time.Hour/time.Millisecond)))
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
