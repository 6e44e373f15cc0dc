package mcpserver_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const (
	loadsTable = "CREATE TABLE r (ts timestamptz NOT NULL, dev text NOT NULL, kw float8, PRIMARY KEY (ts, dev))"
	allLoads   = "SELECT coalesce(string_agg(concat_ws(' ', to_char(ts AT TIME ZONE 'UTC', 'MM-DD HH24:MI'), dev, kw), '; ' ORDER BY dev, ts), '') FROM r"
	inBerlin   = `"time_zone":"Europe/Berlin"`
)

func TestImportDoesTheObviousAndSaysSo(t *testing.T) {
	uri := mcptest.Postgres(t, loadsTable)
	im := startImporting(t, mcptest.WithParameter(t, uri, "timezone", "UTC"), mcptest.ClientOptions{})
	const two = "03-13 08:00 a 1; 03-13 09:00 a 2"
	for _, c := range []struct{ name, file, arguments, want, said string }{
		{"no header", "2026-03-13 08:00,a,1\n2026-03-13 09:00,a,2\n", "", two, "in the table's order"},
		{"no header, by position", "2026-03-13 08:00,a,1\n2026-03-13 09:00,a,2\n", `"columns":["#1=ts","#2=dev","#3=kw"]`, two, "first row is loaded too"},
		{"no header, and a delimiter at the end", "2026-03-13 08:00;a;1;\n2026-03-13 09:00;a;2;\n", "", two, "no header"},
		{"no header, one row", "2026-03-13 08:00,a,1", "", "03-13 08:00 a 1", "no header"},
		{"no header, and a first row without a value", "2026-03-13 08:00,a,\n2026-03-13 09:00,a,2\n", "", "03-13 08:00 a; 03-13 09:00 a 2", "no header"},
		{"no header, and a device named like a column", "2026-03-13 08:00,dev,1\n2026-03-13 09:00,kw,2\n", "", "03-13 08:00 dev 1; 03-13 09:00 kw 2", "no header"},
		{"no header, and a constant", "2026-03-13 08:00,1\n2026-03-13 09:00,2\n", `"set":["dev=a"]`, two, "no header"},
		{"a cell that looks like a position", "ts,unit,kw\n2026-03-13 08:00,1,1\n2026-03-13 08:00,2,2\n2026-03-13 08:00,3,3\n", `"columns":["#2=dev"]`,
			"03-13 08:00 1 1; 03-13 08:00 2 2; 03-13 08:00 3 3", `"file_rows":3`},
		{"date and time", "date,time,kw\n2026-03-13,08:00,1\n2026-03-13,24:00,2\n", `"set":["dev={file}"]`, "03-13 08:00 data 1; 03-14 00:00 data 2", `taken from \"date\", \"time\"`},
		{"year, day and hour", "year,day,hour,dev,kw\n2026,72,8,a,1\n2026,72,9,a,2\n", "", two, "taken from"},
		{"parts in the order given", "c,b,a,h,dev,kw\n13,3,2026,8,a,1\n13,3,2026,9,a,2\n", `"columns":["a=ts","b=ts","c=ts","h=ts"]`, two, ""},
		{"a logger's rows", "TOA5,Hill,CR1,7\nts,dev,kw\nTS,,kW\n,,Avg\n2026-03-13 08:00,a,1\n2026-03-13 09:00,a,2\nTotals,,3\n", "", two,
			`line 3 (\"TS, kW\"), line 4 (\"Avg\"), line 7 (\"Totals, 3\")`},
		{"units and totals with digits", "ts,dev,kw\nUTC+0,,m3/h\n2026-03-13 08:00,a,1\n2026-03-13 09:00,a,2\nTotal of 2,,3\n", "", two, "line 5"},
		{"a time of day with points", "Date;Time;dev;kw\n13/03/2026;08.00.00;a;1\n13/03/2026;09.00.00;a;2\n", "", two, ""},
		{"a range for a time of day", "Date,Time,dev,kw\n2026-03-13,08:00-09:00,a,1\n2026-03-13,09:00 - 10:00,a,2\n", "", two, "read as its start"},
		{"an interval for a time", "ts,dev,kw\n13.03.2026 08:00 - 13.03.2026 09:00,a,1\n13.03.2026 09:00 - 10:00,a,2\n", "", two, "read as its start"},
		{"aligned with spaces", " date       time  dev  kw\n 2026-03-13 08:00 a     1 \n 2026-03-13 09:00 a   2.0\n", `"delimiter":"space"`, two, ""},
		{"a code for no value", "ts,dev,kw\n2026-03-13 08:00,a,-9999\n", "", "03-13 08:00 a -9999", "null_values makes it NULL"},
		{"null_values", "ts,dev,kw\n2026-03-13 08:00,?,-9999.0\n2026-03-13 09:00,?,?\n", `"null_values":["-9999","kw=?"]`, "03-13 08:00 ?; 03-13 09:00 ?", ""},
		{"an offset in the heading", "\"Date Time, GMT-05:00\",dev,kw\n2026-03-13 03:00,a,1\n2026-03-13 04:00,a,2\n", inBerlin, two, "offset that the heading names"},
		{"summer, the repeated hour and winter", "ts,dev,kw\n2026-07-01 12:00,a,1\n2026-10-25 02:30,a,2\n2026-10-25 02:30,a,3\n2026-12-01 12:00,a,4\n", inBerlin,
			"07-01 10:00 a 1; 10-25 00:30 a 2; 10-25 01:30 a 3; 12-01 11:00 a 4", "rows' order"},
		{"commas among semicolons", "Series;Time;Value\nx{a,b,c,d,e};2026-03-13 08:00;1\nx{a,b,c,d,e};2026-03-13 09:00;2\n", `"columns":["#1=dev","#2=ts","#3=kw"]`,
			"03-13 08:00 x{a,b,c,d,e} 1; 03-13 09:00 x{a,b,c,d,e} 2", ""},
		{"header and delimiter", "ts~dev~kw\nts~dev~kw\n2026-03-13 08:00~a~1\n2026-03-13 09:00~a~2\n", `"header":2,"delimiter":"~"`, two, "title"},
		{"a day from 06:00", "dev,Day,06:00,18:00,00:00,03:00\na,2026-03-13,1,2,3,4\n", `"unpivot":"kw","columns":["Day=ts"]`,
			"03-13 06:00 a 1; 03-13 18:00 a 2; 03-14 00:00 a 3; 03-14 03:00 a 4", "next day"},
		{"times of day in no order", "dev,ts,24:00,08:00\na,2026-03-13,2,1\n", `"unpivot":"kw"`, "03-13 08:00 a 1; 03-14 00:00 a 2", ""},
		{"a sheet of no days", "dev,Date,08:00,09:00\n", `"unpivot":"kw"`, "", `"file_rows":0`},
		{"no header, and Unix times", "1773388800,M-1,1\n1773388800,7,2\n", "", "03-13 08:00 7 2; 03-13 08:00 M-1 1", "no header"},
		{"ranges as headings", "dev,ts,08:00-09:00,09:00-10:00,10:00-11:00\na,2026-03-13,1,2,\n", `"unpivot":"kw"`, two, "make no row: 1"},
		{"dates as headings", "dev,2026-03-13,2026-03-14\na,1,2\n", `"unpivot":"kw"`, "03-13 00:00 a 1; 03-14 00:00 a 2", `values of \"ts\"`},
		{"numbers as headings", "ts,101,102\n2026-03-13 08:00,1,2\n", `"unpivot":"kw"`, "03-13 08:00 101 1; 03-13 08:00 102 2", `values of \"dev\"`},
	} {
		answer := im.text(c.file, "r", strings.TrimPrefix(c.arguments+`,"dry_run":false`, ","))
		if got := mcptest.Exec(t, uri, allLoads); got != c.want || !strings.Contains(answer.Text, c.said) {
			t.Errorf("%s: got %q, and %s", c.name, got, answer.Text)
		}
		mcptest.Exec(t, uri, "TRUNCATE r")
	}
}

