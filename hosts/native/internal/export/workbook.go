package export

import (
	"fmt"
	"io"
	"time"

	"kwdb-mcp-server/core/result"
)

const (
	maxSheetRows, maxSheetColumns = 1 << 20, 1 << 14
	// cellMarkupBytes is about what a cell takes besides its text, before the sheet is compressed.
	cellMarkupBytes = 40
	maxNamesBytes   = 300
)

const errTooManyRows = limitError("an Excel sheet holds 1,048,575 rows under its header, and there are more, so no file was kept; " +
	"use the format csv, or export one time range at a time")

const errTooManyColumns = limitError("an Excel sheet holds 16,384 columns, and there are more, so no file was kept; use the format csv")

// workbook turns a result's rows into cells, and refuses what Excel cannot hold.
type workbook struct {
	sheet   *sheetWriter
	zone    *time.Location
	columns []result.Column
	names   []string
	// room is how many more bytes the sheet may take.
	room int64
	// inexact marks the columns in which a number or a time had to be text.
	inexact []bool
}

func newWorkbook(out io.Writer, columns []result.Column, zone *time.Location, limit int64) (*workbook, error) {
	if len(columns) > maxSheetColumns {
		return nil, errTooManyColumns
	}
	sheet, err := newSheetWriter(out, len(columns))
	if err != nil {
		return nil, err
	}
	w := &workbook{sheet: sheet, zone: zone, columns: columns, names: result.UniqueNames(columns), room: limit, inexact: make([]bool, len(columns))}
	for i, name := range w.names {
		if err := w.checkText(i, name); err != nil {
			return nil, err
		}
		sheet.addCell(i, cell{textCell, name})
	}
	return w, sheet.endRow()
}

func (w *workbook) add(row [][]byte) error {
	if w.sheet.rows == maxSheetRows {
		return errTooManyRows
	}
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
		c := cellOf(w.columns[i].Type(), text, w.zone)
		w.inexact[i] = w.inexact[i] || c.kind == inexactCell
		w.sheet.addCell(i, c)
	}
	return w.sheet.endRow()
}

func (w *workbook) checkText(column int, text string) error {
	if fault := whyUnfitForCell(text); fault != "" {
		return limitError(fmt.Sprintf("row %d of column %q %s, so no file was kept; use the format csv or jsonl, or leave the column out",
			w.sheet.rows, w.names[column], fault))
	}
	return nil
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
		"Round them in the SQL to get numbers and dates.", result.Cut(fmt.Sprintf("%q", names), maxNamesBytes))
}
