package transport

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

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