func TestImportRefusesWithTheCallThatWorks(t *testing.T) {
	uri := mcptest.Postgres(t, loadsTable)
	im := startImporting(t, uri, mcptest.ClientOptions{})
	for _, c := range []struct{ file, advice, arguments string }{
		{"ts,kw\n2026-03-13 08:00,1\n", `set: ["dev=VALUE"]`, `"set":["dev=a"]`},
		{"ts,dev,kw\n2026-03-13 08:00,a,unavailable\n2026-03-13 09:00,a,?\n", `null_values: ["kw=unavailable","kw=?"]`, `"null_values":["kw=unavailable","kw=?"]`},
		{"ts;dev;kw\n2026-03-13 08:00;a;19\n2026-03-13 09:00;a;1,026\n2026-03-13 10:00;a;391\n", "decimal_mark", `"decimal_mark":"point"`},
		{"ts,dev,kw\n26.04.08 23:45,a,1\n26.04.09 00:00,a,2\n", `fit date_order "ymd"`, `"date_order":"ymd"`},
		{"ts,dev,kw\n04/08/2026 23:45,a,1\n04/09/2026 00:00,a,2\n", `fit date_order "mdy"`, `"date_order":"mdy"`},
		{"ts,dev,kw\n09.10.2026 23:45,a,1\n10.10.2026 00:00,a,2\n", `fit date_order "dmy"`, `"date_order":"dmy"`},
		{"dev,Date,00:30,01:00\na,2026-03-13,1,2\n", `unpivot: "kw"`, `"unpivot":"kw"`},
		{"ts,north,south\n2026-03-13 08:00,1,2\n", `unpivot: "kw"`, `"unpivot":"kw"`},
		{"ts,dev,kw\n2026-03-13 08:00,a,1\n2026-03-13 09:00,a,2,checked\n", `["#4="]`, `"columns":["#4="]`},
		{"7,2026-03-13 08:00,a,1\n", `"#2="`, `"columns":["#1=","#2=ts","#3=dev","#4=kw"]`},
	} {
		im.text(c.file, "r").Fails(c.advice)
		mcptest.Equal(t, mcptest.Exec(t, uri, allLoads), "")
		im.text(c.file, "r", c.arguments).OK()
		mcptest.Exec(t, uri, "TRUNCATE r")
	}
	im.text("ts,dev\n2026-03-13 08:00,a\n", "r", `"columns":["#3=kw"]`).Fails(`no column "#3"`)
	im.text("dev,ts,00:30,01:00,Total\na,2026-03-13,1,2,3\n", "r", `"unpivot":"kw"`).Fails(`["Total="]`)
	im.text("ts,dev,kw\n2026-03-13 08:00,a,1\nbroken,a,2\n2026-03-13 09:00,a,3\n", "r").Fails("line 3")
	im.text("ts,dev,kw\n2026-03-13 08:00,a,1\n"+strings.Repeat(",a,2\n", 6), "r").Fails("line 3")
	mcptest.Lacks(t, im.text("ts,dev,kw\n01/02/2026,a,1\n01/03/2026,a,2\n", "r").Fails("date_order").Text, "fit")
	thrice := im.text("ts,dev,kw\n"+strings.Repeat("2026-10-25 02:30,a,1\n", 3), "r", inBerlin).Fails("line 4", "occurs twice")
	mcptest.Lacks(t, thrice.Text, "time_zone")
	for file, format := range map[string]string{
		"power,dev=a kw=1.5 1773360900000000000\n": "line protocol", `<?xml version="1.0"?><r/>`: "XML", "PAR1\x15\x04\x00": "Parquet",
		strings.Repeat("a,", 4096) + "a\n": "4096 columns",
	} {
		im.text(file, "r").Fails(format)
	}
	mcptest.Equal(t, mcptest.Exec(t, uri, allLoads), "")
}

