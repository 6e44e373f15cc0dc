package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"kwdb-mcp-server/core/result"
)

// limitError says what a file cannot hold, and what to do instead.
type limitError string

func (e limitError) Error() string { return string(e) }

var errTooLarge = limitError(fmt.Sprintf("the file would be over the limit of %d GiB, so none was kept; "+
	"export fewer columns, or one time range at a time", maxBytes>>30))

// Summary describes a finished file.
type Summary struct {
	Path     string `json:"path"`
	Format   Format `json:"format"`
	RowCount int64  `json:"row_count"`
	Bytes    int64  `json:"size_bytes"`
	// URL is where a caller over HTTP downloads the file.
	URL string `json:"url,omitempty"`
	// TimeZone is that of a workbook's dates.
	TimeZone string `json:"time_zone,omitempty"`
	Notice   string `json:"notice,omitempty"`
}

// File is a result.Sink that writes its rows as they arrive.
type File struct {
	partial *os.File
	out     io.Writer
	limit   int64
	summary Summary
	columns []result.Column
	names   []string
	stream  result.Stream
	// guardsFormula says that a CSV cell got a leading ', so that no spreadsheet runs it.
	guardsFormula bool
	zone          *time.Location
	// book takes the place of stream in an xlsx file.
	book *workbook
	err  error
}

// Begin starts the file afresh.
func (f *File) Begin(columns []result.Column) {
	_, err := f.partial.Seek(0, io.SeekStart)
	f.err = cmp.Or(err, f.partial.Truncate(0))
	f.columns, f.stream, f.guardsFormula = columns, result.Stream{Drain: f.write}, false
	f.names, f.summary.RowCount, f.summary.Bytes = result.UniqueNames(columns), 0, 0
	switch f.summary.Format {
	case CSV:
		f.stream.Buffer, f.guardsFormula = result.AppendCSVHeader(nil, f.names)
	case XLSX:
		f.book, err = newWorkbook(f.out, columns, f.zone, f.limit)
		f.err = cmp.Or(f.err, err)
	}
}

// Add takes a row, and asks for no more once the file has failed.
func (f *File) Add(row [][]byte) bool {
	switch {
	case f.err != nil:
	case f.summary.Format == XLSX:
		f.err = f.book.add(row)
	case f.summary.Format == CSV:
		f.guardsFormula = f.stream.CSVRow(f.columns, row) || f.guardsFormula
	default:
		f.stream.Object(f.names, f.columns, row)
		f.stream.Buffer = append(f.stream.Buffer, '\n')
	}
	f.summary.RowCount++
	return f.err == nil
}

func (f *File) write(piece []byte) bool {
	if f.summary.Bytes += int64(len(piece)); f.summary.Bytes > f.limit {
		f.err = errTooLarge
	}
	if f.err == nil {
		_, f.err = f.out.Write(piece)
	}
	return f.err == nil
}

// Finish moves the whole file into its owner's directory.
func (f *File) Finish() (Summary, error) {
	f.stream.Flush()
	if f.book != nil && f.err == nil {
		f.err = f.finishWorkbook()
	}
	err := cmp.Or(f.err, f.partial.Close())
	if err == nil {
		err = os.MkdirAll(filepath.Dir(f.summary.Path), 0o700)
	}
	if err == nil {
		f.summary.Path, err = moveToFreeName(f.partial.Name(), f.summary.Path)
	}
	if err != nil {
		return Summary{}, fileError(err)
	}
	if f.guardsFormula {
		f.summary.Notice = result.FormulaNotice + " The format jsonl is exact."
	}
	return f.summary, nil
}

func (f *File) finishWorkbook() (err error) {
	if err := f.book.sheet.finish(); err != nil {
		return err
	}
	f.summary.TimeZone, f.summary.Notice = f.zone.String(), f.book.notice()
	f.summary.Bytes, err = f.partial.Seek(0, io.SeekCurrent)
	return err
}

// Close removes the file unless it was finished.
func (f *File) Close() {
	_ = f.partial.Close()
	_ = os.Remove(f.partial.Name())
}

func fileError(err error) error {
	switch _, isLimit := errors.AsType[limitError](err); {
	case isLimit:
		return err
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return errors.New("the disk of --export-dir is full, so no file was kept; " +
			"delete old exports there, or export fewer rows or columns")
	}
	return fmt.Errorf("no file was kept; check that --export-dir exists and is writable: %w", err)
}
