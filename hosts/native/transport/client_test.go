package transport

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	wire "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

type acceptingUser struct{}

func (acceptingUser) Elicit(context.Context, mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionAccept}}, nil
}

func dial(t *testing.T, kind string) (wire.Interface, error) {
	switch kind {
	case "http":
		return wire.NewStreamableHTTP(startHTTP(t, HTTPOptions{}).url + "/mcp")
	case "sse":
		return wire.NewSSE(startHTTP(t, HTTPOptions{SSE: true}).url + "/sse")
	}
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	go func() { _ = outW.CloseWithError(ServeStdio(t.Context(), newFixture().MCPServer, inR, outW)) }()
	return wire.NewIO(outR, inW, io.NopCloser(strings.NewReader(""))), nil
}

func TestLibraryClient(t *testing.T) {
	for _, c := range []struct{ kind, version string }{
		{"stdio", mcp.ProtocolVersion20250618}, {"stdio", mcp.ProtocolVersion20260728},
		{"http", mcp.ProtocolVersion20251125}, {"http", mcp.ProtocolVersion20260728},
		{"sse", mcp.ProtocolVersion20241105}, {"sse", mcp.ProtocolVersion20260728},
	} {
		t.Run(c.kind+" "+c.version, func(t *testing.T) {
			connection, err := dial(t, c.kind)
			must(t, err)
			session := client.NewClient(connection, client.WithProtocolVersion(c.version), client.WithElicitationHandler(acceptingUser{}))
			must(t, session.Start(t.Context()))
			defer func() { _ = session.Close() }()
			_, err = session.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{
				ProtocolVersion: c.version, ClientInfo: mcp.Implementation{Name: "tester", Version: "1"},
			}})
			must(t, err)
			wants := map[string]string{"client": "tester " + c.version + " true", "progress": "done", "ask": "accept"}
			if c.version == mcp.ProtocolVersion20241105 {
				delete(wants, "ask") // this client's SSE transport cannot answer a request
			}
			for tool, want := range wants {
				result, err := session.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool}})
				must(t, err)
				contains(t, result.Content[0].(mcp.TextContent).Text, want)
			}
		})
	}
}
