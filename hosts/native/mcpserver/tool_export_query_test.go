package mcpserver_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/export"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func exportingTo(directory string) mcptest.Option {
	return func(o *mcpserver.Options) { o.ExportDir = directory }
}

func drawingWith(font string) mcptest.Option {
	return func(o *mcpserver.Options) { o.ChartFont = font }
}

func exported(t *testing.T, c *mcptest.Client, sql string, more ...string) (export.Summary, string) {
	t.Helper()
	summary := mcptest.Data[export.Summary](c.Call("export-query", mcptest.SQL(sql, more...)))
	text, err := os.ReadFile(summary.Path)
	must(t, err)
	equal(t, summary.Bytes, int64(len(text)))
	return summary, string(text)
}

func TestExportWritesEveryRowExactly(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t), exportingTo(filepath.Join(t.TempDir(), "new")))
	const awkward = `SELECT 9007199254740993 AS id, -1.10 AS id, '=1+1' AS f, E'电,"a"\n' AS t, NULL AS n, '' AS e`
	summary, text := exported(t, c, awkward)
	equal(t, text, "id,id_2,f,t,n,e\n9007199254740993,-1.10,'=1+1,\"电,\"\"a\"\"\n\",,\"\"\n")
	contains(t, summary.Notice, "leading '")
	summary, text = exported(t, c, awkward, `"format":"JSONL"`)
	equal(t, text, `{"id":"9007199254740993","id_2":"-1.10","f":"=1+1","t":"电,\"a\"\n","n":null,"e":""}`+"\n")
	equal(t, filepath.Ext(summary.Path)+summary.Notice, ".jsonl")

	summary, text = exported(t, c, "SELECT generate_series(1, 100000) AS n")
	equal(t, summary.RowCount, 100000)
	equal(t, strings.Count(text, "\n"), 100001)
	_, text = exported(t, c, "SELECT 1 AS n WHERE false")
	equal(t, text, "n\n")
}

func TestExportLeavesNothingWhenItFails(t *testing.T) {
	directory := t.TempDir()
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters), exportingTo(directory))
	c.Call("export-query", mcptest.SQL("DELETE FROM meters RETURNING *")).Fails("refused")
	c.Call("export-query", mcptest.SQL("SELECT n, 1 / (200000 - n) FROM generate_series(1, 200000) n")).Fails("division by zero")
	hasty := mcptest.Start(t, mcptest.Demo(t), exportingTo(directory), withQueryTimeout(200*time.Millisecond))
	hasty.Call("export-query", mcptest.SQL("SELECT pg_sleep(0.01), repeat('x', 100000) FROM generate_series(1, 9999)")).Fails("--query-timeout")
	left, err := os.ReadDir(directory)
	must(t, err)
	equal(t, len(left), 0)
	equal(t, c.Rows("SELECT * FROM meters ORDER BY id"), threeMetersRows)

	must(t, os.Remove(directory))
	c.Call("export-query", mcptest.SQL("SELECT 1")).Fails("--export-dir")
}

func TestExportsArePrivateToATenant(t *testing.T) {
	directory := t.TempDir()
	server := mcptest.Serve(t, mcptest.Demo(t), exportingTo(directory))
	path := func(server, uri string) string {
		c := mcptest.Connect(t, server, mcptest.ClientOptions{Headers: map[string]string{caller.DatabaseHeader: uri}})
		summary, _ := exported(t, c, "SELECT 1")
		return summary.Path
	}
	other := mcptest.Postgres(t, threeMeters)
	first, second := path(server, other), path(server, other)
	mcptest.Differs(t, first, second)
	equal(t, filepath.Dir(first), filepath.Dir(second))
	mcptest.Differs(t, filepath.Dir(first), filepath.Dir(path(server, "")))
	// The name is no function of the connection string alone.
	mcptest.Differs(t, filepath.Dir(first), filepath.Dir(path(mcptest.Serve(t, "", exportingTo(directory)), other)))
	for name, mode := range map[string]os.FileMode{first: 0o600, filepath.Dir(first): 0o700} {
		info, err := os.Stat(name)
		must(t, err)
		equal(t, info.Mode().Perm(), mode)
	}
}

func TestOutputsAreCheckedAtStart(t *testing.T) {
	notes := filepath.Join(t.TempDir(), "notes.txt")
	must(t, os.WriteFile(notes, []byte("neither a directory nor a font"), 0o600))
	for want, change := range map[string]mcptest.Option{
		"--export-dir": exportingTo(notes),
		".ttf, .otf":   drawingWith(notes),
		"no such file": drawingWith(notes + ".ttf"),
	} {
		options := mcpserver.DefaultOptions()
		change(&options)
		if _, err := mcpserver.New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestExportIsOfferedOnlyWithADirectory(t *testing.T) {
	lacks(t, toolNames(t, mcptest.Start(t, "")), "export-query")
	contains(t, toolNames(t, mcptest.Start(t, "", exportingTo(t.TempDir()))), "export-query")
}
