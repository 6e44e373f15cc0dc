package transport

import (
	"net/http"
	"time"
)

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
