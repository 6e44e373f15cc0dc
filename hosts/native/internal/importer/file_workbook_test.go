package importer

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/tabular"
)

const (
	bookPart    = "xl/workbook.xml"
	linksPart   = "xl/_rels/workbook.xml.rels"
	sheetPart   = "xl/worksheets/1.xml"
	stringsPart = "xl/strings.xml"
	stylesPart  = "xl/styles.xml"

	sheetLink   = `<Relationship Id="1" Target="worksheets/1.xml"/>`
	stringsLink = `<Relationship Type="x/sharedStrings" Target="strings.xml"/>`
	stylesLink  = `<Relationship Type="x/styles" Target="/xl/styles.xml"/>`
	firstString = `<c t="s"><v>0</v></c>`
)

// bookParts is a workbook's XML by path.
type bookParts map[string]string

// bookWith is a whole workbook of one sheet, in which the changes replace or add parts.
func bookWith(changes bookParts) bookParts {
	parts := bookParts{
		bookPart:    sheetList(`<sheet name="s" r:id="1"/>`),
		linksPart:   within("Relationships", sheetLink, stringsLink, stylesLink),
		sheetPart:   sheetXML("a,b\n1,2"),
		stringsPart: "<sst><si><t>a</t></si></sst>",
		stylesPart:  `<styleSheet><cellXfs><xf/><xf numFmtId="14"/></cellXfs></styleSheet>`,
	}
	maps.Copy(parts, changes)
	return parts
}

func (p bookParts) zipped(method uint16) []byte {
	var book bytes.Buffer
	archive := zip.NewWriter(&book)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method}) // memory takes any write
		_, _ = io.WriteString(part, p[name])
	}
	_ = archive.Close()
	return book.Bytes()
}

func within(tag string, content ...string) string {
	return "<" + tag + ">" + strings.Join(content, "") + "</" + tag + ">"
}

func sheetList(sheets ...string) string { return within("workbook", within("sheets", sheets...)) }

// sheetXML takes lines of cells with commas between them, and the ranges that are merged.
func sheetXML(lines string, merged ...string) string {
	var rows, merges string
	for line := range strings.Lines(lines) {
		cells := ""
		for text := range strings.SplitSeq(strings.TrimSpace(line), ",") {
			if text == "" {
				cells += "<c/>"
			} else {
				cells += `<c t="inlineStr"><is><t>` + text + "</t></is></c>"
			}
		}
		rows += within("row", cells)
	}
	for _, cells := range merged {
		merges += `<mergeCell ref="` + cells + `"/>`
	}
	return within("worksheet", within("sheetData", rows), merges)
}

