package importer

import (
	"archive/zip"
	"bufio"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// refusedWithin checks all that is allocated, which is no less than what is held at any one time.
func refusedWithin(t *testing.T, content []byte, extension, want string, maxBytes uint64) {
	t.Helper()
	allocated, err := allocatedByReading(content, extension)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
	if allocated > maxBytes {
		t.Errorf("a file of %d KiB took %d MiB", len(content)>>10, allocated>>20)
	}
}

func TestSmallWorkbookThatUnpacksToMuchIsRefused(t *testing.T) {
	many := strings.Repeat
	longText := within("t", many("x", 1<<20))
	longString, shorterString := within("si", longText), within("si", within("t", many("x", 64<<10)))
	manyParts := bookParts{}
	for i := range 10_000 {
		manyParts[fmt.Sprintf("%0200d", i)] = ""
	}
	for _, c := range []struct {
		name, want string
		parts      bookParts
	}{
		{"one string in many cells", "row 1 of the sheet", bookParts{stringsPart: longString, sheetPart: within("row", many(firstString, 2000))}},
		{"one string in many rows", "limit of 1 GiB", bookParts{stringsPart: shorterString, sheetPart: many(within("row", firstString), 17_000)}},
		{"one string merged over many rows", "limit of 1 GiB", bookParts{stringsPart: shorterString,
			sheetPart: within("row", firstString) + many("<row><c/><c><v>1</v></c></row>", 17_000) + `<mergeCell ref="A1:A17001"/>`}},
		{"many cells", "columns", bookParts{sheetPart: within("row", many("<c/>", 500_000))}},
		{"many runs", "a text or a tag", bookParts{stringsPart: within("si", many(within("r", within("t", many("x", 1<<10))), 2000))}},
		{"a long text", "a text or a tag", bookParts{sheetPart: many("x", 2<<20)}},
		{"many attributes", "a text or a tag", bookParts{sheetPart: "<row" + many(` a=""`, 400_000) + "/>"}},
		{"a long name", "name of a tag", bookParts{sheetPart: "<" + many("a", 1000) + "/>"}},
		{"many strings", "shared strings take", bookParts{stringsPart: many("<si/>", 300_000) + many(longString, 11)}},
		{"many links to the strings", "more than once", bookParts{linksPart: sheetLink + many(stringsLink, 61)}},
		{"many links to the styles", "more than once", bookParts{linksPart: sheetLink + many(stylesLink, 61)}},
		{"many links", "links between", bookParts{linksPart: many(sheetLink, 20_000)}},
		{"nesting in a cell", "nested", bookParts{sheetPart: "<row><c><v>" + many("<a>", 100_000)}},
		{"nesting in a string", "nested", bookParts{stringsPart: "<si>" + many("<r>", 100_000)}},
		{"nesting in the styles", "nested", bookParts{stylesPart: many("<a>", 100_000)}},
		{"nesting in the links", "nested", bookParts{linksPart: many("<a>", 100_000)}},
		{"nesting in the list of sheets", "nested", bookParts{bookPart: many("<a>", 100_000)}},
		{"many styles", "styles;", bookParts{stylesPart: within("cellXfs", many("<xf/>", 200_000))}},
		{"a long format", "number format", bookParts{stylesPart: within("numFmts", `<numFmt formatCode="`+many("[_a", 1000)+`"/>`)}},
		{"many sheets", "4096 sheets", bookParts{bookPart: sheetList(many("<sheet/>", 100_000))}},
		{"many sheets of one empty part", "no rows", bookParts{bookPart: sheetList(many(`<sheet r:id="1"/>`, 4000)), sheetPart: many("<row/>", 1000)}},
		{"a long name of a sheet", "name of a sheet", bookParts{bookPart: sheetList(`<sheet name="` + many("x", 1000) + `"/>`)}},
		{"a long link", "or of a part", bookParts{linksPart: `<Relationship Target="` + many("x", 1000) + `"/>`}},
		{"many parts", "list of its parts", manyParts},
	} {
		t.Run(c.name, func(t *testing.T) { refusedWithin(t, bookWith(c.parts).zipped(zip.Deflate), ".xlsx", c.want, 150<<20) })
	}
}

func TestMergesAreLimited(t *testing.T) {
	if _, err := appendMerge(make([]merge, maxMerges), "A1:A2"); err == nil {
		t.Error("a merge over the limit was taken")
	}
}

func TestLongKeysOfJSONLinesAreRefused(t *testing.T) {
	var lines []byte
	for i := range 20 {
		lines = fmt.Appendf(lines, "{\"%d%s\":1}\n", i, strings.Repeat("k", 512<<10))
	}
	refusedWithin(t, lines, ".jsonl", "by line 2 the keys", 8<<20)
}

func TestLongQuotedRowIsHeldInFewArrays(t *testing.T) {
	const rowBytes = 2 << 20
	cell := `"` + strings.Repeat("x", rowBytes/2000) + "\n\","
	s := splitter{lines: textOf(t, strings.Repeat(cell, 2000)).lines(), delimiter: ','}
	line, _ := s.next()
	var err error
	if allocated := allocatedBy(func() { err = s.split(line) }); err != nil || len(s.record.Cells) != 2001 || allocated > 3*rowBytes {
		t.Errorf("%d cells took %d KiB: %v", len(s.record.Cells), allocated>>10, err)
	}
}

func TestQuotedRowOverTheLimitIsRefused(t *testing.T) {
	half := strings.Repeat("x", maxRowBytes/2+1)
	s := splitter{lines: textOf(t, `"`+half+"\n\","+half).lines(), delimiter: ','}
	line, _ := s.next()
	if err := s.split(line); err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestLineIsSearchedForItsEndOnce(t *testing.T) {
	want := []string{strings.Repeat("x", 1000) + "\r\n", "\n", "a\r", "\r\n", "b\r", "c"}
	content := strings.Join(want, "")
	scanner, search, searched := bufio.NewScanner(iotest.OneByteReader(strings.NewReader(content))), new(lines), 0
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		searched += len(data) - search.searched
		return search.split(data, atEOF)
	})
	var got []string
	for scanner.Scan() {
		got = append(got, scanner.Text())
	}
	if !slices.Equal(got, want) || searched > 3*len(content) {
		t.Errorf("searched %d bytes of %d, and got %q", searched, len(content), got)
	}
}

// BenchmarkLongRow should show the same speed for each length.
func BenchmarkLongRow(b *testing.B) {
	for _, mebibytes := range []int{1, 15} {
		content := []byte("a,b\n1," + strings.Repeat("x", mebibytes<<20))
		b.Run(fmt.Sprint(mebibytes, "MiB"), func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				if _, err := allocatedByReading(content, ".csv"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
