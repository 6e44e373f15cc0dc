package transport

import (
	"bytes"
	"context"
	"io"
	"mime"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
)

// serveBatch gives mcp-go, which knows no batches, each member as a POST of its own with the batch's headers.
func (h *streamable) serveBatch(w http.ResponseWriter, r *http.Request, body []byte) {
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != jsonType {
		http.Error(w, "the Content-Type must be "+jsonType, http.StatusBadRequest)
		return
	}
	members, refusal := parseBatch(body, r.Header.Get(mcp.HeaderProtocolVersion), h.sessions.revision(r.Header.Get(mcp.HeaderSessionID)))
	if refusal != nil {
		writeRefusal(w, http.StatusBadRequest, refusal)
		return
	}
	release, ok := h.posts.reserve(w, int64(len(members)-1)*postOverhead) // a batch weighs as much as its members would alone
	if !ok {
		return
	}
	defer release()
	response := &batchResponse{out: &answerWriter{ResponseWriter: w, connection: r.Context()}, life: h.life}
	answerTogether(members, h.maxWriteAnswerHold, response.send)
	h.runMembers(r, members, response)
	response.finish()
}

func (h *streamable) runMembers(r *http.Request, members []*message, response *batchResponse) {
	posts := make([]*http.Request, len(members))
	exchanges := map[string]*caller.Exchange{} // by request id
	for i, m := range members {
		ctx, exchange := caller.BeginExchange(r.Context(), h.life)
		posts[i] = r.WithContext(ctx)
		posts[i].Body, posts[i].ContentLength = io.NopCloser(bytes.NewReader(m.raw)), int64(len(m.raw))
		if m.isRequest() {
			exchanges[m.ID.String()] = exchange
		}
	}
	cancel := func(id mcp.RequestId) {
		if exchange := exchanges[id.String()]; exchange != nil {
			exchange.Cancel(context.Canceled)
		}
	}
	defer h.registerCallKey(r, cancel)()
	var running sync.WaitGroup
	for i, m := range members {
		if m.isCancellation() {
			cancel(m.Params.RequestID) // mcp-go may not have heard of the request yet
			h.cancelByCallKey(r, m.raw)
		}
		running.Go(func() {
			m.batch.settle(m, h.answerMember(posts[i], m, response), caller.ExchangeFrom(posts[i].Context()))
		})
	}
	running.Wait()
}

// answerMember returns m's encoded answer, or nil if it gets none.
func (h *streamable) answerMember(post *http.Request, m *message, response *batchResponse) (answer []byte) {
	if m.refusal != nil {
		return encodeRefusal(m.refusal)
	}
	defer func() { // net/http recovers only its own goroutine
		if recover() != nil && m.isRequest() {
			answer = encodeRefusal(internalError(m))
		}
	}()
	w := &memberWriter{header: http.Header{}, response: response}
	h.library.ServeHTTP(w, post)
	switch {
	case w.rejection == nil:
		return w.answer
	case m.isRequest():
		return encodeRefusal(refuse(m.ID, mcp.INVALID_REQUEST, w.rejection.text))
	}
	response.rejection.Store(w.rejection)
	return nil
}

// rejection is an HTTP error in plain text.
type rejection struct {
	status int
	text   string
}

// memberWriter keeps the answer that mcp-go writes for a member, and passes on at once what comes before it.
type memberWriter struct {
	response  *batchResponse
	header    http.Header
	status    int
	answer    []byte
	rejection *rejection
}

func (w *memberWriter) Header() http.Header    { return w.header }
func (w *memberWriter) WriteHeader(status int) { w.status = status }

// Flush tells mcp-go that it may stream.
func (w *memberWriter) Flush() {}

// Write relies on mcp-go to write each message whole.
func (w *memberWriter) Write(b []byte) (int, error) {
	data := bytes.TrimSpace(bytes.TrimPrefix(shortenedJSON(b), []byte(eventFraming.prefix)))
	switch {
	case strings.HasPrefix(w.header.Get("Content-Type"), "text/plain"):
		w.rejection = &rejection{w.status, string(data)}
	case isEventStream(w.header) && parseMessage(data).Method != "":
		w.response.send(data, false)
	default:
		w.answer = bytes.Clone(data)
	}
	return len(b), nil
}

// batchResponse is the HTTP response to a batch: JSON if one array is all that there is, else an event stream.
type batchResponse struct {
	life      context.Context
	rejection atomic.Pointer[rejection] // of a notification or a reply, which JSON-RPC gives no answer

	mu    sync.Mutex
	out   *answerWriter
	begun bool
}

// isCutOff reports that the client has left, or that shutdown has cancelled the members.
func (r *batchResponse) isCutOff() bool { return r.out.connection.Err() != nil || r.life.Err() != nil }

func (r *batchResponse) send(data []byte, last bool) (delivered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isCutOff() {
		return false
	}
	if last && !r.begun {
		r.out.Header().Set("Content-Type", jsonType)
	} else {
		declareEventStream(r.out.Header())
		data = eventFraming.around(data)
	}
	r.begun = true
	_, _ = r.out.Write(data)
	return r.out.delivered()
}

// finish answers a batch for which nothing has been sent.
func (r *batchResponse) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.begun || r.isCutOff() {
		return
	}
	if rejected := r.rejection.Load(); rejected != nil {
		http.Error(r.out, rejected.text, rejected.status)
	} else {
		r.out.WriteHeader(http.StatusAccepted)
	}
}
