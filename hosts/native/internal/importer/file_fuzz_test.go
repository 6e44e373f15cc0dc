package importer

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"kwdb-mcp-server/core/tabular"
)

// recordsOf reads a whole file, and checks what holds for every reader.
func recordsOf(t *testing.T, content []byte, extension string) (records []tabular.Record, err error) {
	matcher, _ := tabular.NewMatcher(nil, []string{"a=a", "b=b"})
	f, err := read(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), extension, fileOptions{FindHeader: matcher.FindHeader})
	if err != nil {
		return nil, err
	}
	line := f.Header.Line
	err = f.each(func(r tabular.Record) error {
		for _, cell := range r.Cells {
			if !utf8.Valid(cell.Text) || r.Line <= line {
				t.Errorf("line %d, after %d, has %q", r.Line, line, cell.Text)
			}
		}
		line, records = r.Line, append(records, r.Clone())
		return nil
	})
	return records, err
}

func FuzzDelimited(f *testing.F) {
	f.Add("title\r\na;b\r\n\"x\"\"\n\";=\"007\"\r")
	f.Fuzz(func(t *testing.T, text string) {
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
	f.Add(`{"a":[1,{"b":"}\""}],"c" : null, "d":"\u7535"}`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = recordsOf(t, []byte(text), ".jsonl") // it may be refused
		line, _ := json.Marshal(map[string]string{"a": text})
		records, err := recordsOf(t, line, ".jsonl")
		if utf8.ValidString(text) && (err != nil || string(records[0].Cells[0].Text) != text) {
			t.Errorf("%s came back as %v, %v", line, records, err)
		}
	})
}

func FuzzWorkbook(f *testing.F) {
	f.Add(`<row r="1"><c t="s"><v>0</v></c></row><row><c r="B2" s="0"><v>46094.5</v></c><c t="inlineStr"><is><t>_x000D_</t></is></c></row>`, "yyyy-mm-dd")
	f.Fuzz(func(t *testing.T, rows, format string) {
		var book bytes.Buffer
		archive := zip.NewWriter(&book)
		for name, content := range map[string]string{
			"xl/workbook.xml":            `<workbook><sheets><sheet name="s" id="1"/></sheets></workbook>`,
			"xl/_rels/workbook.xml.rels": `<r><Relationship Id="1" Target="s"/><Relationship Type="sharedStrings" Target="t"/><Relationship Type="styles" Target="f"/></r>`,
			"xl/s":                       "<sheetData>" + rows + "</sheetData>",
			"xl/t":                       "<sst><si><t>a</t></si></sst>",
			"xl/f":                       `<s><numFmts><numFmt numFmtId="164" formatCode="` + format + `"/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs></s>`,
		} {
			part, _ := archive.CreateHeader(&zip.FileHeader{Name: name}) // memory takes any write
			_, _ = io.WriteString(part, content)
		}
		_ = archive.Close()
		_, _ = recordsOf(t, book.Bytes(), ".xlsx") // it may be refused
	})
}
