package ws_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/history"
	"kwdb-mcp-server/hosts/native/transport"
	"kwdb-mcp-server/hosts/wasm"
	"kwdb-mcp-server/hosts/wasm/wasmtest"
	"kwdb-mcp-server/hosts/ws"
)

// runner is shared, since compiling the module takes seconds.
var runner *wasm.Runner

func TestMain(m *testing.M) { mcptest.Main(m) }

func startConsole(t testing.TB, serverURL string, peerTimeout time.Duration) string {
	var err error
	if runner == nil {
		runner, err = wasm.NewRunner(t.Context(), wasmtest.Module(t))
		mcptest.Must(t, err)
	}
	console, err := ws.New(ws.Options{Runner: runner, ServerURL: serverURL, Token: "secret", PeerTimeout: peerTimeout})
	mcptest.Must(t, err)
	server := httptest.NewServer(console)
	t.Cleanup(server.Close)
	t.Cleanup(console.Close)
	return server.URL
}

type page struct {
	*websocket.Conn
	t testing.TB
}

type message struct {
	ID                     int
	Event, Response, Error string
	Verdict                sqltext.Report
	Calls                  []history.Entry
	NeedsConfirmation      bool `json:"needs_confirmation"`
}

func open(t testing.TB, url string) page {
	conn, reply, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(url, "http")+"/ws?token=secret", nil)
	mcptest.Must(t, err)
	_ = reply.Body.Close()
	t.Cleanup(func() { _ = conn.Close() })
	return page{conn, t}
}

func (p page) send(text string) {
	mcptest.Must(p.t, p.WriteMessage(websocket.TextMessage, []byte(text)))
}

func (p page) until(wanted func(message) bool) message {
	for {
		var m message
		_ = p.SetReadDeadline(time.Now().Add(time.Minute))
		if mcptest.Must(p.t, p.ReadJSON(&m)); wanted(m) {
			return m
		}
	}
}

func (p page) ask(text string) message {
	p.send(text)
	return p.until(func(m message) bool { return m.Event == "" })
}

func (p page) awaitDrop() {
	var err error
	_ = p.SetReadDeadline(time.Now().Add(time.Minute))
	for err == nil {
		_, _, err = p.ReadMessage()
	}
	mcptest.Lacks(p.t, err.Error(), "timeout")
}

func toolCall(tool, sql string, confirmed bool) string {
	return fmt.Sprintf(`{"id":1,"op":"rpc","method":"tools/call","params":{"name":%q,"arguments":%s},"confirmed":%t}`, tool, mcptest.SQL(sql), confirmed)
}

func TestOnlyItsOwnPageWithTheTokenGetsIn(t *testing.T) {
	url := startConsole(t, mcptest.Serve(t, ""), 0)
	for _, c := range []struct {
		path, host, origin string
		status             int
	}{
		{"/?token=secret", "", url, 200},
		{"/", "", "", 403},
		{"/?token=secre", "", "", 403},
		{"/ws", "", "", 403},
		{"/?token=secret", "rebound.example", "", 403},
		{"/ws?token=secret", "", "http://127.0.0.1:1", 403},
	} {
		request, err := http.NewRequest(http.MethodGet, url+c.path, nil)
		mcptest.Must(t, err)
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		reply, err := http.DefaultClient.Do(request)
		mcptest.Must(t, err)
		_ = reply.Body.Close()
		if reply.StatusCode != c.status {
			t.Errorf("%+v: got %s", c, reply.Status)
		}
	}
}

func TestVerdictsNeedNoDatabase(t *testing.T) {
	p := open(t, startConsole(t, mcptest.Serve(t, ""), 0))
	mcptest.Contains(t, p.until(func(m message) bool { return m.Event == "history" }).Error, "missing X-Database-URI")
	mcptest.Contains(t, p.ask(`{"id":`).Error, "cannot be read")
	mcptest.Equal(t, p.ask(`{"id":1,"op":"classify","sql":"TABLE t"}`).Verdict.Query, "TABLE t LIMIT 20")
	verdict := p.ask(`{"id":2,"op":"classify","sql":"EXPLAIN DELETE FROM t"}`).Verdict
	mcptest.Equal(t, fmt.Sprint(verdict.Kind, verdict.Start, verdict.End), "write8 14")
}

func TestAWriteTakesASecondStep(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE TABLE t AS SELECT 1 AS n")
	p := open(t, startConsole(t, mcptest.Serve(t, uri), 0))
	mcptest.Equal(t, p.ask(toolCall("write-query", "DELETE FROM t", false)).NeedsConfirmation, true)
	mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM t"), "1")
	mcptest.Contains(t, p.ask(toolCall("write-query", "DELETE FROM t", true)).Response, `"affected_rows":1`)
	mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM t"), "0")
}

func TestCancelStopsTheStatementAndHistoryShowsIt(t *testing.T) {
	uri := mcptest.Postgres(t, "")
	p := open(t, startConsole(t, mcptest.Serve(t, uri), 0))
	sleepers := func(want string) func() bool {
		return func() bool {
			return mcptest.Exec(t, uri, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == want
		}
	}
	p.send(toolCall("read-query", "SELECT pg_sleep(600)", false))
	mcptest.Eventually(t, "it runs", sleepers("1"))
	p.send(`{"id":1,"op":"cancel"}`)
	var answer string
	var calls []history.Entry
	p.until(func(m message) bool {
		answer, calls = answer+m.Error, append(calls, m.Calls...)
		return answer != "" && len(calls) > 0
	})
	mcptest.Equal(t, fmt.Sprint(answer, calls[0].Outcome, calls[0].Client, string(calls[0].Arguments["sql"])), `cancelledcancelledkwdb-mcp-console"SELECT pg_sleep(600)"`)
	mcptest.Eventually(t, "it has stopped", sleepers("0"))
}

func TestOversizedAndSilentPeersAreDropped(t *testing.T) {
	server := mcptest.Serve(t, "")
	large := open(t, startConsole(t, server, 0))
	_ = large.WriteMessage(websocket.TextMessage, make([]byte, transport.MaxMessageBytes+1)) // which the drop may cut short
	large.awaitDrop()

	silent := open(t, startConsole(t, server, 150*time.Millisecond))
	silent.SetPingHandler(func(string) error { return nil })
	silent.awaitDrop()
}

func BenchmarkVerdictOverWebSocket(b *testing.B) {
	p := open(b, startConsole(b, mcptest.Serve(b, ""), 0))
	sql, _ := json.Marshal("SELECT " + strings.Repeat("avg(voltage) AS mean, ", 45) + "1 FROM readings WHERE ts > now()")
	request := `{"id":1,"op":"classify","sql":` + string(sql) + `}`
	for b.Loop() {
		mcptest.Equal(b, p.ask(request).Verdict.Kind, "read")
	}
}
