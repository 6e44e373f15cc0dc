//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func TestARestartUnderAnOpenDialog(t *testing.T) {
	staging, production := mcptest.Postgres(t, threeNotes), mcptest.Postgres(t, threeNotes)
	binary, undoDir, exportDir := buildProgram(t), t.TempDir(), t.TempDir()
	console := binary.start(t, nil, "--port", "0", "--label", "staging", "--undo-dir", undoDir, "--export-dir", exportDir, staging)
	restart := func(label, uri string) {
		console.stop()
		console = binary.start(t, nil, "--port", console.address.Port(), "--label", label, "--undo-dir", undoDir, "--export-dir", exportDir, uri)
	}
	p := open(t, mcptest.Serve(t, ""))
	p.visit(console)
	p.waitFor("#database", "PostgreSQL")
	p.showsReadably("export-query", []string{"sql=TABLE notes"}, "Download")
	p.click("#tab-sql")
	p.setField("#statement", "DELETE FROM notes WHERE id = 1")
	p.click("#run-write")
	p.waitFor("#confirm-preview", "staging", "It would affect 1 row")

	restart("production", production)
	p.waitFor("#confirm", "The server has restarted", "production", "It would affect 1 row")
	mcptest.Lacks(t, p.texts("#confirm"), "staging")
	p.checkLayout("restarted")
	p.approveWrite()
	p.waitFor("#sql .view", "production", "It affected 1 row")
	mcptest.Equal(t, mcptest.Exec(t, staging, countNotes)+mcptest.Exec(t, production, countNotes), "32")

	t.Log("an export's link ends, and a saved write does not")
	restart("again", production)
	p.click("#tab-saved")
	p.waitFor("#saved-list tr", "id = 1")
	p.click("#saved-list .undo")
	p.waitFor("#confirm-preview", "again")
	p.approveWrite()
	p.waitFor("#saved .view", "It restored 1 row")
	p.click("#tab-tools")
	p.click("#tools .download")
	p.waitFor("#tools .view .error", "This link has ended", exportDir)
}

func TestThePageRecoversWithItsDatabase(t *testing.T) {
	direct := mcptest.Postgres(t, threeNotes)
	database := mcptest.NewProxy(t, mcptest.Address(t, direct))
	p := open(t, mcptest.Serve(t, mcptest.Through(t, direct, database)))
	p.waitFor("#tree summary", "notes")
	p.click("#tab-resources")
	p.waitFor("#resources .offers", "notes")
	p.setField("#resources .offers", "kwdb://table/{table_name}")
	p.setField("#resources [name=table_name]", "notes")

	database.Down()
	p.waitFor("#connection", "Database unreachable")
	p.waitFor("#banner", database.Address())
	p.click("#resources .primary")
	p.waitFor("#resources .view .error")
	p.click("#schema-reload")
	p.waitFor("#tree .error")
	p.checkLayout("database-down")
	mcptest.Exec(t, direct, "CREATE TABLE meanwhile (n int)")

	database.Up()
	p.waitFor("#connection", "Connected")
	p.waitFor("#tree summary", "meanwhile")
	p.waitFor("#resources .offers", "meanwhile")
	p.waitFor("#resources .view", "body")
}

func TestAnAdminAPIThatFailsOrHangs(t *testing.T) {
	node := admintest.Start(t, admintest.Options{})
	var answer atomic.Pointer[http.HandlerFunc]
	answerWith := func(handler http.HandlerFunc) { answer.Store(&handler) }
	answerWith(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the store is closed", http.StatusInternalServerError)
	})
	admin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*answer.Load())(w, r) }))
	t.Cleanup(admin.Close)
	t.Cleanup(admin.CloseClientConnections)
	p := open(t, mcptest.Serve(t, "", unhurried, func(o *mcpserver.Options) { o.AdminURL = admin.URL }))
	p.click("#tab-metrics")
	p.waitFor("#metrics .view .error", "500")
	p.waitFor("#metric-picker") // the catalog needs no values
	p.checkLayout("admin-fails")

	var hanging atomic.Int32
	answerWith(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or the request would not end with its connection
		hanging.Add(1)
		<-r.Context().Done()
		hanging.Add(-1)
	})
	p.click("#metrics .primary")
	p.click("#tab-sql")
	p.typeSQL("SELECT 1")
	p.waitFor("#verdict", "read-query runs this") // the page is not held up
	p.click("#tab-metrics")
	p.waitFor("#metrics .view .error", "no answer in")
	mcptest.Eventually(t, "the request is given up", func() bool { return hanging.Load() == 0 })

	answerWith(node.ServeHTTP)
	p.click("#metrics .primary")
	p.waitForLine("#metrics", 1)
}
