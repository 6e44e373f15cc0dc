package importer

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/result"
)

// What a workbook may unpack to. Its sheet is streamed; its shared strings and other parts are held.
const (
	maxUnpackedBytes = 1 << 30
	maxStringsBytes  = 128 << 20
	maxPartBytes     = 16 << 20
)

// workbook is read here, since the stream reader of excelize does not tell the number 7 from the text, or a date from a number.
type workbook struct {
	parts    map[string]*zip.File
	strings  []string
	formats  []numberFormat
	date1904 bool
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
}

func errDamaged(cause error) error {
	const maxCauseBytes = 200
	return fmt.Errorf("the file is not a whole xlsx workbook: %s", result.Cut(cause.Error(), maxCauseBytes))
}

func (f *File) openWorkbook(content *io.SectionReader, options fileOptions) error {
	w, err := unzip(content)
	if err != nil {
		return err
	}
	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := errors.Join(w.decode("xl/workbook.xml", &book), w.decode("xl/_rels/workbook.xml.rels", &links)); err != nil {
		return err
	}
	sheet, err := f.chooseSheet(book.Sheets, strings.TrimSpace(options.Sheet))
	if err != nil {
		return err
	}
	var sheetPart string
	for _, link := range links.All {
		part, isAbsolute := strings.CutPrefix(link.Target, "/")
		if !isAbsolute {
			part = path.Join("xl", part)
		}
		switch {
		case link.ID == sheet.ID:
			sheetPart = part
		case path.Base(link.Type) == "sharedStrings":
			err = w.readStrings(part)
		case path.Base(link.Type) == "styles":
			err = w.readFormats(part)
		}
		if err != nil {
			return err
		}
	}
	w.date1904, f.Format, f.scan = book.Properties.Date1904, "xlsx", w.scannerOf(sheetPart)
	head, err := f.scan.head()
	f.Header, _ = options.FindHeader(head)
	f.noteTitle(head)
	return err
}

// unzip trusts the declared sizes: archive/zip fails on a part that exceeds its own.
func unzip(content *io.SectionReader) (*workbook, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, errDamaged(err)
	}
	w, total := &workbook{parts: map[string]*zip.File{}}, uint64(0)
	for _, part := range archive.File {
		if total += min(part.UncompressedSize64, maxUnpackedBytes+1); total > maxUnpackedBytes {
			return nil, errors.New("the workbook unpacks to over the limit of 1 GiB; save the sheet as CSV")
		}
		w.parts[strings.ToLower(part.Name)] = part
	}
	return w, nil
}

func (f *File) chooseSheet(sheets []sheetEntry, wanted string) (sheetEntry, error) {
	var names []string
	for _, s := range sheets {
		names = append(names, strconv.Quote(s.Name))
	}
	const maxListBytes = 600
	all := result.Cut(strings.Join(names, ", "), maxListBytes)
	at := slices.IndexFunc(sheets, func(s sheetEntry) bool {
		isVisible := s.State == "" || s.State == "visible"
		return wanted == "" && isVisible || strings.EqualFold(strings.TrimSpace(s.Name), wanted)
	})
	if number, err := strconv.Atoi(wanted); at < 0 && err == nil && number <= len(sheets) {
		at = number - 1
	}
	if at < 0 {
		return sheetEntry{}, fmt.Errorf("the workbook has no sheet %.60q; it has %s", wanted, all)
	}
	if wanted == "" && len(sheets) > 1 {
		f.Notes = append(f.Notes, fmt.Sprintf("Only the sheet %.60q is read; sheet names another of %s.", sheets[at].Name, all))
	}
	return sheets[at], nil
}

func (w *workbook) open(name string, maxBytes uint64) (io.ReadCloser, error) {
	part := w.parts[strings.ToLower(name)]
	switch {
	case part == nil:
		return nil, errDamaged(fmt.Errorf("it lacks %q", name))
	case part.UncompressedSize64 > maxBytes:
		return nil, fmt.Errorf("the workbook's %.60s unpacks to over the limit of %d MiB; save the sheet as CSV", name, maxBytes>>20)
	}
	return part.Open()
}

func (w *workbook) decode(name string, into any) error {
	part, err := w.open(name, maxPartBytes)
	if err != nil {
		return err
	}
	defer part.Close()
	if err := xml.NewDecoder(part).Decode(into); err != nil {
		return errDamaged(err)
	}
	return nil
}

// eachElement decodes the elements of one name, one at a time, and reads the part to its checksum.
func eachElement[T any](w *workbook, partName string, maxBytes uint64, name string, take func(*T) error) error {
	part, err := w.open(partName, maxBytes)
	if err != nil {
		return err
	}
	defer part.Close()
	limited := &io.LimitedReader{R: part}
	for decoder := xml.NewDecoder(limited); ; {
		limited.N = maxRowBytes
		token, err := decoder.Token()
		var element *T
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			element = new(T)
			err = decoder.DecodeElement(element, &start)
		}
		switch {
		case limited.N == 0:
			return errors.New("a row of the workbook is over the limit of 16 MiB")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return errDamaged(err)
		case element != nil:
			if err := take(element); err != nil {
				return err
			}
		}
	}
}

// richText leaves out the phonetic guides that may go with it.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

func (t richText) String() string { return unescaped(t.Plain + strings.Join(t.Runs, "")) }

var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescaped restores the characters that XML cannot hold.
func unescaped(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16) // four hex digits
		return string(rune(code))
	})
}

func (w *workbook) readStrings(part string) error {
	return eachElement(w, part, maxStringsBytes, "si", func(text *richText) error {
		w.strings = append(w.strings, text.String())
		return nil
	})
}
