package transport

import (
	"context"
	"net/http"
	"time"
)

// answerWriter carries what mcp-go writes for one request. It shortens errors, and notes whether the
// client was still there.
type answerWriter struct {
	http.ResponseWriter
	connection context.Context
	lost       bool
}

func (w *answerWriter) WriteHeader(status int) {
	if isEventStream(w.Header()) {
		declareEventStream(w.Header()) // mcp-go sets only some of its headers
	}
	w.ResponseWriter.WriteHeader(status)
}

// Write looks at the connection first, because a client that has its answer may hang up at once.
// It hides a lost connection, of which mcp-go would log every progress notification.
func (w *answerWriter) Write(b []byte) (int, error) {
	w.lost = w.lost || w.connection.Err() != nil
	if !w.lost {
		_, err := w.ResponseWriter.Write(shortenedJSON(b))
		w.lost = err != nil
	}
	return len(b), nil
}

func (w *answerWriter) Flush() {
	w.lost = w.lost || http.NewResponseController(w.ResponseWriter).Flush() != nil
}

// delivered reports whether all that was written has been handed to an open connection.
func (w *answerWriter) delivered() bool {
	w.Flush()
	return !w.lost
}

// deadlineWriter drops a client that stops reading. The deadline runs only during a write, so a quiet stream lives.
type deadlineWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
}

func (w *deadlineWriter) arm() { _ = w.control.SetWriteDeadline(time.Now().Add(w.timeout)) }

func (w *deadlineWriter) disarm() { _ = w.control.SetWriteDeadline(time.Time{}) }

func (w *deadlineWriter) Write(b []byte) (int, error) {
	w.arm()
	defer w.disarm()
	return w.ResponseWriter.Write(b)
}

func (w *deadlineWriter) FlushError() error {
	w.arm()
	defer w.disarm()
	return w.control.Flush()
}

// Flush can drop the error, because a failed write also ends the request's context.
func (w *deadlineWriter) Flush() { _ = w.FlushError() }
