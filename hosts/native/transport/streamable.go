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
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/caller"
)

// streamable puts session checks, limits and shutdown around mcp-go's Streamable HTTP server.
type streamable struct {
	serving            context.Context // ends when shutdown begins
	life               context.Context // ends when shutdown cancels the calls that are left
	server             *server.MCPServer
	library            *server.StreamableHTTPServer
	sessions           *sessionTable
	streams            streamSlots
	posts              *postBudget
	cancelByKey        sync.Map // callKey to cancelFunc
	maxWriteAnswerHold time.Duration
}

func newStreamable(serving, life context.Context, s *server.MCPServer, o HTTPOptions, limits httpLimits, streams streamSlots, posts *postBudget) *streamable {
	h := &streamable{serving: serving, life: life, server: s, streams: streams, posts: posts, maxWriteAnswerHold: limits.writeAnswerHold}
	h.sessions = newSessionTable(serving, limits.sessions, h.forget)
	h.library = server.NewStreamableHTTPServer(s,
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
	if isModern(r) {
		r.Header.Del(mcp.HeaderSessionID) // the revision has no sessions, and has a server ignore the header
	}
	listenUntil := h.serving
	if id := r.Header.Get(mcp.HeaderSessionID); id != "" {
		if session := h.sessions.acquire(id, ownerOf(r.Context())); session != nil {
			defer h.sessions.release(session)
			listenUntil = session.ctx
		} else if !isInitialize(body) { // some clients keep the lost id when they start again
			http.Error(w, "unknown "+mcp.HeaderSessionID+": initialize again", http.StatusNotFound)
			return
		}
	}
	if isBatch(body) {
		h.serveBatch(w, r, body)
	} else {
		h.serveAlone(listenUntil, w, r, body)
	}
	cutByShutdown := h.life.Err() != nil
	if nothingSent := w.Header().Get("Content-Type") == ""; cutByShutdown && nothingSent {
		// mcp-go leaves a cancelled call as an empty 200.
		const text = "the server shut down during this call: its outcome is unknown"
		writeRefusal(w, http.StatusServiceUnavailable, refuse(findID(body, body), mcp.INTERNAL_ERROR, text))
	}
}

// serveAlone serves every request but a batch. body is nil unless it is a POST.
func (h *streamable) serveAlone(listenUntil context.Context, w http.ResponseWriter, r *http.Request, body []byte) {
	if refusal := checkIDOf(body); refusal != nil {
		writeRefusal(w, http.StatusBadRequest, refusal)
		return
	}
	h.cancelByCallKey(r, body)
	switch {
	case isModernNotification(r, body):
		// With no session it has nothing to act on: closing a request is what cancels it. mcp-go would
		// refuse one without _meta, at which the official Go SDK closes its whole connection.
		w.WriteHeader(http.StatusAccepted)
	case r.Method == http.MethodGet, r.Header.Get(mcp.HeaderMethod) == string(mcp.MethodSubscriptionsListen):
		h.listen(listenUntil, w, r)
	default:
		h.answerOnce(w, r)
	}
}

// listen serves a stream that lasts until its client leaves, or its session or the server ends.
func (h *streamable) listen(until context.Context, w http.ResponseWriter, r *http.Request) {
	if !h.streams.take(w) {
		return
	}
	defer h.streams.release()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(until, cancel)()
	h.library.ServeHTTP(&answerWriter{ResponseWriter: w, connection: r.Context()}, r.WithContext(ctx))
}

// answerOnce serves a request that has one answer, and tells a tool that asks whether it got out.
func (h *streamable) answerOnce(w http.ResponseWriter, r *http.Request) {
	ctx, exchange := caller.BeginExchange(r.Context(), h.life)
	defer h.registerCallKey(r, func(mcp.RequestId) { exchange.Cancel(context.Canceled) })()
	out := &answerWriter{ResponseWriter: w, connection: r.Context()}
	defer exchange.End(out.delivered)
	h.library.ServeHTTP(out, r.WithContext(ctx))
}

func isModern(r *http.Request) bool {
	return mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion))
}

func isInitialize(body []byte) bool {
	m := parseMessage(body)
	return m.isRequest() && m.Method == mcp.MethodInitialize
}

// isModernNotification parses the body only if the header announces one.
func isModernNotification(r *http.Request, body []byte) bool {
	announced := r.Header.Get(mcp.HeaderMethod)
	if !isModern(r) || !strings.HasPrefix(announced, "notifications/") {
		return false
	}
	m := parseMessage(body)
	return m.isNotification() && string(m.Method) == announced
}

// ResolveSessionIdManager keeps out of the table the id that mcp-go invents, and never tells, for a GET without one.
func (h *streamable) ResolveSessionIdManager(r *http.Request) server.SessionIdManager {
	if r != nil && r.Method == http.MethodGet {
		return &server.StatelessGeneratingSessionIdManager{}
	}
	if r == nil {
		return ownedSessions{h.sessions, owner{}}
	}
	return ownedSessions{h.sessions, ownerOf(r.Context())}
}

// ownedSessions issues ids that only their owner can use.
type ownedSessions struct {
	*sessionTable
	owner owner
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
	h.library.ServeHTTP(discardWriter{}, r)
}

type discardWriter struct{}

func (discardWriter) Header() http.Header         { return http.Header{} }
func (discardWriter) Write(b []byte) (int, error) { return len(b), nil }
func (discardWriter) WriteHeader(int)             {}

func (h *streamable) callContext(ctx context.Context, _ *http.Request) context.Context {
	session := server.ClientSessionFromContext(ctx)
	if session.SessionID() == "" {
		return h.server.WithContext(ctx, oneRequestSession{session.(httpSession), rand.Text()})
	}
	h.sessions.attach(session.(server.SessionWithProtocolVersion))
	return ctx
}

// httpSession leaves out elicitation: with no session id, a reply could not find its way back.
type httpSession interface {
	server.SessionWithClientInfo
	server.SessionWithLogging
	server.SessionWithStreamableHTTPConfig
	server.SessionWithSubscriptionFilter
}

// oneRequestSession gives a request with no session an id of its own. mcp-go files running calls under session id and
// request id, so strangers could otherwise cancel one another's.
type oneRequestSession struct {
	httpSession
	id string
}

func (s oneRequestSession) SessionID() string { return s.id }