func TestImportTakesManyFilesAsOneWhole(t *testing.T) {
	uri := mcptest.Postgres(t, loadsTable)
	im := startImporting(t, mcptest.WithParameter(t, uri, "timezone", "UTC"), mcptest.ClientOptions{})
	const byFile, good = `"set":["dev={file}"]`, "ts,kw\n2026-03-13 08:00,1\n"
	im.save("in/a.csv", good)
	im.save("in/b [1].csv.gz", gzipped(t, "kw;ts\n2;2026-03-13 08:00\n3;2026-03-13 09:00\n"))
	im.save("in/c.zip", zipOf(t, map[string]string{"x/c.csv": "ts,kw\n2026-03-13 08:00,bad\n", "notes.pdf": "%PDF-", "__MACOSX/._c.csv": "\x00"}))
	im.path("in/*", "r", byFile).Fails(`in/c.zip/x/c.csv: line 2`)
	im.path("in/*.csv*", "r", `"set":["dev=same"]`).Fails("1 repeat")
	im.save("cut.csv.gz", gzipped(t, good)[:30])
	im.path("cut.csv.gz", "r", byFile).Fails("cannot be unpacked")
	im.path("../*/*.csv", "r", byFile).Fails("import directory")
	mcptest.Equal(t, mcptest.Exec(t, uri, allLoads), "")

	im.save("in/c.zip", zipOf(t, map[string]string{"x/c.csv": good, "notes.pdf": "%PDF-"}))
	mcptest.Contains(t, im.path("in/*", "r", byFile).OK().Text, "not loaded: notes.pdf",
		`"files":[{"path":"in/a.csv","rows":1},{"path":"in/b [1].csv.gz","rows":2},{"path":"in/c.zip/x/c.csv","rows":1}]`)
	mcptest.Equal(t, mcptest.Exec(t, uri, allLoads), "03-13 08:00 a 1; 03-13 08:00 b [1] 2; 03-13 09:00 b [1] 3; 03-13 08:00 c 1")
}

