package ws_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
	"kwdb-mcp-server/hosts/wasm"
	"kwdb-mcp-server/hosts/wasm/wasmtest"
	"kwdb-mcp-server/hosts/ws"
)

var guarded = transport.HTTPOptions{Access: transport.AccessOptions{AuthToken: "to-write", ReadToken: "to-read"}}

func startWithToken(t *testing.T, serverURL, token string) string {
	var err error
	if runner == nil {
		runner, err = wasm.NewRunner(t.Context(), wasmtest.Module(t))
		mcptest.Must(t, err)
	}
	console, err := ws.New(ws.Options{Runner: runner, ServerURL: serverURL, Token: "secret", Headers: []string{"Authorization: Bearer " + token}})
	mcptest.Must(t, err)
	server := httptest.NewServer(console)
	t.Cleanup(server.Close)
	t.Cleanup(console.Close)
	return server.URL
}

// gateway is an address whose server a test can replace.
type gateway struct {
	*httptest.Server
	handler atomic.Pointer[http.HandlerFunc]
}

func newGateway(t *testing.T, serverURL string) *gateway {
	g := &gateway{}
	g.leadTo(t, serverURL)
	g.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*g.handler.Load())(w, r) }))
	t.Cleanup(g.Close)
	return g
}

func (g *gateway) answerWith(handler http.HandlerFunc) { g.handler.Store(&handler) }

func (g *gateway) leadTo(t *testing.T, serverURL string) {
	target, err := url.Parse(strings.TrimSuffix(serverURL, "/mcp"))
	mcptest.Must(t, err)
	// It adds no X-Forwarded-For, which would make the console a stranger.
	g.answerWith((&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}).ServeHTTP)
}

// untilText reads on to the first message that holds every fragment.
func (p page) untilText(fragments ...string) string {
	p.t.Helper()
	_ = p.SetReadDeadline(time.Now().Add(time.Minute))
next:
	for last := []byte(nil); ; {
		_, text, err := p.ReadMessage()
		if err != nil {
			p.t.Fatalf("waiting for %q: %v; the last message ended with %s", fragments, err, last[max(0, len(last)-500):])
		}
		last = text
		for _, fragment := range fragments {
			if !strings.Contains(string(text), fragment) {
				continue next
			}
		}
		return string(text)
	}
}

func callOf(tool, arguments, more string) string {
	return fmt.Sprintf(`{"id":1,"op":"rpc","method":"tools/call","params":{"name":%q,"arguments":%s}%s}`, tool, arguments, more)
}

func field(t *testing.T, m message, name string) (value string) {
	t.Helper()
	var response struct {
		Result struct {
			StructuredContent struct{ Data map[string]json.RawMessage }
		}
	}
	mcptest.Must(t, json.Unmarshal([]byte(m.Response), &response))
	if json.Unmarshal(response.Result.StructuredContent.Data[name], &value) != nil {
		t.Fatalf("no %s in %s", name, m.Response)
	}
	return value
}

func TestEveryToolThatWritesTakesASecondStep(t *testing.T) {
	imports := t.TempDir()
	mcptest.Must(t, os.WriteFile(filepath.Join(imports, "t.csv"), []byte("n\n1\n"), 0o600))
	uri := mcptest.Postgres(t, "CREATE TABLE t (n int)")
	p := open(t, startConsole(t, mcptest.Serve(t, uri, func(o *mcpserver.Options) {
		o.ImportDir, o.UndoDir, o.ExportDir = imports, t.TempDir(), t.TempDir()
	}), 0))
	for _, c := range []struct {
		tool, arguments string
		held            bool
	}{
		{"import-file", `{"file":"t.csv","table":"t"}`, true},
		{"import-file", `{"file":"t.csv","table":"t","dry_run":true}`, false},
		{"undo-write", `{"undo_id":"x"}`, true},
		{"undo-write", `{"skip":20}`, false}, // it only lists
		{"backup-database", `{"database":"d"}`, true},
		{"backup-database", `{"database":"d","dry_run":true}`, true}, // it has no dry run
		{"export-query", `{"sql":"TABLE t"}`, false},
	} {
		if got := p.ask(callOf(c.tool, c.arguments, "")); got.NeedsConfirmation != c.held || got.Error != "" {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM t"), "0")
}

func TestThePersonAnswersTheServersQuestion(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)")
	p := open(t, startConsole(t, mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.UndoDir = t.TempDir() }), 0))
	undoID := field(t, p.ask(toolCall("write-query", "UPDATE t SET n = 2 WHERE id = 1", true)), "undo_id")
	mcptest.Exec(t, uri, "UPDATE t SET n = 3")
	for _, c := range []struct{ reply, want, left string }{
		{`{"id":1,"op":"answer","confirmed":false}`, "declined", "3"},
		{`{"id":1,"op":"cancel"}`, "cancelled", "3"},
		{`{"id":1,"op":"answer","confirmed":true}`, "restored_rows", "1"},
	} {
		p.send(callOf("undo-write", fmt.Sprintf(`{"undo_id":%q}`, undoID), `,"confirmed":true,"answers":true`))
		p.untilText(`"event":"question"`, "Run this on")
		answer := p.ask(c.reply)
		mcptest.Contains(t, answer.Response+answer.Error, c.want)
		mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT n FROM t"), c.left)
	}
}

