package importer

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"kwdb-mcp-server/core/tabular"
)

func openBytes(content []byte, extension, sheet string) (*File, error) {
	matcher, _ := tabular.NewMatcher(nil, []string{"a=a", "b=b"})
	return read(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), extension, fileOptions{Sheet: sheet, FindHeader: matcher.FindHeader})
}

func textOf(t *testing.T, content string) text {
	decoded, err := newText(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), "")
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

// allocatedBy counts the whole process, so no test of this package may run in parallel.
func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// allocatedByReading reads a whole file, and keeps none of it.
func allocatedByReading(content []byte, extension string) (allocated uint64, err error) {
	allocated = allocatedBy(func() {
		var f *File
		if f, err = openBytes(content, extension, ""); err == nil {
			err = f.each(func(tabular.Record) error { return nil })
		}
	})
	return allocated, err
}

// checkMemory fails if reading a file allocates more than is in proportion to its size.
func checkMemory(t *testing.T, content []byte, extension string) {
	// One comma makes a cell of 32 bytes, in lists that grow, and the start of a file is read several times.
	const bytesOfFileByte = 512
	limit := uint64(1<<20 + bytesOfFileByte*len(content))
	if extension == ".xlsx" {
		limit += 8 << 20 // the first rows are held, and one cell can make each as wide as a row may be
	}
	if allocated, _ := allocatedByReading(content, extension); allocated > limit { // it may be refused
		t.Errorf("a file of %d bytes took %d, which is over %d", len(content), allocated, limit)
	}
}

// repeated makes a large input of a small one, which a fuzzer seldom does by itself.
func repeated(piece string, times uint16) string {
	const maxBytes = 32 << 10
	return strings.Repeat(piece, max(1, min(int(times), maxBytes/(len(piece)+1))))
}

func recordsOf(t *testing.T, content []byte, extension string) (records []tabular.Record, err error) {
	f, err := openBytes(content, extension, "")
	if err != nil {
		return nil, err
	}
	err = eachChecked(t, f, func(r tabular.Record) { records = append(records, r.Clone()) })
	return records, err
}

// eachChecked checks what holds for the records of every reader.
func eachChecked(t *testing.T, f *File, take func(tabular.Record)) error {
	line := f.Header.Line
	return f.each(func(r tabular.Record) error {
		for _, cell := range r.Cells {
			if !utf8.Valid(cell.Text) || r.Line <= line {
				t.Errorf("line %d, after %d, has %q", r.Line, line, cell.Text)
			}
		}
		line = r.Line
		take(r)
		return nil
	})
}

func FuzzDelimited(f *testing.F) {
	f.Add("title\r\na;b\r\n\"x\"\"\n\";=\"007\"\r", uint16(1))
	f.Add(",", uint16(4000))
	f.Fuzz(func(t *testing.T, text string, times uint16) {
		checkMemory(t, []byte(repeated(text, times)), ".csv")
		_, _ = recordsOf(t, []byte(text), ".csv") // it may be refused
		if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
			records, err := recordsOf(t, []byte("a,b\n1,\""+strings.ReplaceAll(text, `"`, `""`)+"\"\n"), ".csv")
			if !strings.ContainsAny(text, "abAB") && (err != nil || len(records) != 1 || string(records[0].Cells[1].Text) != text) {
				t.Errorf("quoted, %q came back as %v, %v", text, records, err)
			}
		}
	})
}

func FuzzJSONLines(f *testing.F) {
	f.Add(`{"a":[1,{"b":"}\""}],"c" : null, "d":"\u7535"}`, uint16(1))
	f.Add(`{"\n":"\n"}`+"\n", uint16(1000))
	f.Fuzz(func(t *testing.T, text string, times uint16) {
		checkMemory(t, []byte(repeated(text, times)), ".jsonl")
		_, _ = recordsOf(t, []byte(text), ".jsonl") // it may be refused
		line, _ := json.Marshal(map[string]string{"a": text})
		records, err := recordsOf(t, line, ".jsonl")
		if utf8.ValidString(text) && (err != nil || string(records[0].Cells[0].Text) != text) {
			t.Errorf("%s came back as %v, %v", line, records, err)
		}
	})
}

// FuzzWorkbook stores the parts unpacked, so that memory is held against the size of the XML.
func FuzzWorkbook(f *testing.F) {
	const (
		rows   = `<row r="1"><c t="s"><v>0</v></c></row><row><c r="B2" s="0"><v>46094.5</v></c><c t="inlineStr"><is><t>_x000D_</t></is></c></row><mergeCell ref="A1:A2"/>`
		shared = `<si><r><t>a</t></r></si>`
		styles = `<numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs>`
		sheets = `<sheet name="s" state="visible" r:id="1"/>`
	)
	f.Add(rows, shared, styles, sheets, stringsLink, uint16(1))
	f.Add(`<row><c r="FAN1"><v>1</v></c></row>`, shared, styles, sheets, "", uint16(60))
	f.Add(within("row", strings.Repeat(firstString, 1000)), within("si", within("t", strings.Repeat("x", 100))), "", sheets, stringsLink, uint16(1))
	f.Fuzz(func(t *testing.T, rows, shared, styles, sheets, links string, times uint16) {
		book := bookParts{
			bookPart:    sheetList(repeated(sheets, times)),
			linksPart:   within("Relationships", sheetLink, stylesLink, links),
			sheetPart:   within("sheetData", repeated(rows, times)),
			stringsPart: within("sst", repeated(shared, times)),
			stylesPart:  within("styleSheet", repeated(styles, times)),
		}.zipped(zip.Store)
		checkMemory(t, book, ".xlsx")
		if f, err := openBytes(book, ".xlsx", ""); err == nil {
			_ = eachChecked(t, f, func(tabular.Record) {}) // it may be refused
		}
	})
}
