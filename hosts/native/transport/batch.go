package transport

import (
	"bytes"
	"encoding/json"
	"fmt"

	"kwdb-mcp-server/core/result"

	"github.com/mark3labs/mcp-go/mcp"
)

// maxBatchMessages bounds the calls that one message can start, and the answers that are held for it.
const maxBatchMessages = 100

func isBatch(raw []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(raw), []byte("[")) }

// parseBatch returns a batch's members, invalid ones included, or the reason why none of them may run.
// revisions are what the client has declared outside the batch; an empty one declares nothing.
func parseBatch(raw []byte, revisions ...string) ([]*message, *mcp.JSONRPCError) {
	members, refusal := splitBatch(raw)
	if refusal != nil {
		return nil, refusal
	}
	for _, m := range members {
		revisions = append(revisions, m.Params.Meta.Revision)
	}
	for _, revision := range revisions {
		if !allowsBatches(revision) {
			return nil, refuseBatch("protocol revision %.40q has no JSON-RPC batches, which ended with %s: send each message alone",
				revision, mcp.ProtocolVersion20250326)
		}
	}
	refuseMisplacedMembers(members)
	return members, nil
}

func allowsBatches(revision string) bool {
	return revision == "" || revision == mcp.ProtocolVersion20250326 || revision == mcp.ProtocolVersion20241105
}

// splitBatch reads one member at a time, so that a batch of a million costs no more than a full one.
func splitBatch(raw []byte) (members []*message, _ *mcp.JSONRPCError) {
	if refusal := checkUTF8(raw); refusal != nil {
		return nil, refusal
	}
	var whole json.RawMessage
	if err := json.Unmarshal(raw, &whole); err != nil {
		return nil, refuse(mcp.RequestId{}, mcp.PARSE_ERROR, "the batch is not valid JSON: "+err.Error())
	}
	for member := range result.Elements(whole) {
		if len(members) == maxBatchMessages {
			return nil, refuseBatch("the batch is over the limit of %d messages: send it in smaller parts", maxBatchMessages)
		}
		members = append(members, parseMessage(member))
	}
	if len(members) == 0 {
		return nil, refuseBatch("the batch is empty")
	}
	return members, nil
}

// refuseMisplacedMembers refuses requests that would be valid alone, but are not in a batch.
func refuseMisplacedMembers(members []*message) {
	usedIDs := map[string]bool{}
	for _, m := range members {
		if !m.isRequest() {
			continue
		}
		if usedIDs[m.ID.String()] {
			// With the id, the refusal could be taken for the first request's answer.
			m.refusal = refuseBatch("the id %v is used twice in this batch", m.ID.Value())
		} else if m.Method == mcp.MethodInitialize {
			m.refusal = refuse(m.ID, mcp.INVALID_REQUEST, "initialize must not be part of a batch: send it alone")
		}
		usedIDs[m.ID.String()] = true
	}
}

func refuseBatch(format string, values ...any) *mcp.JSONRPCError {
	return refuse(mcp.RequestId{}, mcp.INVALID_REQUEST, fmt.Sprintf(format, values...))
}
