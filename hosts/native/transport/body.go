package transport

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// readBody returns a POST's message, or answers with the reason why it is refused.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxMessageBytes+1))
	status, refusal := http.StatusBadRequest, (*mcp.JSONRPCError)(nil)
	switch {
	case err != nil:
		refusal = refuse(findID(body, nil), mcp.PARSE_ERROR, "cannot read the message: "+err.Error())
	case len(body) > MaxMessageBytes:
		status, refusal = http.StatusRequestEntityTooLarge, tooLarge(body, nil)
	default:
		body = bytes.TrimPrefix(body, byteOrderMark)
		refusal = checkUTF8(body)
	}
	if refusal != nil {
		writeRefusal(w, status, refusal)
	}
	return body, refusal == nil
}

func writeRefusal(w http.ResponseWriter, status int, refusal *mcp.JSONRPCError) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(refusal)
}

// maxDrainBytes leaves room for a message well over the limit, whose sender must still get its 413.
const maxDrainBytes = 4 * MaxMessageBytes

// drainUnreadBodies discards what next leaves of a request's body, as an early refusal does. A socket that is
// closed with bytes unread sends a reset, which can reach the client in place of the answer.
func drainUnreadBodies(next http.Handler, timeout time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength == 0 {
			next.ServeHTTP(w, r)
			return
		}
		body, watched := &watchedBody{ReadCloser: r.Body}, *r // net/http must still find its own body in r
		watched.Body = body
		next.ServeHTTP(w, &watched)
		neverSent := !body.begun && strings.EqualFold(r.Header.Get("Expect"), "100-continue")
		if body.ended || neverSent {
			return
		}
		if http.NewResponseController(w).SetReadDeadline(time.Now().Add(timeout)) == nil {
			_, _ = io.CopyN(io.Discard, r.Body, maxDrainBytes) // past either bound, the client takes its chance
		}
	})
}

// watchedBody notes how far a request's body has been read.
type watchedBody struct {
	io.ReadCloser
	begun, ended bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.begun, b.ended = true, err != nil
	return n, err
}
