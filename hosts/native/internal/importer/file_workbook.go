package importer

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/tabular"
)

const (
	maxSheets = 4096
	maxLinks  = 4 * maxSheets
	// maxEntryBytes is for what is held of one sheet or link. Excel's own limit for a sheet's name is 31 characters.
	maxEntryBytes = 512
)

var errLongEntry = errOverLimit("the name of a sheet or of a part takes more than %d bytes", maxEntryBytes)

// workbook is read here, since the stream reader of excelize does not tell the number 7 from the text, or a date from a number.
type workbook struct {
	parts  workbookParts
	sheets []sheetEntry
	// linked has the part that each link's id stands for.
	linked   map[string]string
	strings  [][]byte
	formats  []numberFormat
	date1904 bool
}

type sheetEntry struct {
	name, linkID string
	isHidden     bool
}

func (f *File) openWorkbook(content *io.SectionReader, options fileOptions) error {
	parts, err := unzip(content)
	if err != nil {
		return err
	}
	w := &workbook{parts: parts, linked: map[string]string{}}
	if err := w.readSheetList(); err != nil {
		return err
	}
	if err := w.readLinks(content.Size()); err != nil {
		return err
	}
	head, err := f.chooseSheet(w, strings.TrimSpace(options.Sheet))
	if err != nil {
		return err
	}
	f.Format = "xlsx"
	f.Header, _ = options.FindHeader(head)
	f.noteTitle(head)
	return nil
}

func (w *workbook) readSheetList() error {
	return w.parts.walk("xl/workbook.xml", maxPartBytes, func(x *xmlPart, e element) error {
		switch {
		case e.is("workbookPr") && x.isWithin("workbook"):
			w.date1904, _ = strconv.ParseBool(strings.TrimSpace(e.attribute("date1904"))) // false if absent
		case e.is("sheet") && x.isWithin("sheets"):
			if len(w.sheets) == maxSheets {
				return errOverLimit("it has more than %d sheets", maxSheets)
			}
			name, linkID, state := e.attribute("name"), e.attribute("id"), e.attribute("state")
			if len(name)+len(linkID) > maxEntryBytes {
				return errLongEntry
			}
			w.sheets = append(w.sheets, sheetEntry{name, linkID, state != "" && state != "visible"})
		}
		return nil
	})
}

// readLinks learns where the sheets are, and reads the parts that they all share.
func (w *workbook) readLinks(fileBytes int64) error {
	var stringsParts, stylesParts []string
	count := 0
	err := w.parts.walk("xl/_rels/workbook.xml.rels", maxPartBytes, func(_ *xmlPart, e element) error {
		if !e.is("Relationship") || e.attribute("TargetMode") == "External" {
			return nil
		}
		if count++; count > maxLinks {
			return errOverLimit("it has more than %d links between its parts", maxLinks)
		}
		id, target := e.attribute("Id"), e.attribute("Target")
		if len(id)+len(target) > maxEntryBytes {
			return errLongEntry
		}
		part := linkedPart(target)
		switch path.Base(e.attribute("Type")) {
		case "sharedStrings":
			stringsParts = append(stringsParts, part)
		case "styles":
			stylesParts = append(stylesParts, part)
		default:
			w.linked[id] = part
		}
		return nil
	})
	if err == nil && (len(stringsParts) > 1 || len(stylesParts) > 1) {
		err = errDamaged(errors.New("it links to its shared strings or its styles more than once"))
	}
	if err == nil && stringsParts != nil {
		err = w.readStrings(stringsParts[0], fileBytes)
	}
	if err == nil && stylesParts != nil {
		err = w.readFormats(stylesParts[0])
	}
	return err
}

// linkedPart is the key of the part that a link from xl/workbook.xml names.
func linkedPart(target string) string {
	if target = strings.ReplaceAll(target, `\`, "/"); !path.IsAbs(target) {
		target = path.Join("xl", target)
	}
	return partKey(target)
}

// chooseSheet opens the wanted sheet, or else the first visible one that has rows, and gives its first records.
func (f *File) chooseSheet(w *workbook, wanted string) (head []tabular.Record, err error) {
	candidates := w.sheetsFor(wanted)
	if len(candidates) == 0 && wanted != "" {
		return nil, fmt.Errorf("the workbook has no sheet %.60q; it has %s", wanted, w.sheetNames())
	}
	// However many sheets name one part, it is searched once.
	isEmpty := map[string]bool{}
	for _, sheet := range candidates {
		part := w.linked[sheet.linkID]
		if isEmpty[part] {
			continue
		}
		if f.scan, err = w.scannerOf(part); err != nil {
			return nil, err
		}
		if head, err = f.scan.head(); errors.Is(err, errEmpty) {
			isEmpty[part] = true
			continue
		}
		if wanted == "" && len(w.sheets) > 1 {
			f.otherSheets = fmt.Sprintf("Only the sheet %.60q is read; sheet names another of %s.", sheet.name, w.sheetNames())
			f.Notes = append(f.Notes, f.otherSheets)
		}
		return head, err
	}
	switch {
	case len(candidates) == len(w.sheets):
		return nil, errEmpty
	case wanted == "":
		return nil, fmt.Errorf("no visible sheet has rows; sheet names a hidden one of %s", w.sheetNames())
	}
	return nil, fmt.Errorf("the sheet %.60q has no rows; sheet names another of %s", candidates[0].name, w.sheetNames())
}

// sheetsFor gives the sheet of that name or number, or all the visible ones for "".
func (w *workbook) sheetsFor(wanted string) []sheetEntry {
	if wanted == "" {
		return slices.DeleteFunc(slices.Clone(w.sheets), func(s sheetEntry) bool { return s.isHidden })
	}
	at := slices.IndexFunc(w.sheets, func(s sheetEntry) bool { return strings.EqualFold(strings.TrimSpace(s.name), wanted) })
	if number, err := strconv.Atoi(wanted); at < 0 && err == nil && number >= 1 && number <= len(w.sheets) {
		at = number - 1
	}
	if at < 0 {
		return nil
	}
	return w.sheets[at : at+1]
}

func (w *workbook) sheetNames() string {
	const maxListBytes = 600
	var names []string
	for _, s := range w.sheets {
		names = append(names, fmt.Sprintf("%.60q", s.name))
	}
	return result.Cut(strings.Join(names, ", "), maxListBytes)
}
