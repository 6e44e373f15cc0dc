package export

import (
	"archive/zip"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"

	"kwdb-mcp-server/core/result"
)

const (
	sheetName = "Sheet1"
	// cellMarkupBytes is about what a cell takes besides its text, before the sheet is compressed.
	cellMarkupBytes = 40
	// Excel shows ### for a date or a number that is wider than its column.
	columnWidth = 24
)

const errTooManyRows = limitError("an Excel sheet holds 1,048,575 rows under its header, and there are more, so no file was kept; " +
	"use the format csv, or export one time range at a time")

// workbook writes rows to one sheet of an xlsx file. Past a few megabytes, they wait in a temporary file.
type workbook struct {
	file    *excelize.File
	sheet   *excelize.StreamWriter
	styles  map[cellKind]int
	zone    *time.Location
	columns []result.Column
	names   []string
	rows    int
	// room is how many more bytes the sheet may take.
	room int64
	// inexact marks the columns in which a number or a time had to be text.
	inexact        []bool
	hasLongNumbers bool
}

func newWorkbook(columns []result.Column, zone *time.Location, scratchDirectory string, limit int64) (*workbook, error) {
	w := &workbook{file: excelize.NewFile(excelize.Options{TmpDir: scratchDirectory}), styles: map[cellKind]int{},
		zone: zone, columns: columns, names: result.UniqueNames(columns), room: limit, inexact: make([]bool, len(columns))}
	var err error
	for kind, format := range numberFormats {
		if format == "" {
			continue
		}
		if w.styles[cellKind(kind)], err = w.file.NewStyle(&excelize.Style{CustomNumFmt: &format}); err != nil {
			return w, err
		}
	}
	if w.sheet, err = w.file.NewStreamWriter(sheetName); err != nil {
		return w, err
	}
	return w, w.writeHeader()
}

func (w *workbook) writeHeader() error {
	if err := w.sheet.SetColWidth(1, max(1, len(w.names)), columnWidth); err != nil {
		return err
	}
	if err := w.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return err
	}
	header := make([]any, len(w.names))
	for i, name := range w.names {
		if err := w.checkText(i, name); err != nil {
			return err
		}
		header[i] = excelize.Cell{StyleID: w.styles[textCell], Value: name}
	}
	return w.writeRow(header)
}

func (w *workbook) add(row [][]byte) error {
	if w.rows == excelize.TotalRows {
		return errTooManyRows
	}
	cells := make([]any, len(row))
	for i, wire := range row {
		if wire == nil {
			continue
		}
		text, _ := result.CutText(w.columns[i], wire, maxCellBytes) // checkText refuses what was cut
		if err := w.checkText(i, text); err != nil {
			return err
		}
		if w.room -= int64(len(text) + cellMarkupBytes); w.room < 0 {
			return errTooLarge
		}
		kind, value := cellOf(result.TypeName(w.columns[i].OID), text, w.zone)
		if kind == inexactCell {
			kind, w.inexact[i] = textCell, true
		}
		w.hasLongNumbers = w.hasLongNumbers || kind == longNumberCell
		cells[i] = excelize.Cell{StyleID: w.styles[kind], Value: value}
	}
	return w.writeRow(cells)
}

func (w *workbook) checkText(column int, text string) error {
	if fault := whyNoCellHolds(text); fault != "" {
		return limitError(fmt.Sprintf("row %d of column %q %s, so no file was kept; use the format csv or jsonl, or leave the column out",
			w.rows, w.names[column], fault))
	}
	return nil
}

func (w *workbook) writeRow(cells []any) error {
	w.rows++
	return w.sheet.SetRow("A"+strconv.Itoa(w.rows), cells)
}

func (w *workbook) writeTo(out io.Writer) error {
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	// Left to itself, excelize builds the whole archive in memory.
	w.file.SetZipWriter(func(io.Writer) excelize.ZipWriter {
		if w.hasLongNumbers {
			return longNumberArchive{zip.NewWriter(out)}
		}
		return zip.NewWriter(out)
	})
	return w.file.Write(io.Discard)
}

func (w *workbook) notice() string {
	var names []string
	for i, inexact := range w.inexact {
		if inexact {
			names = append(names, w.names[i])
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Some values of %s are text, which Excel's sums and charts skip: it would change a number of over 15 digits, "+
		"and a time that is finer than a millisecond, before March 1900, or in the hour that repeats when clocks go back. "+
		"Round them in the SQL to get numbers and dates.", result.Cut(fmt.Sprintf("%q", names), 300))
}

func (w *workbook) close() {
	if w != nil {
		_ = w.file.Close()
	}
}
