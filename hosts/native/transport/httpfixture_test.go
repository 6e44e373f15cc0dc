package transport

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
)

type httpFixture struct {
	*fixture
	t      *testing.T
	url    string
	client *http.Client
	stop   context.CancelFunc
	done   chan error
}

func startHTTP(t *testing.T, o HTTPOptions, adjust ...func(*httpLimits)) *httpFixture {
	l, err := Listen("127.0.0.1", 0)
	must(t, err)
	limits := defaultLimits
	for _, change := range adjust {
		change(&limits)
	}
	ctx, stop := context.WithCancel(t.Context())
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	h := &httpFixture{newFixture(), t, "http://" + l.Addr().String(), client, stop, make(chan error, 1)}
	o.Logger = slog.New(slog.DiscardHandler)
	go func() { h.done <- serveHTTP(ctx, h.MCPServer, l, o, limits) }()
	return h
}

// request takes headers as pairs of name and value.
func (h *httpFixture) request(ctx context.Context, method, path, body string, headers ...string) *http.Request {
	r, err := http.NewRequestWithContext(ctx, method, h.url+path, strings.NewReader(body))
	must(h.t, err)
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	return r
}

// expect checks the status of a request, and returns the response's headers and unread body.
func (h *httpFixture) expect(status int, method, path, body string, headers ...string) (http.Header, io.ReadCloser) {
	h.t.Helper()
	response, err := h.client.Do(h.request(h.t.Context(), method, path, body, headers...))
	must(h.t, err)
	h.t.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != status {
		h.t.Fatalf("%s %s %q: got status %d, want %d", method, path, headers, response.StatusCode, status)
	}
	return response.Header, response.Body
}

func (h *httpFixture) post(status int, path, body string, headers ...string) string {
	h.t.Helper()
	_, r := h.expect(status, "POST", path, body, headers...)
	text, err := io.ReadAll(r)
	must(h.t, err)
	return string(text)
}

// postInto sends r, and puts each message of its response in received.
func (h *httpFixture) postInto(received chan<- string, r *http.Request) {
	response, err := h.client.Do(r)
	if err != nil {
		received <- err.Error()
		return
	}
	defer func() { _ = response.Body.Close() }()
	for line := range lines(response.Body) {
		received <- line
	}
}

// startWait posts a call to the "wait" tool, and returns once it runs.
func (h *httpFixture) startWait(ctx context.Context, body string, headers ...string) <-chan string {
	h.t.Helper()
	r := h.request(ctx, "POST", "/mcp", body, headers...)
	answer := make(chan string, 1)
	go func() {
		defer close(answer)
		if response, err := h.client.Do(r); err == nil {
			text, _ := io.ReadAll(response.Body)
			_ = response.Body.Close()
			answer <- string(text)
		}
	}()
	await(h.t, h.started)
	return answer
}

// newSession initializes, and returns the header for later requests.
func (h *httpFixture) newSession() []string {
	h.t.Helper()
	return h.newSessionAs(mcp.ProtocolVersion20251125)
}

func (h *httpFixture) newSessionAs(revision string) []string {
	h.t.Helper()
	header, _ := h.expect(200, "POST", "/mcp", initializeAs(revision))
	return []string{mcp.HeaderSessionID, header.Get(mcp.HeaderSessionID)}
}

func (h *httpFixture) openSSE(headers ...string) (endpoint string, events <-chan string, stream io.Closer) {
	h.t.Helper()
	_, body := h.expect(200, "GET", "/sse", "", headers...)
	events = lines(body)
	return await(h.t, events), events, body
}

func modernHeaders(method, name string) []string {
	return []string{mcp.HeaderProtocolVersion, mcp.ProtocolVersion20260728, mcp.HeaderMethod, method, mcp.HeaderName, name}
}

func awaitEnd(t *testing.T, events <-chan string) {
	t.Helper()
	for await(t, events) != "" {
		continue
	}
}
