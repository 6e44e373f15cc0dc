package transport

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func TestEncoderAgreesWithLibrary(t *testing.T) {
	full := mcp.NewToolResultImage("a\n\"<é>\x00", "AAAA", "image/png")
	full.RawStructuredContent = json.RawMessage(`{"z":9007199254740993,"a":"<b>"}`)
	full.ResultType = mcp.ResultTypeComplete
	full.Meta = &mcp.Meta{AdditionalFields: map[string]any{"k": "v"}}
	annotated := mcp.NewTextContent("x")
	annotated.Annotations = &mcp.Annotations{Audience: []mcp.Role{mcp.RoleUser}}
	var e encoder
	for _, result := range []any{
		&mcp.CallToolResult{},
		&mcp.CallToolResult{Content: []mcp.Content{annotated}},
		mcp.NewToolResultError("no"),
		mcp.NewToolResultStructured([]int{1}, "[1]"),
		server.NewInputRequestBuilder("state").Elicit("q", mcp.ElicitationParams{Message: "?"}).ToolResult(),
		mcp.EmptyResult{},
		full,
	} {
		response := mcp.JSONRPCResponse{JSONRPC: "2.0", ID: mcp.NewRequestId(`i"d`), Result: result}
		e = encoder{}
		e.message(response)
		must(t, e.err)
		reference, err := json.Marshal(response)
		must(t, err)
		var got, want any
		must(t, json.Unmarshal(e.buf, &got))
		must(t, json.Unmarshal(reference, &want))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %s", e.buf, reference)
		}
	}
	contains(t, string(e.buf), string(full.RawStructuredContent), "<é>")
}
