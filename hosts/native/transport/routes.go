package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/caller"
)

// newHandler builds the routes and their guards. serving ends when shutdown begins, and life when it
// cancels the calls that are left.
func newHandler(serving, life context.Context, s *server.MCPServer, o HTTPOptions, limits httpLimits) (http.Handler, error) {
	base, err := parseBaseURL(o.BaseURL)
	if err != nil {
		return nil, err
	}
	guard, err := newGuard(o.AllowOrigins, base.Hostname())
	if err != nil {
		return nil, err
	}
	auth := authenticator{base: base, endpointPath: "/mcp", logger: o.Logger, servesExports: o.Exports != nil}
	if auth.gate, err = NewGate(o.Access); err != nil {
		return nil, err
	}
	if auth.strangers, err = newStrangerPolicy(o.Strangers); err != nil {
		return nil, err
	}
	streams, posts := make(streamSlots, limits.streams), &postBudget{limit: limits.postBytes}
	mux := http.NewServeMux()
	route := func(method, path string, handler http.HandlerFunc) {
		mux.Handle(method+path, handler)
		mux.Handle(method+path+"/{$}", handler)
		if base.Path != "" { // a proxy may or may not strip its prefix
			mux.Handle(method+base.EscapedPath()+path, handler)
		}
	}
	guardMessages := func(handler http.HandlerFunc) http.HandlerFunc {
		return auth.identify(posts.bound(auth.offerStepUp(s, handler)))
	}
	if o.SSE {
		auth.endpointPath = "/sse"
		sse := &sseServer{serving: serving, life: life, server: s, baseURL: base.String(), heartbeat: o.Heartbeat, streams: streams}
		route("GET ", "/sse", auth.identify(sse.stream))
		route("POST ", "/message", guardMessages(sse.message))
	} else {
		route("", "/mcp", guardMessages(newStreamable(serving, life, s, o, limits, streams, posts).serve))
	}
	if o.Exports != nil {
		route("GET ", caller.DownloadPath+"{secret}/{name}", auth.identify(serveExport(o.Exports)))
	}
	if auth.gate.usesOIDC() {
		route("GET ", metadataPath, auth.metadata)
		route("GET ", metadataPath+auth.endpointPath, auth.metadata)
	}
	// It does not ask a database: there may be hundreds, and a restart of this process mends none.
	route("GET ", "/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	if o.Metrics != nil {
		route("GET ", "/metrics", o.Metrics.ServeHTTP)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if o.Others != nil {
			if _, pattern := mux.Handler(r); pattern == "" {
				o.Others.ServeHTTP(w, r)
				return
			}
		}
		out := &deadlineWriter{ResponseWriter: w, control: http.NewResponseController(w), timeout: limits.write}
		defer out.arm() // for what net/http flushes after the handler
		w.Header().Set("Server", caller.ServerHeader)
		if admitHeaders(out, r) && guard.admit(out, r) {
			mux.ServeHTTP(out, r)
		}
	}), nil
}

// parseBaseURL takes a whole URL, a path alone, or nothing.
func parseBaseURL(text string) (*url.URL, error) {
	text = strings.TrimRight(strings.TrimSpace(text), "/")
	base, err := url.Parse(text)
	if err == nil && (text == "" || base.Host != "" || strings.HasPrefix(base.Path, "/")) {
		return base, nil
	}
	return nil, errors.New("BASE_URL must look like https://mcp.example.com")
}
