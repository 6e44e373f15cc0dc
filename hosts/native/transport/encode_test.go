package transport

import (
	"encoding/json"
	"reflect"
	"slices"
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

// The encoder writes these types field by field, so it would drop a new field in silence. When this fails,
// teach encode.go the field, set it in TestEncoderAgreesWithLibrary, and list it here.
func TestEncoderKnowsEveryField(t *testing.T) {
	for kind, known := range map[reflect.Type][]string{
		reflect.TypeFor[mcp.JSONRPCResponse](): {"JSONRPC", "ID", "Result"},
		reflect.TypeFor[mcp.CallToolResult](): {
			"Result.Meta", "Result.ResultType", "MultiRoundTripResult.InputRequests", "MultiRoundTripResult.RequestState",
			"Content", "StructuredContent", "RawStructuredContent", "IsError",
		},
		reflect.TypeFor[mcp.TextContent]():  {"Annotated.Annotations", "Meta", "Type", "Text"},
		reflect.TypeFor[mcp.ImageContent](): {"Annotated.Annotations", "Meta", "Type", "Data", "MIMEType"},
	} {
		for _, field := range fieldsOf(kind) {
			if !slices.Contains(known, field) {
				t.Errorf("%s has the field %s, which the encoder would drop", kind, field)
			}
		}
	}
}

// fieldsOf includes unexported fields, which a MarshalJSON method may write, and those of embedded structs.
func fieldsOf(kind reflect.Type) (names []string) {
	for field := range kind.Fields() {
		if !field.Anonymous || field.Type.Kind() != reflect.Struct {
			names = append(names, field.Name)
			continue
		}
		for _, inner := range fieldsOf(field.Type) {
			names = append(names, field.Name+"."+inner)
		}
	}
	return names
}
