package transport

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
)

// An answer repeats parts of its request. What can be cut is; an id or a header cannot be, so a long one is refused.
const (
	maxIDBytes           = 256
	maxEchoedHeaderBytes = 1024
	maxURLBytes          = 4096
	maxErrorBytes        = 2048
	// Of a longer error, both ends are kept: mcp-go names the fault before or after what it quotes.
	errorHeadBytes, errorTailBytes = 400, 120
)

var (
	echoedHeaders = []string{mcp.HeaderProtocolVersion, "Origin", "Access-Control-Request-Headers"}
	// errorStart matches an error as mcp-go writes it, alone or as an event. Its group is the event's framing.
	errorStart = regexp.MustCompile(`^(event: message\ndata: )?\{"jsonrpc":"2\.0","id":(?:[^",]*|"(?:[^"\\]|\\.)*"),"error":`)
)

func isLongID(id mcp.RequestId) bool {
	text, _ := id.Value().(string)
	return len(text) > maxIDBytes
}

func checkID(id mcp.RequestId) *mcp.JSONRPCError {
	if !isLongID(id) {
		return nil
	}
	return refuse(id, mcp.INVALID_REQUEST, fmt.Sprintf("an id must be at most %d bytes", maxIDBytes))
}

// checkIDOf parses a message only if it is large enough for its id to matter.
func checkIDOf(raw []byte) *mcp.JSONRPCError {
	var m struct{ ID json.RawMessage }
	if len(raw) <= maxIDBytes || json.Unmarshal(raw, &m) != nil || len(m.ID) <= maxIDBytes {
		return nil
	}
	text := string(m.ID)
	_ = json.Unmarshal(m.ID, &text) // an id that is no string is measured as it is written
	return checkID(mcp.NewRequestId(text))
}

// admitHeaders reports whether the parts of r that an answer may repeat are short. If not, it answers.
func admitHeaders(w http.ResponseWriter, r *http.Request) bool {
	if len(r.Host)+len(r.RequestURI) > maxURLBytes {
		http.Error(w, "the URL is too long", http.StatusRequestURITooLong)
		return false
	}
	for _, name := range echoedHeaders {
		if len(r.Header.Get(name)) > maxEchoedHeaderBytes {
			http.Error(w, fmt.Sprintf("the header %s is over %d bytes", name, maxEchoedHeaderBytes), http.StatusRequestHeaderFieldsTooLarge)
			return false
		}
	}
	return true
}

// shortened cuts an error that quotes a long name, URI or header.
func shortened(e mcp.JSONRPCError) mcp.JSONRPCError {
	if text := e.Error.Message; len(text) > maxErrorBytes {
		e.Error.Message = result.Cut(text, errorHeadBytes) + strings.ToValidUTF8(text[len(text)-errorTailBytes:], "")
	}
	if data, _ := result.Marshal(e.Error.Data); len(data) > maxErrorBytes {
		e.Error.Data = nil
	}
	return e
}

// shortenedJSON is shortened for a message that is already encoded. It leaves all but long errors as they are.
func shortenedJSON(written []byte) []byte {
	if len(written) <= maxErrorBytes {
		return written
	}
	match := errorStart.FindSubmatch(written[:maxErrorBytes])
	var e mcp.JSONRPCError
	if match == nil || json.Unmarshal(written[len(match[1]):], &e) != nil {
		return written
	}
	short, _ := result.Marshal(shortened(e)) // it has just been JSON
	return slices.Concat(match[1], short, []byte("\n\n"))
}