func TestImportReadsAWorkbookAsItIsShown(t *testing.T) {
	uri := mcptest.Postgres(t, loadsTable)
	im := startImporting(t, mcptest.WithParameter(t, uri, "timezone", "UTC"), mcptest.ClientOptions{})
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	mcptest.Must(t, err)
	for i, row := range [][]any{{"ts", "dev", "kw"}, {"2026-03-13 08:00", "a", 1}, {"2026-03-13 09:00", nil, 2}, {"2026-03-13 10:00", nil, 3}} {
		mcptest.Must(t, book.SetSheetRow("Data", fmt.Sprint("A", i+1), &row))
	}
	mcptest.Must(t, book.MergeCell("Data", "B2", "B4"))
	mcptest.Must(t, book.SaveAs(filepath.Join(im.dir, "book.xlsx")))
	mcptest.Contains(t, im.path("book.xlsx", "r").OK().Text, `\"Sheet1\", \"Data\"`)
	mcptest.Equal(t, mcptest.Exec(t, uri, allLoads), "03-13 08:00 a 1; 03-13 09:00 a 2; 03-13 10:00 a 3")
	mcptest.Must(t, book.SetCellValue("Sheet1", "A1", "A cover"))
	mcptest.Must(t, book.SaveAs(filepath.Join(im.dir, "book.xlsx")))
	im.path("book.xlsx", "r").Fails(`"Sheet1", "Data"`)
	im.path("book.xlsx", "fresh", `"dry_run":true`).Fails(`"Sheet1", "Data"`)

	text := func(value string) string { return `<c t="inlineStr"><is><t>` + value + "</t></is></c>" }
	im.save("errors.xlsx", zipOf(t, map[string]string{
		`xl\workbook.xml`:            `<workbook><sheets><sheet name="s" r:id="1"/></sheets></workbook>`,
		`xl\_rels\workbook.xml.rels`: `<Relationships><Relationship Id="1" Target="s.xml"/></Relationships>`,
		`xl\s.xml`: "<sheetData><row>" + text("ts") + text("dev") + text("kw") + "</row><row>" + text("2026-03-13") + text("b") +
			`<c t="e"><v>#N/A</v></c></row></sheetData>`,
	}))
	im.path("errors.xlsx", "r").Fails(`null_values: ["kw=#N/A"]`)
	im.path("errors.xlsx", "r", `"null_values":["#N/A"]`).OK()
	mcptest.EndsWith(t, mcptest.Exec(t, uri, allLoads), "; 03-13 00:00 b")
}

func TestAnExportAcrossTheRepeatedHourLoadsBackFromItsOwnDirectory(t *testing.T) {
	uri := mcptest.Postgres(t, `CREATE TABLE t (k int, at timestamptz);
		INSERT INTO t SELECT n, '2026-10-24 23:45Z'::timestamptz + n * 7 % 11 * interval '15 minutes' FROM generate_series(0, 10) n`)
	url := mcptest.Serve(t, mcptest.WithParameter(t, uri, "timezone", "Europe/Berlin"), func(o *mcpserver.Options) { o.ImportDir, o.ExportDir = t.TempDir(), t.TempDir() })
	importing{Client: mcptest.Connect(t, url, mcptest.ClientOptions{}), t: t}.checkRoundTrip(t, uri, "t", "TRUNCATE t")
}