func TestAReadTokenIsToldThatItCannotWrite(t *testing.T) {
	p := open(t, startWithToken(t, mcptest.ServeHTTP(t, mcptest.Demo(t), guarded), "to-read"))
	mcptest.Lacks(t, p.untilText(`"state":"connected"`, `"cannot_write":"This token cannot write`), `"writers"`)
	answer := p.ask(toolCall("write-query", "DELETE FROM meters", false))
	mcptest.Equal(t, answer.NeedsConfirmation, false)
	mcptest.Contains(t, answer.Error, "This token cannot write")
	mcptest.Contains(t, p.ask(callOf("backup-database", `{"database":"d"}`, "")).Response, "this token is read-only")
}

func TestTheStatusNamesWhatIsWrong(t *testing.T) {
	server := mcptest.ServeHTTP(t, "", guarded)
	g := newGateway(t, server)
	p := open(t, startWithToken(t, g.URL, "to-write"))
	p.untilText(`"state":"connected"`)

	g.leadTo(t, mcptest.ServeHTTP(t, "", transport.HTTPOptions{Access: transport.AccessOptions{AuthToken: "another"}}))
	p.untilText(`"state":"unauthorized"`, "401", "--header")
	g.answerWith(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no upstream", http.StatusBadGateway) })
	p.untilText(`"state":"failing"`, "502", "no upstream")
	g.answerWith(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mcptest.Lacks(t, p.untilText(`"state":"unreachable"`), "outcome")
	g.leadTo(t, server)
	p.untilText(`"state":"connected"`)
	g.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	p.untilText(`"state":"throttled"`, "429", "Retry-After: 7")
	g.Close()
	p.untilText(`"state":"unreachable"`, "refused")
}

func TestCancelWorksWhileTheServerHangs(t *testing.T) {
	server := mcptest.Serve(t, mcptest.Demo(t))
	proxy := mcptest.NewProxy(t, mcptest.Address(t, server))
	proxy.BlackHole()
	p := open(t, startConsole(t, mcptest.Through(t, server, proxy), 0))
	// First in the handshake, then in a session.
	for range 2 {
		p.untilText(`"state":"silent"`, "not answered in 3s")
		p.send(toolCall("read-query", "SELECT 1", false))
		mcptest.Equal(t, p.ask(`{"id":1,"op":"cancel"}`).Error, "cancelled")
		proxy.Down()
		proxy.Up()
		p.untilText(`"state":"connected"`)
		proxy.BlackHole()
	}
	proxy.Down()
}

func TestToolsAndDatabaseStayFresh(t *testing.T) {
	uri := mcptest.Demo(t)
	database := mcptest.NewProxy(t, mcptest.Address(t, uri))
	database.Down()
	g := newGateway(t, mcptest.Serve(t, mcptest.Through(t, uri, database), func(o *mcpserver.Options) { o.ReadOnly = true }))
	p := open(t, startConsole(t, g.URL, 0))
	p.untilText(`"cannot_write":"This server cannot write`, `"full_version":""`)
	database.Up()
	p.untilText(`"full_version":"PostgreSQL`)

	g.leadTo(t, mcptest.Serve(t, ""))
	p.send(toolCall("write-query", "DELETE FROM meters", false))
	// The dialog needs the tool before the answer that opens it.
	mcptest.Contains(t, p.untilText(`"write`), `"writers":[`, "write-query")
	p.untilText(`"needs_confirmation":true`)
	p.untilText(`"event":"status"`, "missing X-Database-URI")
}

func TestAnExportDownloadsWithTheConsolesToken(t *testing.T) {
	console := startWithToken(t, mcptest.ServeHTTP(t, mcptest.Demo(t), guarded, func(o *mcpserver.Options) { o.ExportDir = t.TempDir() }), "to-read")
	link := field(t, open(t, console).ask(callOf("export-query", `{"sql":"SELECT 41 + 1 AS n","name":"电表 1"}`, "")), "url")
	_, file, _ := strings.Cut(link, "/exports/")
	for path, want := range map[string][]string{
		file + "?token=secret":             {"200", "attachment", "42"},
		file:                               {"403"},
		"x" + file + "?token=secret":       {"404", "no such export"},
		"%2E%2E/metrics" + "?token=secret": {"not the link of an export"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, console+"/download/"+path, nil)
		mcptest.Must(t, err)
		reply, err := http.DefaultClient.Do(request)
		mcptest.Must(t, err)
		body, err := io.ReadAll(reply.Body)
		_ = reply.Body.Close()
		mcptest.Must(t, err)
		mcptest.Contains(t, reply.Status+reply.Header.Get("Content-Disposition")+string(body), want...)
	}
}

func TestAWriteDoesNotReachAServerThatRestartedAfterItsPreview(t *testing.T) {
	const table = "CREATE TABLE t AS SELECT 1 AS n"
	production := mcptest.Postgres(t, table)
	g := newGateway(t, mcptest.Serve(t, mcptest.Postgres(t, table)))
	p := open(t, startConsole(t, g.URL, 0))
	var previewedUnder struct{ Status struct{ Session string } }
	mcptest.Must(t, json.Unmarshal([]byte(p.untilText(`"state":"connected"`)), &previewedUnder))
	g.leadTo(t, mcptest.Serve(t, production))
	approval := fmt.Sprintf(`,"confirmed":true,"session":%q`, previewedUnder.Status.Session)
	mcptest.Equal(t, p.ask(callOf("write-query", mcptest.SQL("DELETE FROM t"), approval)).NeedsConfirmation, true)
	mcptest.Equal(t, mcptest.Exec(t, production, "SELECT count(*) FROM t"), "1")
}
