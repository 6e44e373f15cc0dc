package remote

import (
	"errors"
	"fmt"
	"net/http"
)

// ErrUnreachable is in the error of a message that was not sent, because the server took no connection.
var ErrUnreachable = errors.New("the server cannot be reached")

// ErrSessionEnded is the error of a message that did not run, because its session is no more.
var ErrSessionEnded = errors.New("the server has restarted, and nothing was sent")

// NoAnswerError is a connection that ended before any answer, so the message may have arrived.
type NoAnswerError struct{ Cause error }

func (e *NoAnswerError) Error() string {
	return "no answer from the server, so the outcome is unknown: " + e.Cause.Error()
}

func (e *NoAnswerError) Unwrap() error { return e.Cause }

// StatusError is an HTTP answer that holds no MCP message, from the server or from a proxy before it.
type StatusError struct {
	Code int

	status, body, retryAfter string
}

func statusError(reply *http.Response, body []byte) error {
	return &StatusError{Code: reply.StatusCode, status: reply.Status, body: string(body), retryAfter: reply.Header.Get("Retry-After")}
}

func (e *StatusError) Error() string {
	switch {
	case e.Code == http.StatusUnauthorized:
		return fmt.Sprintf("the server answered %s: give --header 'Authorization: Bearer TOKEN' with a token that it accepts", e.status)
	case e.retryAfter != "":
		return fmt.Sprintf("the server answered %s (Retry-After: %.40s): %.300s", e.status, e.retryAfter, e.body)
	}
	return fmt.Sprintf("the server answered %s: %.300s", e.status, e.body)
}
