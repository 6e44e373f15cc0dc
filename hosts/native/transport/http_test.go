package transport

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

func TestListenExplainsATakenPort(t *testing.T) {
	l, err := Listen("127.0.0.1", 0)
	must(t, err)
	defer func() { _ = l.Close() }()
	if _, err = Listen("127.0.0.1", l.Addr().(*net.TCPAddr).Port); err == nil || strings.Contains(err.Error(), "KWDB") {
		t.Fatalf("got %v", err)
	}
	contains(t, err.Error(), "already in use", "--port")
	contains(t, explainListenError(syscall.EADDRINUSE, 8080).Error(), "KWDB's admin port", "--port")
}

func TestBadOptionsFailAtStart(t *testing.T) {
	for want, o := range map[string]HTTPOptions{
		"together":       {TLSCert: "cert.pem"},
		"missing.pem":    {TLSCert: "missing.pem", TLSKey: "missing.pem"},
		"--allow-origin": {AllowOrigins: []string{"app.example"}},
		"BASE_URL":       {BaseURL: "mcp.example:80"},
	} {
		if err := await(t, startHTTP(t, o).done); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOriginAndHost(t *testing.T) {
	for _, sse := range []bool{false, true} {
		h := startHTTP(t, HTTPOptions{SSE: sse, AllowOrigins: []string{" https://App.example:443/"}})
		for _, path := range []string{"/mcp", "/sse", "/message"} {
			for _, origin := range []string{"https://other.example", "null", "http://localhost.example", "http://app.example"} {
				h.expect(403, "GET", path, "", "Origin", origin)
				h.expect(403, "OPTIONS", path, "", "Origin", origin)
			}
			h.expect(403, "GET", path, "", "Host", "other.example")
		}
		path := map[bool]string{false: "/mcp", true: "/sse"}[sse]
		for _, origin := range []string{"https://app.example", "http://localhost:3000", "http://[::1]:1"} {
			header, _ := h.expect(204, "OPTIONS", path, "", "Origin", origin, "Access-Control-Request-Headers", "x-database-uri")
			contains(t, header.Get("Access-Control-Allow-Headers"), "x-database-uri")
			header, _ = h.expect(200, "GET", path, "", "Origin", origin)
			contains(t, header.Get("Access-Control-Allow-Origin"), origin)
			contains(t, header.Get("Access-Control-Expose-Headers"), mcp.HeaderSessionID)
		}
	}
}

func TestRefusedHostIsToldACureThatWorks(t *testing.T) {
	const host = "host.docker.internal:8080"
	for _, sse := range []bool{false, true} {
		method, path := "POST", "/mcp"
		if sse {
			method, path = "GET", "/sse"
		}
		_, body := startHTTP(t, HTTPOptions{SSE: sse}).expect(403, method, path, initialize, "Host", host)
		_, cure, _ := strings.Cut(await(t, lines(body)), "BASE_URL=")
		contains(t, cure, "http://"+host)
		cured := startHTTP(t, HTTPOptions{SSE: sse, BaseURL: cure})
		cured.expect(200, method, path, initialize, "Host", host)
		cured.expect(200, method, path, initialize)
		cured.expect(403, method, path, initialize, "Host", "other.example")
	}
}

func TestEventStreamsAskProxiesNotToBuffer(t *testing.T) {
	h := startHTTP(t, HTTPOptions{})
	session := h.newSession()
	streams := map[string]http.Header{}
	streams["a question"], _ = h.expect(200, "POST", "/mcp", callTool(1, "ask"), session...)
	streams["progress"], _ = h.expect(200, "POST", "/mcp", callTool(1, "progress", modernMeta), modernHeaders("tools/call", "progress")...)
	streams["a subscription"], _ = h.expect(200, "POST", "/mcp", listen, modernHeaders("subscriptions/listen", "")...)
	streams["GET /mcp"], _ = h.expect(200, "GET", "/mcp", "", session...)
	streams["GET /sse"], _ = startHTTP(t, HTTPOptions{SSE: true}).expect(200, "GET", "/sse", "")
	for name, header := range streams {
		if !isEventStream(header) || header.Get("X-Accel-Buffering") != "no" {
			t.Errorf("%s: got %v", name, header)
		}
	}
}

func TestHTTPRefusesBadMessages(t *testing.T) {
	sse := startHTTP(t, HTTPOptions{SSE: true})
	endpoint, _, _ := sse.openSSE()
	for path, h := range map[string]*httpFixture{"/mcp": startHTTP(t, HTTPOptions{}), endpoint: sse} {
		contains(t, h.post(400, path, callTool(5, "tenant", "\"x\":\"\xff\"")), `"id":5`, "UTF-8")
		contains(t, h.post(413, path, callTool(5, strings.Repeat("x", MaxMessageBytes))), `"id":5`, "4 MiB")
		contains(t, h.post(400, path, "{"), "-32700")
	}
}

func TestUnknownSessionIs404(t *testing.T) {
	h := startHTTP(t, HTTPOptions{})
	deleted := h.newSession()
	_, stream := h.expect(200, "GET", "/mcp", "", deleted...)
	h.expect(200, "DELETE", "/mcp", "", deleted...)
	awaitEnd(t, lines(stream))
	for _, session := range [][]string{deleted, startHTTP(t, HTTPOptions{}).newSession()} {
		for _, method := range []string{"POST", "GET", "DELETE"} {
			h.expect(404, method, "/mcp", ping, session...)
		}
	}
	h.post(200, "/mcp", callTool(1, "tenant", modernMeta), append(modernHeaders("tools/call", "tenant"), deleted...)...)
}

func TestInitializeWithAStaleSessionStartsANewOne(t *testing.T) {
	h := startHTTP(t, HTTPOptions{})
	stale := startHTTP(t, HTTPOptions{}).newSession()
	header, _ := h.expect(200, "POST", "/mcp", initialize, stale...)
	contains(t, h.post(200, "/mcp", callTool(1, "client"), mcp.HeaderSessionID, header.Get(mcp.HeaderSessionID)), "tester 2025-11-25 true")
	h.post(404, "/mcp", ping, stale...)
}

func TestLeastRecentlyUsedSessionIsEvicted(t *testing.T) {
	h := startHTTP(t, HTTPOptions{}, func(l *httpLimits) { l.sessions = 2 })
	first, second := h.newSession(), h.newSession()
	h.post(200, "/mcp", ping, first...)
	h.newSession()
	await(t, h.forgotten)
	h.post(404, "/mcp", ping, second...)
	h.post(200, "/mcp", ping, first...)
}

func TestIdleSessionExpires(t *testing.T) {
	h := startHTTP(t, HTTPOptions{}, func(l *httpLimits) { l.sessionIdle = 400 * time.Millisecond })
	session := h.newSession()
	await(t, h.forgotten)
	h.post(404, "/mcp", ping, session...)
}

func TestSessionInUseIsKept(t *testing.T) {
	table := newSessionTable(t.Context(), 2, func(string) {})
	busy := table.acquire(table.issue(owner{}), owner{})
	table.issue(owner{})
	table.issue(owner{})
	if idle := table.removeIdle(-1); len(idle) != 1 || busy.ctx.Err() != nil {
		t.Fatalf("removed %q; the busy session: %v", idle, busy.ctx.Err())
	}
}

func TestOnlyItsOwnerCancelsACall(t *testing.T) {
	h := startHTTP(t, HTTPOptions{})
	legacy := h.startWait(t.Context(), callTool(1, "wait"))
	modern := h.startWait(t.Context(), callTool(1, "wait", modernMeta), modernHeaders("tools/call", "wait")...)
	session := h.newSession()
	owned := h.startWait(t.Context(), callTool(1, "wait"), session...)
	h.post(202, "/mcp", cancelCall(1))
	h.post(202, "/mcp", cancelCall(1), modernHeaders("notifications/cancelled", "")...)
	h.post(400, "/mcp", callTool(1, "wait", modernMeta), modernHeaders("notifications/cancelled", "wait")...)
	h.post(202, "/mcp", cancelCall(1), session...)
	contains(t, await(t, owned), "cancelled")
	close(h.release)
	contains(t, await(t, legacy), "released")
	contains(t, await(t, modern), "released")
}

func TestDisconnectCancelsTheCall(t *testing.T) {
	h := startHTTP(t, HTTPOptions{})
	ctx, disconnect := context.WithCancel(t.Context())
	h.startWait(ctx, callTool(1, "wait"))
	disconnect()
	await(t, h.cancelled)
}

func TestStreamsAreCappedAndOutliveTimeouts(t *testing.T) {
	for path, beat := range map[string]string{"/mcp": "ping", "/sse": "keep-alive"} {
		t.Run(beat, func(t *testing.T) {
			t.Parallel()
			h := startHTTP(t, HTTPOptions{SSE: path == "/sse", Heartbeat: 1200 * time.Millisecond}, func(l *httpLimits) {
				l.streams, l.read, l.write = 1, time.Second, time.Second
			})
			_, stream := h.expect(200, "GET", path, "")
			h.expect(503, "GET", path, "")
			events := lines(stream)
			if path == "/sse" {
				await(t, events)
			}
			contains(t, await(t, events), beat)
		})
	}
}

func TestTooManyRequestsAtOnceAreRefused(t *testing.T) {
	h := startHTTP(t, HTTPOptions{}, func(l *httpLimits) { l.postBytes = 3 * postOverhead })
	h.post(503, "/mcp", strings.Repeat(" ", 2*postOverhead)+initialize)
	h.post(200, "/mcp", strings.Repeat(" ", postOverhead)+initialize)
	h.post(200, "/mcp", strings.Repeat(" ", postOverhead)+initialize)
}

func TestClientThatNeverReadsIsDropped(t *testing.T) {
	h := startHTTP(t, HTTPOptions{SSE: true}, func(l *httpLimits) { l.write = 500 * time.Millisecond })
	_, stream := h.expect(200, "GET", "/sse", "")
	first := make([]byte, 256)
	n, err := io.ReadAtLeast(stream, first, len("event: endpoint\ndata: /message?sessionId=")+26)
	must(t, err)
	h.post(202, strings.Fields(string(first[:n]))[3], callTool(1, "huge"))
	await(t, h.forgotten)
}

func TestShutdownLetsCallsFinish(t *testing.T) {
	h := startHTTP(t, HTTPOptions{})
	_, legacy := h.expect(200, "GET", "/mcp", "", h.newSession()...)
	_, modern := h.expect(200, "POST", "/mcp", listen, modernHeaders("subscriptions/listen", "")...)
	answer := h.startWait(t.Context(), callTool(1, "wait"))
	h.stop()
	awaitEnd(t, lines(legacy))
	awaitEnd(t, lines(modern))
	close(h.release)
	contains(t, await(t, answer), "released")
	must(t, await(t, h.done))
}

func TestShutdownCancelsSlowCalls(t *testing.T) {
	h := startHTTP(t, HTTPOptions{}, func(l *httpLimits) { l.shutdown = time.Millisecond })
	answer := h.startWait(t.Context(), callTool(1, "wait"))
	h.stop()
	await(t, h.cancelled)
	contains(t, await(t, answer), `"id":1`, "shut down")
	must(t, await(t, h.done))
}

func TestTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer certified.Close()
	key, err := x509.MarshalPKCS8PrivateKey(certified.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "server.pem")
	must(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	h := startHTTP(t, HTTPOptions{TLSCert: file, TLSKey: file})
	h.url, h.client = strings.Replace(h.url, "http", "https", 1), certified.Client()
	contains(t, h.post(200, "/mcp", callTool(1, "tenant"), "X-Database-URI", "db", "X-Admin-Base-URL", "admin"), "db|admin")
}
