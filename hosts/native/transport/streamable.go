package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/delivery"
)

// streamable puts session checks, limits and shutdown around mcp-go's Streamable HTTP server.
type streamable struct {
	serving  context.Context
	life     context.Context
	server   *server.MCPServer
	inner    *server.StreamableHTTPServer
	sessions *sessionTable
	streams  streamSlots
	// keyed holds the exchange of each running call that came with a caller.CallKeyHeader.
	keyed sync.Map
}

type callKey struct{ owner, key string }

func newStreamable(serving, life context.Context, s *server.MCPServer, o HTTPOptions, limits httpLimits, streams streamSlots) *streamable {
	h := &streamable{serving: serving, life: life, server: s, streams: streams}
	h.sessions = newSessionTable(serving, limits.sessions, h.forget)
	h.inner = server.NewStreamableHTTPServer(s,
		server.WithSessionIdManagerResolver(h),
		server.WithHTTPContextFunc(h.callContext),
		server.WithHeartbeatInterval(o.Heartbeat),
		server.WithMaxRequestBodyBytes(MaxMessageBytes),
		server.WithDisableLocalhostProtection(true), // guard does this, for SSE too
		server.WithStreamableHTTPLogger(slog.New(warningsOnly{o.Logger.Handler()})),
	)
	go h.sessions.expire(limits.sessionIdle)
	return h
}

func (h *streamable) serve(w http.ResponseWriter, r *http.Request) {
	var body []byte
	if r.Method == http.MethodPost {
		var ok bool
		if body, ok = readBody(w, r); !ok {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	modern := mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion))
	if modern {
		r.Header.Del(mcp.HeaderSessionID) // the revision has no sessions, and has a server ignore the header
	}
	listenUntil := h.serving
	if id := r.Header.Get(mcp.HeaderSessionID); id != "" {
		if session := h.sessions.acquire(id, caller.From(r.Context()).Name); session != nil {
			defer h.sessions.release(session)
			listenUntil = session.ctx
		} else if !isInitialize(body) { // some clients keep the lost id when they start again
			http.Error(w, "unknown "+mcp.HeaderSessionID+": initialize again", http.StatusNotFound)
			return
		}
	}
	if refusal := checkIDOf(body); refusal != nil {
		writeRefusal(w, http.StatusBadRequest, refusal)
		return
	}
	h.cancelKeyed(r, body)
	if modern && isNotification(r.Header.Get(mcp.HeaderMethod), body) {
		// With no session it has nothing to act on: closing a request is what cancels it. mcp-go would
		// refuse one without _meta, at which the official Go SDK closes its whole connection.
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if r.Method == http.MethodGet || r.Header.Get(mcp.HeaderMethod) == string(mcp.MethodSubscriptionsListen) {
		if !h.streams.take(w) {
			return
		}
		defer h.streams.release()
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(listenUntil, cancel)()
		h.inner.ServeHTTP(&answerWriter{ResponseWriter: w, connection: r.Context()}, r.WithContext(ctx))
		return
	}
	h.exchange(w, r)
	if r.Context().Err() != nil && h.serving.Err() != nil && w.Header().Get("Content-Type") == "" {
		// mcp-go leaves a cancelled call as an empty 200.
		const text = "the server shut down during this call: its outcome is unknown"
		writeRefusal(w, http.StatusServiceUnavailable, refuse(findID(body, body), mcp.INTERNAL_ERROR, text))
	}
}

// exchange serves a request that has one answer, and tells a tool that asks whether it got out.
func (h *streamable) exchange(w http.ResponseWriter, r *http.Request) {
	ctx, exchange := delivery.Begin(r.Context(), h.life)
	if key := keyOf(r); key.key != "" {
		h.keyed.Store(key, exchange)
		defer h.keyed.CompareAndDelete(key, exchange)
	}
	out := &answerWriter{ResponseWriter: w, connection: r.Context()}
	defer exchange.End(out.delivered)
	h.inner.ServeHTTP(out, r.WithContext(ctx))
}

func keyOf(r *http.Request) callKey {
	return callKey{caller.From(r.Context()).Name, r.Header.Get(caller.CallKeyHeader)}
}

// cancelKeyed lets a client with no session stop a write, which closing its request does not.
func (h *streamable) cancelKeyed(r *http.Request, body []byte) {
	if running, ok := h.keyed.Load(keyOf(r)); ok && isNotification(string(mcp.MethodNotificationCancelled), body) {
		running.(*delivery.Exchange).Cancel(context.Canceled)
	}
}

func isInitialize(body []byte) bool {
	m, refusal := parseMessage(body)
	return refusal == nil && m.Method == mcp.MethodInitialize
}

// isNotification parses the body only if the header announces one.
func isNotification(announced string, body []byte) bool {
	if !strings.HasPrefix(announced, "notifications/") {
		return false
	}
	m, refusal := parseMessage(body)
	return refusal == nil && m.ID.IsNil() && string(m.Method) == announced
}

// ResolveSessionIdManager keeps out of the table the id that mcp-go invents, and never tells, for a GET without one.
func (h *streamable) ResolveSessionIdManager(r *http.Request) server.SessionIdManager {
	if r != nil && r.Method == http.MethodGet {
		return &server.StatelessGeneratingSessionIdManager{}
	}
	if r == nil {
		return ownedSessions{h.sessions, ""}
	}
	return ownedSessions{h.sessions, caller.From(r.Context()).Name}
}

// ownedSessions issues ids that only their owner can use.
type ownedSessions struct {
	*sessionTable
	owner string
}

func (s ownedSessions) Generate() string { return s.issue(s.owner) }

// warningsOnly keeps out mcp-go's notes on routine events, which hold session ids.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// forget frees what mcp-go holds for a session, for which its only way in is a DELETE.
func (h *streamable) forget(id string) {
	r := &http.Request{Method: http.MethodDelete, URL: &url.URL{}, Header: http.Header{mcp.HeaderSessionID: {id}}}
	h.inner.ServeHTTP(discardWriter{}, r)
}

type discardWriter struct{}

func (discardWriter) Header() http.Header         { return http.Header{} }
func (discardWriter) Write(b []byte) (int, error) { return len(b), nil }
func (discardWriter) WriteHeader(int)             {}

func (h *streamable) callContext(ctx context.Context, _ *http.Request) context.Context {
	if session := server.ClientSessionFromContext(ctx).(httpSession); session.SessionID() == "" {
		ctx = h.server.WithContext(ctx, loneSession{session, rand.Text()})
	}
	return ctx
}

// httpSession leaves out elicitation: with no session id, a reply could not find its way back.
type httpSession interface {
	server.SessionWithClientInfo
	server.SessionWithLogging
	server.SessionWithStreamableHTTPConfig
	server.SessionWithSubscriptionFilter
}

// loneSession gives a request with no session an id of its own. mcp-go files running calls under session id and
// request id, so strangers could otherwise cancel one another's.
type loneSession struct {
	httpSession
	id string
}

func (s loneSession) SessionID() string { return s.id }
