// Package transport serves an MCP server over stdio, Streamable HTTP and SSE, for every protocol revision.
package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/caller"
)

// MaxMessageBytes is the size of the largest message that any transport accepts.
const MaxMessageBytes = 4 << 20

// tailBytes is how much of a broken message's end is searched for its id.
const tailBytes = 512

var (
	byteOrderMark = []byte("\xef\xbb\xbf")
	trailingID    = regexp.MustCompile(`[,{]\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*}\s*$`)
)

// message is as much of a JSON-RPC message as routing needs, all read in one pass.
type message struct {
	raw      []byte
	tenant   caller.Caller
	refusal  *mcp.JSONRPCError // why the message is not served; then no other field can be relied on
	batch    *batchAnswer      // nil for a message that came alone
	position int               // in the batch

	ID     mcp.RequestId            `json:"id"`
	Method mcp.MCPMethod            `json:"method"`
	Result json.RawMessage          `json:"result"`
	Error  *mcp.JSONRPCErrorDetails `json:"error"`
	Params struct {
		RequestID mcp.RequestId `json:"requestId"`
		Meta      struct {
			Revision    string          `json:"io.modelcontextprotocol/protocolVersion"`
			DatabaseURI json.RawMessage `json:"X-Database-URI"`
			AdminURL    json.RawMessage `json:"X-Admin-Base-URL"`
		} `json:"_meta"`
	} `json:"params"`
}

func (m *message) isReply() bool        { return m.refusal == nil && m.Method == "" }
func (m *message) isRequest() bool      { return m.refusal == nil && m.Method != "" && !m.ID.IsNil() }
func (m *message) isNotification() bool { return m.refusal == nil && m.Method != "" && m.ID.IsNil() }

func (m *message) isCancellation() bool {
	return m.isNotification() && string(m.Method) == string(mcp.MethodNotificationCancelled)
}

func parseMessage(raw []byte) *message {
	m := &message{raw: raw}
	m.refusal = m.decode()
	return m
}

func (m *message) decode() *mcp.JSONRPCError {
	if refusal := checkUTF8(m.raw); refusal != nil {
		return refusal
	}
	err := json.Unmarshal(m.raw, m)
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return refuse(findID(m.raw, m.raw), mcp.PARSE_ERROR, "the message is not valid JSON: "+err.Error())
	}
	// A mistyped field is let through: the server reports params of the wrong shape itself.
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	notAnObject := mistyped != nil && mistyped.Field == ""
	badID := err != nil && mistyped == nil // only an id has a decoder that can fail otherwise
	switch {
	case notAnObject:
		return refuse(m.ID, mcp.INVALID_REQUEST, "a message must be a JSON object")
	case badID:
		return refuse(m.ID, mcp.INVALID_REQUEST, "an id must be a string or a number")
	case m.Method == "" && m.Result == nil && m.Error == nil:
		return refuse(m.ID, mcp.INVALID_REQUEST, "the message has no method")
	}
	return checkID(m.ID)
}

// readTenant reads the keys of _meta that stand in for headers. A mistyped one must not select the default database.
func (m *message) readTenant() {
	if m.refusal != nil {
		return
	}
	meta := m.Params.Meta
	if meta.DatabaseURI != nil && json.Unmarshal(meta.DatabaseURI, &m.tenant.DatabaseURI) != nil {
		m.refusal = refuse(m.ID, mcp.INVALID_PARAMS, caller.DatabaseHeader+" in _meta must be a string")
	} else if meta.AdminURL != nil && json.Unmarshal(meta.AdminURL, &m.tenant.AdminURL) != nil {
		m.refusal = refuse(m.ID, mcp.INVALID_PARAMS, caller.AdminHeader+" in _meta must be a string")
	}
}

// checkUTF8 refuses bytes that encoding/json would silently turn into U+FFFD.
func checkUTF8(raw []byte) *mcp.JSONRPCError {
	if utf8.Valid(raw) {
		return nil
	}
	return refuse(findID(raw, raw), mcp.PARSE_ERROR, "the message is not valid UTF-8")
}

func tooLarge(head, tail []byte) *mcp.JSONRPCError {
	text := fmt.Sprintf("the message is over the limit of %d MiB: send it in smaller parts", MaxMessageBytes>>20)
	return refuse(findID(head, tail), mcp.INVALID_REQUEST, text)
}

func internalError(m *message) *mcp.JSONRPCError {
	return refuse(m.ID, mcp.INTERNAL_ERROR, "internal error in "+string(m.Method))
}

func refuse(id mcp.RequestId, code int, text string) *mcp.JSONRPCError {
	if isLongID(id) {
		id = mcp.RequestId{}
	}
	return new(shortened(mcp.NewJSONRPCError(id, code, text, nil)))
}

// findID looks for the id of a message that cannot be parsed whole: among the members that come before the
// damage, then at the very end, where several SDKs put it.
func findID(head, tail []byte) (id mcp.RequestId) {
	value := leadingID(head)
	if value == nil {
		if match := trailingID.FindSubmatch(lastBytes(tail)); match != nil {
			value = match[1]
		}
	}
	if json.Unmarshal(value, &id) != nil {
		return mcp.RequestId{}
	}
	return id
}

func leadingID(head []byte) json.RawMessage {
	if head = bytes.TrimLeft(head, result.JSONSpace); !bytes.HasPrefix(head, []byte("{")) {
		return nil
	}
	for key, value := range result.Members(head) {
		if !json.Valid(value) {
			break
		} else if string(key) == "id" {
			return value
		}
	}
	return nil
}

func lastBytes(b []byte) []byte { return b[max(0, len(b)-tailBytes):] }
