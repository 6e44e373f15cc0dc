package transport

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
)

// encoder appends one message as a single line of JSON, and keeps the first error.
type encoder struct {
	buf []byte
	err error
}

func encodeRefusal(refusal *mcp.JSONRPCError) []byte {
	encoded, _ := result.Marshal(refusal) // an id, a number and a string cannot fail
	return encoded
}

func unencodable(id mcp.RequestId, err error) *mcp.JSONRPCError {
	return refuse(id, mcp.INTERNAL_ERROR, "cannot encode the result: "+err.Error())
}

// message writes a finished tool result directly: mcp-go would scan its structured content twice and escape HTML
// in it, which is most of the time that a large answer takes.
func (e *encoder) message(m mcp.JSONRPCMessage) {
	response, _ := m.(mcp.JSONRPCResponse)
	r, _ := response.Result.(*mcp.CallToolResult)
	if r == nil || asksForInput(r) {
		e.value("", m)
		return
	}
	e.value(`{"jsonrpc":"2.0","id":`, response.ID.Value())
	e.raw(`,"result":{"content":[`)
	for i, content := range r.Content {
		if i > 0 {
			e.raw(",")
		}
		e.content(content)
	}
	e.raw("]")
	if len(r.RawStructuredContent) > 0 {
		e.raw(`,"structuredContent":`)
		e.buf = append(e.buf, r.RawStructuredContent...)
	} else if r.StructuredContent != nil {
		e.value(`,"structuredContent":`, r.StructuredContent)
	}
	if r.IsError {
		e.raw(`,"isError":true`)
	}
	if r.ResultType != "" {
		e.text(`,"resultType":`, string(r.ResultType))
	}
	if r.Meta != nil {
		e.value(`,"_meta":`, r.Meta)
	}
	e.raw("}}")
}

func asksForInput(r *mcp.CallToolResult) bool {
	return r.NeedsInput() || len(r.InputRequests) > 0 || r.RequestState != ""
}

func (e *encoder) content(content mcp.Content) {
	if c, ok := content.(mcp.TextContent); ok && c.Annotations == nil && c.Meta == nil {
		e.text(`{"type":"text","text":`, c.Text)
		e.raw("}")
	} else if c, ok := content.(mcp.ImageContent); ok && c.Annotations == nil && c.Meta == nil {
		e.text(`{"type":"image","data":`, c.Data)
		e.text(`,"mimeType":`, c.MIMEType)
		e.raw("}")
	} else {
		e.value("", content)
	}
}

func (e *encoder) raw(s string) { e.buf = append(e.buf, s...) }

func (e *encoder) text(prefix, s string) { e.buf = result.AppendString(append(e.buf, prefix...), s) }

func (e *encoder) value(prefix string, v any) {
	out := bytes.NewBuffer(append(e.buf, prefix...))
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); e.err == nil {
		e.err = err
	}
	e.buf = bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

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
