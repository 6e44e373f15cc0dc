package mcpserver_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/export"
	"kwdb-mcp-server/hosts/native/transport"
)

func TestExcelGetsEveryValueIntact(t *testing.T) {
	c := mcptest.Start(t, mcptest.WithParameter(t, mcptest.Demo(t), "timezone", "Europe/Berlin"), exportingTo(t.TempDir()))
	cells := []struct {
		sql, shown string
		isText     bool
	}{
		{"'2026-03-13 07:15Z'::timestamptz", "2026-03-13 08:15:00", false},
		{"'2026-03-13 07:15:00.123'::timestamp", "46094.3020847569", false},
		{"'2026-03-13 07:15:00.123456'::timestamp", "2026-03-13T07:15:00.123456", true},
		{"'2026-10-25 00:30Z'::timestamptz", "2026-10-25T02:30:00+02:00", true},
		{"'2026-10-25 01:30Z'::timestamptz", "2026-10-25T02:30:00+01:00", true},
		{"'1900-03-01'::date", "1900-03-01", false},
		{"'1900-02-28'::date", "1900-02-28", true},
		{"'infinity'::timestamp", "infinity", true},
		{"'08:15'::time", "08:15:00", false},
		{"999999999999999", "999999999999999", false},
		{"9007199254740993", "9007199254740993", true},
		{"-1.25", "-1.25", false},
		{"0.1234567890123456789", "0.1234567890123456789", true},
		{"0.1::float8 + 0.2::float8", "0.3", false},
		{"'NaN'::float8", "NaN", true},
		{"'=1+1'", "=1+1", true},
		{"'007'", "007", true},
		{`E' 电表 <a> _x0041_\r\n'`, " 电表 <a> _x0041_\r\n", true},
	}
	var columns []string
	for _, cell := range cells {
		columns = append(columns, cell.sql)
	}
	summary, _ := exported(t, c, "SELECT "+strings.Join(columns, ", "), `"format":"xlsx"`)
	equal(t, summary.TimeZone, "Europe/Berlin")
	contains(t, summary.Notice, "are text")
	book, err := excelize.OpenFile(summary.Path)
	must(t, err)
	defer book.Close()
	for i, cell := range cells {
		name := fmt.Sprintf("%c2", 'A'+i)
		shown, _ := book.GetCellValue("Sheet1", name)
		if strings.HasSuffix(shown, ".000") { // excelize, unlike Excel, shows no milliseconds
			shown, _ = book.GetCellValue("Sheet1", name, excelize.Options{RawCellValue: true})
		}
		kind, _ := book.GetCellType("Sheet1", name)
		if shown != cell.shown || (kind == excelize.CellTypeInlineString) != cell.isText {
			t.Errorf("%s is shown as %q, of type %d", cell.sql, shown, kind)
		}
	}
}

func TestExcelsLimitsAreRefused(t *testing.T) {
	directory := t.TempDir()
	c := mcptest.Start(t, mcptest.Demo(t), exportingTo(directory), withQueryTimeout(time.Hour))
	for sql, want := range map[string]string{
		"SELECT repeat('😀', 16384) AS note":            `row 1 of column "note" is over the 32,767`,
		"SELECT chr(7)":                                "control character",
		"SELECT NULL FROM generate_series(1, 1048576)": "1,048,575 rows",
	} {
		c.Call("export-query", mcptest.SQL(sql, `"format":"xlsx"`)).Fails(want)
	}
	left, err := os.ReadDir(directory)
	must(t, err)
	equal(t, len(left), 0)
}

func TestAnExportsNameStaysInsideAndReplacesNothing(t *testing.T) {
	directory := t.TempDir()
	c := mcptest.Start(t, mcptest.Demo(t), exportingTo(directory))
	for _, names := range [][2]string{{"三月", "三月.csv"}, {" 三月.CSV", "三月-2.csv"}, {"三月.xlsx", "三月.xlsx"}, {`../../a\b`, "_.._a_b.csv"}} {
		summary, _ := exported(t, c, "SELECT 1", fmt.Sprintf(`"name":%q`, names[0]))
		equal(t, filepath.Base(summary.Path), names[1])
		equal(t, filepath.Dir(filepath.Dir(summary.Path)), directory)
	}
	c.Call("export-query", mcptest.SQL("SELECT 1", `"name":"a.csv"`, `"format":"xlsx"`)).Fails("name ends in .csv")
	c.Call("export-query", mcptest.SQL("SELECT 1", `"name":"`+strings.Repeat("长", 99)+`"`)).Fails("200 bytes")
}

func TestAnExportIsDownloadedByItsOwnerAlone(t *testing.T) {
	const owner, other = "Authorization: Bearer token-to-read", "Authorization: Bearer token-to-write"
	for _, sse := range []bool{false, true} {
		server := mcptest.ServeHTTP(t, mcptest.Demo(t), transport.HTTPOptions{SSE: sse, Access: twoTokens}, exportingTo(t.TempDir()))
		summary, _ := exported(t, mcptest.Connect(t, server, bearing("token-to-read")), "SELECT 'mine' AS a", `"name":"电 #1%"`)
		get := func(headers ...string) string { return fetch(t, http.MethodGet, summary.URL, "", headers...) }
		contains(t, get(owner), "200 OK", "a\nmine\n", "attachment; filename*=utf-8''%E7%94%B5%20#1%25.csv", "no-store")
		contains(t, get(), "401")
		contains(t, get(other), "404")
		contains(t, get(owner, caller.DatabaseHeader+": "+mcptest.Postgres(t, threeMeters)), "404")
		contains(t, get(owner, "Origin: https://example.com"), "403")
	}
}

func TestWithoutTokensAnExportsLinkIsItsSecret(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t), exportingTo(t.TempDir()))
	named := func(name string) export.Summary {
		summary, _ := exported(t, c, "SELECT 1", `"name":"`+name+`"`)
		return summary
	}
	first, second := named("first"), named("second")
	contains(t, fetch(t, http.MethodGet, second.URL, ""), "200 OK")
	contains(t, fetch(t, http.MethodGet, strings.Replace(first.URL, "first", "second", 1), ""), "404")
	contains(t, fetch(t, http.MethodGet, strings.Replace(first.URL, "first.csv", "..%2F", 1), ""), "404")

	proxied := mcptest.ServeHTTP(t, mcptest.Demo(t), transport.HTTPOptions{BaseURL: "https://mcp.example.com/db"}, exportingTo(t.TempDir()))
	summary, _ := exported(t, mcptest.Connect(t, proxied, mcptest.ClientOptions{}), "SELECT 1")
	contains(t, summary.URL, "https://mcp.example.com/db/exports/")
	local := strings.Replace(summary.URL, "https://mcp.example.com", strings.TrimSuffix(proxied, "/mcp"), 1)
	contains(t, fetch(t, http.MethodGet, local, ""), "200 OK")
}
