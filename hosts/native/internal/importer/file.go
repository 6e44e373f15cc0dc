package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"kwdb-mcp-server/core/tabular"
)

const (
	maxFileBytes = 1 << 30
	maxRowBytes  = 16 << 20
	maxColumns   = tabular.MaxColumns
	// The header is looked for among this many records that are not blank.
	headRecords = 50
)

// fileOptions say how to read a file.
type fileOptions struct {
	Encoding, Sheet string
	// Delimiter is 0 for the likeliest, and HeaderLine is 0 unless the header is known to be on that line.
	Delimiter  byte
	HeaderLine int
	// FindHeader picks the header among the first records, and scores that reading of the file.
	FindHeader func([]tabular.Record) (header tabular.Record, score int)
}

// scanner gives take every record from the start, up to its first error. The cells are valid during the call.
type scanner func(take func(tabular.Record) error) error

// File is an open file whose header has been found.
type File struct {
	// Format is csv, tsv, jsonl or xlsx.
	Format    string
	Delimiter byte
	// Header is blank if the file has none.
	Header tabular.Record
	// Notes say what of the file is not read.
	Notes []string

	// otherSheets is the one of the Notes that lists a workbook's sheets, or "".
	otherSheets string
	// title is the first rows above the header.
	title  []tabular.Record
	scan   scanner
	opened *os.File
}

func (f *File) close() { _ = f.opened.Close() } // it was only read

func read(content *io.SectionReader, extension string, options fileOptions) (*File, error) {
	f := new(File)
	if err := f.open(content, extension, options); err != nil {
		return nil, err
	}
	if options.HeaderLine > 0 {
		if err := f.takeHeaderOn(options.HeaderLine); err != nil {
			return nil, err
		}
	}
	if len(f.title) > 0 {
		const named = 3
		f.Notes = append(f.Notes, fmt.Sprintf("What stands above line %d is taken for a title, and is not loaded: %s.", f.firstLine(), tabular.NameRows(f.title[:min(len(f.title), named)])))
	}
	return f, nil
}

func (f *File) open(content *io.SectionReader, extension string, options fileOptions) error {
	start := startOf(content)
	if bytes.HasPrefix(start, []byte(zipMagic)) {
		return f.openWorkbook(content, options)
	}
	if err := refuseForeign(start); err != nil {
		return err
	}
	if options.Sheet != "" {
		return errors.New("sheet is for an xlsx workbook, and this file is none")
	}
	text, err := newText(content, options.Encoding)
	if err != nil {
		return err
	}
	if slices.Contains([]string{".jsonl", ".ndjson", ".json"}, extension) || text.startsWith(`{"`) {
		return f.openJSONLines(text)
	}
	return f.openDelimited(text, options)
}

func (f *File) takeHeaderOn(line int) error {
	if f.Format == "jsonl" {
		return errors.New("header is not for JSON Lines, whose keys are the headings")
	}
	head, err := f.scan.from(line).head()
	if len(head) == 0 || head[0].Line != line {
		return cmp.Or(err, fmt.Errorf("header: no row starts on line %d", line))
	}
	f.Header = head[0]
	head, _ = f.scan.head() // an error comes again with the rows
	f.noteTitle(head)
	return nil
}

// orOtherSheet adds to a refusal that the data may be on another sheet.
func (f *File) orOtherSheet(err error) error {
	if err == nil || f == nil || f.otherSheets == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, f.otherSheets)
}

// firstLine is that of the header, or else of the data.
func (f *File) firstLine() int {
	if f.Header.IsBlank() {
		return f.Header.Line + 1
	}
	return f.Header.Line
}

var (
	errHeadIsFull = errors.New("enough records")
	errEmpty      = errors.New("the file has no rows")
)

// head gives sketches of the first records that are not blank, also those before an error.
func (scan scanner) head() (records []tabular.Record, err error) {
	size := 0
	err = scan(func(r tabular.Record) error {
		if !r.IsBlank() {
			records = append(records, r.Sketch())
		}
		for _, cell := range r.Cells {
			size += len(cell.Text)
		}
		if len(records) == headRecords || size > maxRowBytes {
			return errHeadIsFull
		}
		return nil
	})
	switch {
	case errors.Is(err, errHeadIsFull):
		return records, nil
	case err == nil && records == nil:
		return nil, errEmpty
	}
	return records, err
}

// from leaves out the records that start before a line.
func (scan scanner) from(line int) scanner {
	return func(take func(tabular.Record) error) error {
		return scan(func(r tabular.Record) error {
			if r.Line < line {
				return nil
			}
			return take(r)
		})
	}
}

func (f *File) noteTitle(head []tabular.Record) {
	f.title = slices.DeleteFunc(slices.Clone(head), func(r tabular.Record) bool { return r.Line >= f.firstLine() })
}

// each gives take the records under the header, whose cells are valid during the call.
func (f *File) each(take func(tabular.Record) error) error {
	return f.scan.from(f.Header.Line + 1)(take)
}
