package transport

import (
	"net/http"
	"slices"
)

const (
	jsonType        = "application/json"
	eventStreamType = "text/event-stream"
)

// framing is the text around each message on a stream.
type framing struct{ prefix, suffix string }

var (
	lineFraming  = framing{suffix: "\n"}
	eventFraming = framing{prefix: "event: message\ndata: ", suffix: "\n\n"}
)

func (f framing) around(encoded []byte) []byte {
	return slices.Concat([]byte(f.prefix), encoded, []byte(f.suffix))
}

func isEventStream(header http.Header) bool { return header.Get("Content-Type") == eventStreamType }

func declareEventStream(header http.Header) {
	header.Set("Content-Type", eventStreamType)
	header.Set("Cache-Control", "no-cache")
	// nginx would hold back a request for confirmation until the call that waits for it had ended.
	header.Set("X-Accel-Buffering", "no")
}
