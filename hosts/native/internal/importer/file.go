package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kwdb-mcp-server/core/tabular"
)

const (
	maxFileBytes = 1 << 30
	maxRowBytes  = 16 << 20
	maxColumns   = 4096
	// The header is looked for among this many records that are not blank.
	headRecords = 50
)

// fileOptions say how to read a file.
type fileOptions struct {
	Encoding, Sheet string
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
	Header    tabular.Record
	// Notes say what of the file is not read.
	Notes []string

	scan   scanner
	opened *os.File
	info   fs.FileInfo
}

// openFile opens a file of the directory.
func openFile(directory, name string, options fileOptions) (*File, error) {
	opened, info, err := openWithin(directory, name)
	if err != nil {
		return nil, err
	}
	f, err := read(io.NewSectionReader(opened, 0, info.Size()), strings.ToLower(filepath.Ext(info.Name())), options)
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	f.opened, f.info = opened, info
	return f, nil
}

// The bytes with which files of these formats begin.
const zipMagic, oldOfficeMagic, gzipMagic = "PK\x03\x04", "\xd0\xcf\x11\xe0", "\x1f\x8b"

func read(content *io.SectionReader, extension string, options fileOptions) (*File, error) {
	var start [4]byte
	_, _ = content.ReadAt(start[:], 0) // a shorter file is text
	switch f := new(File); {
	case bytes.HasPrefix(start[:], []byte(zipMagic)):
		return f, f.openWorkbook(content, options)
	case bytes.HasPrefix(start[:], []byte(oldOfficeMagic)):
		return nil, errors.New("this is an .xls workbook, or one with a password; save it as a plain .xlsx or as CSV")
	case bytes.HasPrefix(start[:], []byte(gzipMagic)):
		return nil, errors.New("the file is compressed; unpack it first")
	case options.Sheet != "":
		return nil, errors.New("sheet is for an xlsx workbook, and this file is none")
	default:
		text, err := newText(content, options.Encoding)
		if err != nil {
			return nil, err
		}
		if slices.Contains([]string{".jsonl", ".ndjson", ".json"}, extension) || text.startsWith(`{"`) {
			return f, f.openJSONLines(text)
		}
		return f, f.openDelimited(text, options)
	}
}

var (
	errHeadIsFull = errors.New("enough records")
	errEmpty      = errors.New("the file has no rows")
)

// head gives the first records that are not blank, also those before an error.
func (scan scanner) head() (records []tabular.Record, err error) {
	size := 0
	err = scan(func(r tabular.Record) error {
		if !r.IsBlank() {
			records = append(records, r.Clone())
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

func (f *File) noteTitle(head []tabular.Record) {
	if above := slices.IndexFunc(head, func(r tabular.Record) bool { return r.Line == f.Header.Line }); above > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("The header is on line %d; what stands above it is not loaded.", f.Header.Line))
	}
}

// each gives take the records under the header, whose cells are valid during the call.
func (f *File) each(take func(tabular.Record) error) error {
	if err := f.checkUnchanged(); err != nil {
		return err
	}
	err := f.scan(func(r tabular.Record) error {
		if r.Line <= f.Header.Line {
			return nil
		}
		return take(r)
	})
	return cmp.Or(err, f.checkUnchanged())
}

func (f *File) checkUnchanged() error {
	if f.opened == nil {
		return nil
	}
	now, err := f.opened.Stat()
	if err == nil && (now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime())) {
		return errors.New("the file changed while it was read; call again once it is complete")
	}
	return err
}

// Close releases the file.
func (f *File) Close() { _ = f.opened.Close() } // it was only read