func TestThePreviewOfAnImportEqualsItsLoad(t *testing.T) {
	type counts struct {
		Affected    int `json:"affected_rows"`
		Skipped     int `json:"skipped_rows"`
		Overwritten int `json:"overwritten_rows"`
	}
	farApart := "k,v\n1,first\n"
	for k := 2; k <= 1500; k++ {
		farApart += fmt.Sprintf("%d,v%d\n", k, k)
	}
	const (
		keyed, old  = "(k int PRIMARY KEY, v text)", "; INSERT INTO t VALUES (1, 'old')"
		deferrable  = "(k int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v text)"
		rule        = "; CREATE TABLE log (k int); CREATE RULE logged AS ON INSERT TO t DO ALSO INSERT INTO log VALUES (new.k)"
		partitioned = " PARTITION BY RANGE (k); CREATE TABLE part PARTITION OF t DEFAULT"
		file        = "k,v\n1,new\n2,a\n2,b\n"
	)
	for name, c := range map[string]struct {
		table, file, onConflict string
		want                    counts
		stored                  string
	}{
		"a stored key, twice and far apart": {keyed + old, farApart + "1,last\n", "overwrite", counts{1501, 0, 1}, "last v2"},
		"the same, skipped":                 {keyed + old, farApart + "1,last\n", "skip", counts{1499, 2, 0}, "old v2"},
		"a second unique column":            {"(k int PRIMARY KEY, v text UNIQUE)" + old, "k,v\n2,old\n2,a\n3,a\n", "skip", counts{1, 2, 0}, "old a"},
		"a key that only an heir has":       {keyed + "; CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (1, 'old')", file, "skip", counts{2, 1, 0}, "new old a"},
		"a key that a partition has":        {keyed + partitioned + old, file, "overwrite", counts{3, 0, 1}, "new b"},
		"a deferrable key with partitions":  {deferrable + partitioned + old, file, "overwrite", counts{3, 0, 1}, "new b"},
		"a deferrable key, skipped":         {deferrable + old, file, "skip", counts{1, 2, 0}, "old a"},
		"a deferrable key, overwritten":     {deferrable + old, file, "overwrite", counts{3, 0, 1}, "new b"},
		"a rule, skipped":                   {keyed + old + rule, file, "skip", counts{1, 2, 0}, "old a"},
		"a rule, overwritten":               {keyed + old + rule, file, "overwrite", counts{3, 0, 1}, "new b"},
		"a rule and no key":                 {"(k int, v text)" + rule, file, "skip", counts{3, 0, 0}, "new a b"},
	} {
		t.Run(name, func(t *testing.T) {
			uri, person := mcptest.Postgres(t, "CREATE TABLE t "+c.table), new(mcptest.Person)
			person.Accepts.Store(true)
			im, onConflict := startImporting(t, uri, mcptest.ClientOptions{Elicit: person}), `"on_conflict":"`+c.onConflict+`"`
			mcptest.Equal(t, mcptest.Data[counts](im.text(c.file, "t", onConflict, `"dry_run":true`).OK()), c.want)
			mcptest.Equal(t, mcptest.Data[counts](im.text(c.file, "t", onConflict).OK()), c.want)
			mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT string_agg(v, ' ' ORDER BY k, v) FROM t WHERE k <= 2"), c.stored)
		})
	}
}

func TestThePreviewOfAWideFileIsBriefAndInItsZone(t *testing.T) {
	headings, values := "dev,Date", "\na,2026-07-01"
	for quarter := 1; quarter <= 96; quarter++ {
		headings, values = headings+fmt.Sprintf(",%02d:%02d", quarter/4, quarter%4*15), values+",1"
	}
	im := startImporting(t, mcptest.Postgres(t, loadsTable), mcptest.ClientOptions{})
	preview := im.text(headings+values, "r", `"unpivot":"kw","dry_run":true`, inBerlin).OK().Text
	mcptest.Contains(t, preview, `"affected_rows":96`, `"00:15 … 24:00"`, "2026-07-01T00:15:00+02:00")
	mcptest.AtMost(t, len(preview), 1500)
}
