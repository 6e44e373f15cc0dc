package mcpserver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// importing is a server whose exports land in its import directory.
type importing struct {
	*mcptest.Client
	t        testing.TB
	url, dir string
}

func startImporting(t testing.TB, uri string, client mcptest.ClientOptions) importing {
	dir, undoDir := t.TempDir(), t.TempDir()
	url := mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.ImportDir, o.ExportDir, o.UndoDir = dir, dir, undoDir })
	return importing{mcptest.Connect(t, url, client), t, url, dir}
}

func (im importing) path(path, table string, more ...string) mcptest.Answer {
	return im.Call("import-file", "{"+strings.Join(append(more, fmt.Sprintf(`"path":%q,"table":%q`, path, table)), ",")+"}")
}

func (im importing) save(name, content string) {
	path := filepath.Join(im.dir, name)
	mcptest.Must(im.t, os.MkdirAll(filepath.Dir(path), 0o700))
	mcptest.Must(im.t, os.WriteFile(path, []byte(content), 0o600))
}

func (im importing) text(content, table string, more ...string) mcptest.Answer {
	im.save("data.csv", content)
	return im.path("data.csv", table, more...)
}

const metersTable = "CREATE TABLE m (ts timestamptz, meter_id text, kwh numeric(8,2), PRIMARY KEY (ts, meter_id))"

