package transport

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/caller"
)

// sseServer is the deprecated HTTP+SSE transport: requests come by POST, and answers leave on the stream.
type sseServer struct {
	serving   context.Context // ends when shutdown begins
	life      context.Context // ends when shutdown cancels the calls that are left
	server    *server.MCPServer
	baseURL   string
	heartbeat time.Duration
	streams   streamSlots
	peers     sync.Map // session id to *peer
}

type flushWriter struct{ http.ResponseWriter }

func (w flushWriter) Write(b []byte) (int, error) {
	n, err := w.ResponseWriter.Write(b)
	if err == nil {
		err = http.NewResponseController(w.ResponseWriter).Flush()
	}
	return n, err
}

func (s *sseServer) stream(w http.ResponseWriter, r *http.Request) {
	declareEventStream(w.Header())
	if r.Method == http.MethodHead || !s.streams.take(w) {
		return
	}
	defer s.streams.release()
	p, err := newPeer(r.Context(), s.life, s.server, flushWriter{w}, eventFraming)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.peers.Store(p.id, p)
	defer func() {
		s.peers.Delete(p.id)
		p.close()
		p.write(nil) // waits out a write in progress, as w must not be used after the handler returns
	}()
	p.write([]byte("event: endpoint\ndata: " + s.baseURL + "/message?sessionId=" + p.id + "\n\n"))
	keepAlive := time.Tick(s.heartbeat) // nil when the heartbeat is off
	for {
		select {
		case <-keepAlive:
			p.write([]byte(": keep-alive\n\n"))
		case <-s.serving.Done():
			p.calls.drain(p.ctx) // their answers need the stream
			return
		case <-p.ctx.Done():
			return
		}
	}
}

func (s *sseServer) message(w http.ResponseWriter, r *http.Request) {
	posted := caller.From(r.Context())
	p := s.peerOf(ownerOf(r.Context()), r.URL.Query().Get("sessionId"))
	if p == nil {
		http.Error(w, "unknown sessionId: open /sse again", http.StatusNotFound)
		return
	}
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	messages, refusal := parsePosted(p, r, body)
	if refusal != nil {
		writeRefusal(w, http.StatusBadRequest, refusal)
		return
	}
	opened := caller.From(p.ctx)
	posted.DatabaseURI, posted.AdminURL = cmp.Or(posted.DatabaseURI, opened.DatabaseURI), cmp.Or(posted.AdminURL, opened.AdminURL)
	for _, m := range messages {
		p.receive(caller.With(p.ctx, posted), m)
	}
	w.WriteHeader(http.StatusAccepted)
}

// peerOf returns nil for a session that is unknown or another's.
func (s *sseServer) peerOf(asker owner, sessionID string) *peer {
	found, _ := s.peers.Load(sessionID)
	if p, ok := found.(*peer); ok && ownerOf(p.ctx) == asker {
		return p
	}
	return nil
}

// parsePosted returns a POST's message, or the members of its batch.
func parsePosted(p *peer, r *http.Request, body []byte) ([]*message, *mcp.JSONRPCError) {
	if !isBatch(body) {
		m := parseMessage(body)
		return []*message{m}, m.refusal
	}
	members, refusal := parseBatch(body, r.Header.Get(mcp.HeaderProtocolVersion), p.ProtocolVersion())
	answerTogether(members, maxWriteAnswerHold, p.sendArray)
	return members, refusal
}