// shown gives the notes of a workbook and the rows under its header, a line each, or else its refusal.
func shown(t *testing.T, parts bookParts, sheet string) string {
	f, err := openBytes(parts.zipped(zip.Deflate), ".xlsx", sheet)
	if err != nil {
		return err.Error()
	}
	lines := slices.Clone(f.Notes)
	if err := f.each(func(r tabular.Record) error {
		var cells [][]byte
		for _, c := range r.Cells {
			cells = append(cells, c.Text)
		}
		lines = append(lines, string(bytes.Join(cells, []byte(","))))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(lines, "\n")
}

func TestMergedCellGivesItsValueToEachRow(t *testing.T) {
	for name, c := range map[string]struct{ rows, merged, want string }{
		"three rows":                {"M1,1\n,2\n,3\n,4", "A2:A4", "M1,1\nM1,2\nM1,3\n,4"},
		"the last column":           {"1,M1\n2\n3,M2\n4\n5", "B4:B5 B2:B3", "1,M1\n2,M1\n3,M2\n4,M2\n5"},
		"overlapping in time":       {"x,y,1\n,,2\nz,,3\n,,4", "A2:A3 A4:A5 B2:B4", "x,y,1\nx,y,2\nz,y,3\nz,,4"},
		"a block":                   {"x,,1\n,,2", "A2:B3", "x,,1\nx,,2"},
		"columns only":              {"x,,1\n,,2", "A2:B2", "x,,1\n,,2"},
		"rows two high":             {"x,1\n,\ny,2", "A2:A3 B2:B3", "x,1\n\ny,2"},
		"an empty cell":             {",\nx,1\n,2", "A2:A4", "\nx,1\n,2"},
		"a covered cell's value":    {"x,1\ny,2\n,3", "A2:A4", "x,1\ny,2\nx,3"},
		"far past the last row":     {"x,1\n,2", "A2:A2000000000 XFD2:XFD9", "x,1\nx,2"},
		"ranges that make no sense": {"x,1\n,2", "A3:A2 2:3 A2 :", "x,1\n,2"},
	} {
		if got := shown(t, bookWith(bookParts{sheetPart: sheetXML("a,b\n"+c.rows, strings.Fields(c.merged)...)}), ""); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWordIsFoundAcrossReads(t *testing.T) {
	for before := 32<<10 - 5; before <= 32<<10; before++ {
		book := bookParts{"p": strings.Repeat(" ", before) + "word"}.zipped(zip.Store)
		parts, err := unzip(io.NewSectionReader(bytes.NewReader(book), 0, int64(len(book))))
		if err != nil {
			t.Fatal(err)
		}
		if found, err := parts.mentions("p", "word"); !found {
			t.Errorf("the word after %d bytes was missed: %v", before, err)
		}
	}
}

func TestChoiceOfSheet(t *testing.T) {
	const empty, hidden, data = `<sheet name="Empty" r:id="2"/>`, `<sheet name="Old" state="hidden" r:id="3"/>`, `<sheet name="Data" r:id="1"/>`
	for _, c := range []struct{ sheets, wanted, want string }{
		{empty + hidden + data, "", `Only the sheet "Data" is read; sheet names another of "Empty", "Old", "Data".` + "\n1,2"},
		{empty + hidden + data, "old", "8,9"},
		{empty + hidden + data, "3", "1,2"},
		{empty + data, "Empty", `the sheet "Empty" has no rows; sheet names another of "Empty", "Data"`},
		{empty + data, "0", `the workbook has no sheet "0"; it has "Empty", "Data"`},
		{empty + hidden, "", `no visible sheet has rows; sheet names a hidden one of "Empty", "Old"`},
		{empty, "", "the file has no rows"},
	} {
		parts := bookWith(bookParts{
			bookPart:   sheetList(c.sheets),
			linksPart:  within("Relationships", sheetLink, `<Relationship Id="2" Target="2.xml"/><Relationship Id="3" Target="3.xml"/>`),
			"xl/2.xml": sheetXML(",\n,"),
			"xl/3.xml": sheetXML("a,b\n8,9"),
		})
		if got := shown(t, parts, c.wanted); got != c.want {
			t.Errorf("sheet %q of %s: got %q, want %q", c.wanted, c.sheets, got, c.want)
		}
	}
}

func TestWorkbookWithBackslashesInItsPaths(t *testing.T) {
	parts := bookParts{}
	for name, content := range bookWith(bookParts{linksPart: within("Relationships", `<Relationship Id="1" Target="..\xl\worksheets\1.xml"/>`)}) {
		parts[strings.ReplaceAll(name, "/", `\`)] = content
	}
	if got := shown(t, parts, ""); got != "1,2" {
		t.Errorf("got %q", got)
	}
}

func TestCellsOfAWorkbook(t *testing.T) {
	for cell, want := range map[string]tabular.Cell{
		`<c t="e"><v>#N/A</v></c>`:              {Kind: tabular.Broken, Text: []byte("#N/A")},
		`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`: {Kind: tabular.Broken, Text: []byte("#DIV/0!")},
		`<x:c s="1"><x:v>46094</x:v></x:c>`:     {Kind: tabular.SheetTime, Text: []byte("2026-03-13")},
		`<c><f>1+1</f><v>2</v></c>`:             {Kind: tabular.SheetNumber, Text: []byte("2")},
		`<c t="str"><v>a<![CDATA[<]]></v></c>`:  {Kind: tabular.Text, Text: []byte("a<")},
		`<c t="str"><v>_x0041_&amp;</v></c>`:    {Kind: tabular.Text, Text: []byte("A&")},
		firstString:                             {Kind: tabular.Text, Text: []byte("電力")},
	} {
		parts := bookWith(bookParts{
			sheetPart:   within("sheetData", `<row><c t="str"><v>a</v></c></row>`, within("row", cell)),
			stringsPart: "<sst><si>\n<r><t>電</t></r> <r><rPr><b/></rPr><t>力</t></r><rPh><t>デンリョク</t></rPh></si></sst>",
		})
		records, err := recordsOf(t, parts.zipped(zip.Store), ".xlsx")
		if got := fmt.Sprint(records); err != nil || got != fmt.Sprint([]tabular.Record{{Line: 2, Cells: []tabular.Cell{want}}}) {
			t.Errorf("%s: got %s, %v; want %v", cell, got, err, want)
		}
	}
}

func TestDamagedWorkbookIsRefused(t *testing.T) {
	whole := bookWith(nil)
	for name, book := range map[string][]byte{
		"a sheet that stops short": bookWith(bookParts{sheetPart: strings.TrimSuffix(whole[sheetPart], "</sheetData></worksheet>")}).zipped(zip.Store),
		"crossed tags":             bookWith(bookParts{sheetPart: "<row><c></row></c>"}).zipped(zip.Store),
		"a wrong checksum":         bytes.Replace(whole.zipped(zip.Store), []byte("<t>2</t>"), []byte("<t>3</t>"), 1),
	} {
		if _, err := recordsOf(t, book, ".xlsx"); err == nil || !strings.Contains(err.Error(), "not a whole xlsx workbook") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