func TestImportReadsFilesAsPeopleSaveThem(t *testing.T) {
	uri := mcptest.Postgres(t, metersTable)
	im := startImporting(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Shanghai"), mcptest.ClientOptions{})
	const clean = "ts,meter_id,kwh\n2026-03-13 08:15:00,007,1234.5\n2026-03-02 08:15:00,电表,\n"
	const want = `[["2026-03-02T08:15:00+08:00","电表",null],["2026-03-13T08:15:00+08:00","007","1234.50"]]`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	gb18030, _ := simplifiedchinese.GB18030.NewEncoder().String(strings.Replace(clean, "ts", "时间", 1))
	check := func(name string, answer mcptest.Answer) {
		if answer.IsError {
			t.Errorf("%s: %s", name, answer.Text)
		} else if got := im.Rows("SELECT ts, meter_id, kwh::text FROM m ORDER BY ts"); got != want {
			t.Errorf("%s: got %s", name, got)
		}
		mcptest.Exec(t, uri, "TRUNCATE m")
	}
	for name, content := range map[string]string{
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":       utf16,
		"European":     "Report, March\n;;\n TS ;Meter ID;KWH\n13.03.2026 08:15;007;1.234,5\n\n02.03.2026 08:15;电表;n/a\n;;\n",
		"typed":        "kwh, meter_id, ts\n\"1,234.50\", 007, 2026/3/13 8:15\n,电表,2026年3月2日 上午8:15",
		"numbered":     "ts,meter_id,kwh\n1773360900000,007,1.2345e3\n46083.34375,电表,\n",
		"JSON Lines":   `{"ts":"2026-03-02T00:15:00Z","meter_id":"\u7535表"}` + "\n" + `{"kwh":1234.5,"ts":1773360900,"meter_id":"007"}`,
	} {
		check(name, im.text(content, "m"))
	}
	im.text(gb18030, "m").Fails("line 1", "encoding")
	check("GB18030", im.text(gb18030, "m", `"encoding":"GB18030","columns":["时间=ts"]`))

	book := excelize.NewFile()
	date, _ := book.NewStyle(&excelize.Style{NumFmt: 22})
	padded, _ := book.NewStyle(&excelize.Style{CustomNumFmt: new("000")})
	for i, row := range [][]any{{"Report"}, {"TS", "Meter ID", "kWh"}, {46094.34375, 7, 1234.5000000000002}, {46083.34375, "电表"}} {
		mcptest.Must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	mcptest.Must(t, book.SetCellStyle("Sheet1", "A3", "A4", date))
	mcptest.Must(t, book.SetCellStyle("Sheet1", "B3", "B3", padded))
	mcptest.Must(t, book.SaveAs(filepath.Join(im.dir, "book.xlsx")))
	check("xlsx", im.path("book.xlsx", "m"))
	im.path("book.xlsx", "m", `"sheet":"April"`).Fails(`"Sheet1"`)
	mcptest.Contains(t, im.text(clean, "m").OK().Text, `"affected_rows":2`, `"time_zone":"Asia/Shanghai"`, `"database":"test_`)
}

func TestImportOfABadValueLoadsNothing(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN price AS numeric(5,1); CREATE TABLE t (n int CHECK (n < 9), m mood, p price)")
	im := startImporting(t, uri, mcptest.ClientOptions{})
	im.text("n,m,p\n1,ok,1\n2,bad,1\nx,ok,1\n3,ok,1.25\n4\n", "t").Fails(`line 3, column "m"`, `line 4, column "n"`, "line 5, column \"p\": \"1.25\" would be rounded", "line 6: it has 1 cells")
	im.text("n\n1\n9\n", "t").Fails("0 of the file's 2 rows", "Nothing was changed", "23514")
	mcptest.Exec(t, uri, "CREATE TABLE jobs (id int, hours int, ended timestamptz)")
	im.text("id,hours,ended\n1,2,2026-03-13\n2,x,\n", "jobs").Fails("line 3")
	im.text("n,mm\n1,ok\n", "t").Fails(`no column for "mm"`, `not yet filled: "m", "p"`)
	mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM t"), "0")
}

func TestImportStaysInItsDirectory(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE TABLE t (n int)")
	im := startImporting(t, uri, mcptest.ClientOptions{})
	im.text("n\n1\n", "t").OK()
	outside := filepath.Join(t.TempDir(), "other.csv")
	mcptest.Must(t, os.WriteFile(outside, []byte("n\n2\n"), 0o600))
	mcptest.Must(t, os.Symlink(outside, filepath.Join(im.dir, "link.csv")))
	for _, path := range []string{outside, "link.csv", "../" + filepath.Base(filepath.Dir(outside)) + "/other.csv"} {
		im.path(path, "t").Fails("within the import directory")
	}
	im.path("date.csv", "t").Fails("It has: data.csv")
	im.Client = mcptest.Connect(t, im.url, mcptest.ClientOptions{Headers: map[string]string{"X-Database-URI": uri}})
	im.path("data.csv", "t").Fails("operator's")
	im.Client = mcptest.Connect(t, im.url, mcptest.ClientOptions{})
	mcptest.Must(t, os.Truncate(filepath.Join(im.dir, "data.csv"), 1<<30+1))
	im.path("data.csv", "t").Fails("1 GiB")
}

func TestImportConflictsAskAndAreSaved(t *testing.T) {
	uri, person := mcptest.Postgres(t, "CREATE TABLE t (k int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old')"), new(mcptest.Person)
	im := startImporting(t, uri, mcptest.ClientOptions{Elicit: person})
	const file, all = "k,v\n1,new\n2,a\n2,b\n", "SELECT * FROM t ORDER BY k"
	im.text(file, "t").Fails("1 already exist", "1 repeat")
	mcptest.Contains(t, im.text(file, "t", `"on_conflict":"skip","dry_run":true`).OK().Text, `"skipped_rows":2`, `"rows":[["2","a"]]`)
	im.text(file, "t", `"on_conflict":"overwrite"`).Fails("declined")
	mcptest.Contains(t, person.Asked(), "overwrite existing rows with the same k: 1", "saved first")
	mcptest.Contains(t, im.text(file, "t", `"on_conflict":"skip"`).OK().Text, `"affected_rows":1`, `"skipped_rows":2`)
	mcptest.Equal(t, im.Rows(all), `[[1,"old"],[2,"a"]]`)
	person.Accepts.Store(true)
	overwritten := im.text(file, "t", `"on_conflict":"overwrite"`).OK()
	mcptest.Contains(t, overwritten.Text, `"overwritten_rows":2`)
	mcptest.Equal(t, im.Rows(all), `[[1,"new"],[2,"b"]]`)
	undoCall(im.Client, mcptest.Data[undoable](overwritten).UndoID).OK()
	mcptest.Equal(t, im.Rows(all), `[[1,"old"],[2,"a"]]`)
}

func TestImportPromisesOnlyAnUndoThatWorks(t *testing.T) {
	for name, c := range map[string]struct{ table, whyNot string }{
		"no primary key":                  {"(k int UNIQUE, v text)", "has no primary key"},
		"part of the primary key changes": {"(k int UNIQUE, v text, n int DEFAULT 0, PRIMARY KEY (v, n))", "changes the primary key"},
		"another table inherits":          {"(k int PRIMARY KEY, v text); CREATE TABLE child () INHERITS (t)", "inherit"},
		"found by another key":            {"(k int UNIQUE, v text, id serial PRIMARY KEY)", ""},
	} {
		t.Run(name, func(t *testing.T) {
			uri, person := mcptest.Postgres(t, "CREATE TABLE t "+c.table+"; INSERT INTO t VALUES (1, 'old')"), new(mcptest.Person)
			person.Accepts.Store(true)
			im := startImporting(t, uri, mcptest.ClientOptions{Elicit: person})
			previewed := im.text("k,v\n1,new\n", "t", `"on_conflict":"overwrite","dry_run":true`).OK()
			loaded := im.path("data.csv", "t", `"on_conflict":"overwrite"`).OK()
			mcptest.Equal(t, im.Rows("SELECT k, v FROM t"), `[[1,"new"]]`)
			if c.whyNot == "" {
				undoCall(im.Client, mcptest.Data[undoable](loaded).UndoID).OK()
				mcptest.Equal(t, im.Rows("SELECT k, v FROM t"), `[[1,"old"]]`)
				return
			}
			for _, text := range []string{previewed.Text, person.Asked(), loaded.Text} {
				mcptest.Contains(t, text, "cannot be saved for undo-write", c.whyNot)
				lacks(t, text, "undo_id", "saved first")
			}
		})
	}
}

func TestImportTakesNoPartialIndexForAKey(t *testing.T) {
	im := startImporting(t, mcptest.Postgres(t, `CREATE TABLE t (k int, live bool); CREATE UNIQUE INDEX ON t (k) WHERE live;
		INSERT INTO t VALUES (1, false)`), mcptest.ClientOptions{})
	mcptest.Contains(t, im.text("k,live\n1,false\n1,true\n", "t").OK().Text, `"affected_rows":2`)
	im.text("k,live\n2,false\n1,true\n", "t").Fails("23505")
	mcptest.Equal(t, im.Rows("SELECT count(*) FROM t"), "[[3]]")
}

func TestImportThatIsCutOffSaysHowFarItGot(t *testing.T) {
	for cutAt, want := range map[string]struct{ stored, said string }{"COPY 2": {"0", "0 of the file's 2 rows were loaded. The same"}, "COMMIT": {"2", "Another 2 were sent"}} {
		uri := mcptest.Postgres(t, "CREATE TABLE t (k int PRIMARY KEY)")
		proxy := mcptest.NewProxy(t, mcptest.Address(t, uri))
		im := startImporting(t, mcptest.Through(t, uri, proxy), mcptest.ClientOptions{})
		proxy.CutAt(cutAt)
		im.text("k\n1\n2\n", "t").Fails(want.said, `"skip" completes`)
		mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM t"), want.stored)
		im.path("data.csv", "t", `"on_conflict":"skip"`).OK()
		mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM t"), "2")
	}
}

func TestKWDBImportIntoAProposedTable(t *testing.T) {
	im := startImporting(t, mcptest.KWDB(t, "mcp_import"), mcptest.ClientOptions{})
	const file = "Time,Meter,Volts,Amps\n2026-03-13 08:15,007,229.8,1\n2026-03-13 08:15,008,230,2\n"
	im.text(file, "r").Fails("dry_run")
	create := mcptest.Data[struct {
		CreateTable string `json:"create_table"`
	}](im.text(file, "r", `"dry_run":true`).OK()).CreateTable
	mcptest.Equal(t, create, `CREATE TABLE r ("time" TIMESTAMPTZ(3) NOT NULL, volts FLOAT8, amps INT8) TAGS (meter VARCHAR(32) NOT NULL) PRIMARY TAGS (meter)`)
	im.Write(create).OK()
	im.text(file, "r").OK()
	const more, all = "time,meter,volts\n2026-03-13 08:15,007,1\n2026-03-13 08:15,009,2\n2026-03-13 08:15,009,3\n", "SELECT volts, amps FROM r ORDER BY meter"
	im.text(more, "r").Fails("1 already exist", "1 repeat")
	mcptest.Contains(t, im.text(more, "r", `"on_conflict":"skip"`).OK().Text, `"skipped_rows":2`, `"overwritten_rows":0`)
	mcptest.Equal(t, im.Rows(all), "[[229.8,1],[230,2],[2,null]]")
	overwritten := im.text(more, "r", `"on_conflict":"overwrite"`).OK()
	mcptest.Contains(t, overwritten.Text, `"overwritten_rows":2`, `"lost_columns":["amps"]`)
	lacks(t, overwritten.Text, "not reversible")
	mcptest.Equal(t, im.Rows(all), "[[1,null],[230,2],[3,null]]")
	undoCall(im.Client, mcptest.Data[undoable](overwritten).UndoID).OK()
	mcptest.Equal(t, im.Rows(all), "[[229.8,1],[230,2],[2,null]]")
}

func TestKWDBAnImportByAUniqueKeyIsUndone(t *testing.T) {
	im := startImporting(t, mcptest.KWDB(t, "mcp_import_key"), mcptest.ClientOptions{})
	const table, old = "mcp_import_key_rel.u", "a,at,n,v\n007,2026-03-13 08:15:00Z,1.5,old\n"
	const all = "SELECT a, v FROM " + table + " ORDER BY v"
	im.Write("CREATE TABLE " + table + " (a VARCHAR(3), at TIMESTAMPTZ, n DECIMAL(4,2), v STRING, UNIQUE (a, at, n))").OK()
	im.text(old, table).OK()
	newer, overwrite := strings.Replace(old, "old", "new", 1), `"on_conflict":"overwrite"`
	im.text(newer+",2026-03-13 08:15:00Z,1.5,other\n", table, overwrite).Fails("has NULL in its key")
	overwritten := im.text(newer+"008,2026-03-13 08:15:00Z,1.5,other\n", table, overwrite).OK()
	mcptest.Contains(t, overwritten.Text, `"overwritten_rows":1`)
	mcptest.Equal(t, im.Rows(all), `[["007","new"],["008","other"]]`)
	undoCall(im.Client, mcptest.Data[undoable](overwritten).UndoID).OK()
	mcptest.Equal(t, im.Rows(all), `[["007","old"]]`)
}
