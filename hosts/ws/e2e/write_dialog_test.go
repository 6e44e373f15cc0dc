//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

func (p *page) approveWrite() {
	p.t.Helper()
	p.waitFor("#confirm-yes:enabled")
	p.click("#confirm-yes")
}

func (p *page) answerYes(fragments ...string) {
	p.t.Helper()
	p.waitFor("#question", fragments...)
	p.click("#question-yes")
	p.waitFor("#question [name=confirm]:invalid") // the box is required
	p.checkLayout("question")
	p.click("#question [name=confirm]")
	p.click("#question-yes")
}

func TestAWriteIsBoundToItsCountAndCanBeUndone(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	p := open(t, mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.UndoDir, o.Label = t.TempDir(), "production" }))
	p.typeSQL("DELETE FROM notes WHERE id > 2")
	p.pressControlEnter()
	p.waitFor("#confirm-preview", "It would affect 1 row.", "production", "notes on 127.0.0.1:", "a connection to the database test_", "can be undone")

	mcptest.Exec(t, uri, "INSERT INTO notes SELECT n, 'new' FROM generate_series(4, 503) n")
	p.approveWrite()
	p.waitFor("#confirm", "The data changed", "It would affect 501 rows")
	p.checkLayout("changed-count")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "503")
	p.approveWrite()
	p.waitFor("#sql .view", "It affected 501 rows")
	p.checkLayout("written")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "2")

	p.click("#sql .undo")
	p.waitFor("#confirm", "undo-write", "put back 501 missing rows")
	p.checkLayout("undo-preview")
	p.approveWrite()
	p.waitFor("#sql .view", "It restored 501 rows")
	p.checkLayout("undo-write")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "503")
}

func TestOnlyAWriteThatCanRunIsOffered(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, threeNotes)))
	for sql, reason := range map[string]string{" ": "no statement", "SELECT 1": "only reads", "DELETE FROM nope": "The dry run failed"} {
		p.setField("#statement", sql)
		p.click("#run-write")
		p.waitFor("#confirm-preview", reason)
		p.waitFor("#confirm-yes:disabled")
		p.click("#confirm-no")
		p.waitFor("#sql .bar", "not run")
	}
	mcptest.Equal(t, p.calls(`"confirmed":true`), 0)
	p.setField("#statement", "UPDATE notes SET body = 'z' WHERE id = 1")
	p.click("#run-write")
	p.waitFor("#confirm-preview h3", "old values")
}

func TestAnImportHasAPreviewAndAQuestion(t *testing.T) {
	const firstBody = "SELECT body FROM notes WHERE id = 1"
	uri, directory := mcptest.Postgres(t, threeNotes), t.TempDir()
	mcptest.Must(t, os.WriteFile(filepath.Join(directory, "notes.csv"), []byte("No,Text\n1,new\n4,d\n"), 0o600))
	p := open(t, mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.ImportDir = directory }))
	p.submitTool("import-file", "path=notes.csv", "table=notes", "columns=No=id, Text=body")
	p.waitFor("#confirm-preview", "would be refused")
	p.waitFor("#confirm-yes:disabled")
	p.click("#confirm-no")
	p.waitFor("#tools .bar", "not run")

	p.submitTool("import-file", "on_conflict=overwrite")
	p.waitFor("#confirm-preview", "It would overwrite 1 row")
	p.checkLayout("import-preview")
	p.approveWrite()
	p.waitFor("#question", "notes.csv")
	p.click("#question-no")
	p.waitFor("#tools .view", "The write was not run")
	mcptest.Equal(t, mcptest.Exec(t, uri, firstBody), "a")

	p.click("#tools .primary")
	p.approveWrite()
	p.answerYes("notes.csv")
	p.waitFor("#tools .view", "It affected 2 rows", "It overwrote 1 row")
	p.checkLayout("import-file")
	mcptest.Equal(t, mcptest.Exec(t, uri, firstBody), "new")
}

func TestAReadTokenGetsNoWriteDialog(t *testing.T) {
	tokens := transport.AccessOptions{AuthToken: "token-to-write", ReadToken: "token-to-read"}
	p := open(t, mcptest.ServeHTTP(t, mcptest.Demo(t), transport.HTTPOptions{Access: tokens}), "Authorization: Bearer token-to-read")
	p.typeSQL("DELETE FROM notes")
	p.pressControlEnter()
	p.waitFor("#sql .view .error", "This token cannot write")
	mcptest.Equal(t, p.calls("DELETE"), 0)
}

func TestAnImportCreatesItsTable(t *testing.T) {
	uri, directory := mcptest.Postgres(t, ""), t.TempDir()
	mcptest.Must(t, os.WriteFile(filepath.Join(directory, "may.csv"),
		[]byte("Read at;Meter No;Load (kW)\n13/05/2026 08:00;A;1,5\n13/05/2026 09:00;A;2,5\n"), 0o600))
	p := open(t, mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.ImportDir = directory }))
	p.submitTool("import-file", "path=may.csv", "table=may")
	p.waitFor("#confirm-preview", "There is no such table yet. A new one would take 2 rows.")
	p.checkLayout("proposal")
	p.click("#confirm-yes", "Create, then load")
	p.waitFor("#tools .view", "It affected 2 rows")
	p.waitFor("#tree summary", "may")
	mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM may"), "2")

	t.Log("from a dry run, with the statement changed")
	p.showsReadably("import-file", []string{"table=june", "dry_run=true"}, "CREATE TABLE")
	p.click("#tools .view button", "Create, then load")
	p.waitFor("#confirm textarea")
	p.setField("#confirm textarea", strings.Replace(p.texts("#confirm textarea"), "(", "(note text DEFAULT 'edited', ", 1))
	p.click("#confirm-yes", "Create, then load")
	p.waitFor("#confirm", "write-query", "edited")
	p.approveWrite()
	p.waitFor("#confirm-preview", "It would affect 2 rows")
	p.approveWrite()
	p.waitFor("#tools .view", "It affected 2 rows")
	mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM june WHERE note = 'edited'"), "2")
}
