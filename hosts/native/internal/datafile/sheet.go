package datafile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/tabular"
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
	for i := 0; i < len(reference) && reference[i]-'A' < 26 && column <= maxColumns; i++ {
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
		return tabular.SheetDate(days).Format(time.DateOnly)
	}
	return tabular.SheetDate(days).Format("2006-01-02 15:04:05.999")
}

// numberFormat is what a cell's style says of its number.
type numberFormat struct {
	showsDate, showsTime, isDuration bool
	digits                           uint8
}

// decoration is the part of a format's code that shows nothing of the number: literals, colours and locales.
var decoration = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general`)

func formatOf(code string) numberFormat {
	code = decoration.ReplaceAllString(strings.ToLower(code), "")
	format := numberFormat{showsTime: strings.ContainsAny(code, "hs"), isDuration: strings.Contains(code, "[")}
	format.showsDate = strings.ContainsAny(code, "yd") || strings.Contains(code, "m") && !format.showsTime
	if strings.Trim(code, "0") == "" {
		format.digits = uint8(min(len(code), math.MaxUint8))
	}
	return format
}

// builtInFormat knows the formats that have a number and no code, the East Asian ones too.
func builtInFormat(id int) numberFormat {
	within := func(first, last int) bool { return id >= first && id <= last }
	return numberFormat{
		showsDate:  within(14, 17) || id == 22 || within(27, 31) || id == 36 || within(50, 54) || within(57, 58),
		showsTime:  within(18, 22) || within(32, 35) || within(45, 47) || within(55, 56),
		isDuration: id == 46,
	}
}

func (w *workbook) readFormats(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	if err := w.decode(part, &styles); err != nil {
		return err
	}
	custom := map[int]numberFormat{}
	for _, f := range styles.Custom {
		custom[f.ID] = formatOf(f.Code)
	}
	for _, style := range styles.Cells {
		found, isCustom := custom[style.ID]
		if !isCustom {
			found = builtInFormat(style.ID)
		}
		w.formats = append(w.formats, found)
	}
	return nil
}
