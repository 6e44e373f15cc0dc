//go:build e2e

package e2e

import (
	"net/http"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(r)
}

func dial(t *testing.T, server target, revision string, options *mcp.ClientOptions) (*mcp.ClientSession, error) {
	var transport mcp.Transport
	web := &http.Client{Transport: bearer(server.token)}
	switch server.route {
	case overHTTP:
		transport = &mcp.StreamableClientTransport{Endpoint: server.url, HTTPClient: web}
	case overSSE:
		transport = &mcp.SSEClientTransport{Endpoint: server.url, HTTPClient: web}
	default:
		command := exec.Command(server.command[0], server.command[1:]...)
		command.Env, command.Stderr = environment(t), t.Output()
		transport = &mcp.CommandTransport{Command: command}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, options)
	return client.Connect(bounded(t), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
}

// connect checks the revision, since the SDK falls back to an older one in silence.
func connect(t *testing.T, server target, revision string, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	session, err := dial(t, server, revision, options)
	mcptest.Must(t, err)
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Errorf("close: %v", err)
		}
	})
	mcptest.Equal(t, session.InitializeResult().ProtocolVersion, revision)
	return session
}

func sqlCall(tool, sql string) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"sql": sql}}
}

// succeeds and fails return the text of a call that must end that way.
func succeeds(t *testing.T, session *mcp.ClientSession, call *mcp.CallToolParams) string {
	t.Helper()
	return outcome(t, session, call, false)
}

func fails(t *testing.T, session *mcp.ClientSession, call *mcp.CallToolParams) string {
	t.Helper()
	return outcome(t, session, call, true)
}

func outcome(t *testing.T, session *mcp.ClientSession, call *mcp.CallToolParams, isError bool) string {
	t.Helper()
	answer, err := session.CallTool(bounded(t), call)
	mcptest.Must(t, err)
	if len(answer.Content) == 0 {
		t.Fatalf("no content in %+v", answer)
	}
	text := answer.Content[0].(*mcp.TextContent).Text
	if answer.IsError != isError {
		t.Fatalf("isError is %v: %s", answer.IsError, text)
	}
	return text
}

func toolNames(t *testing.T, session *mcp.ClientSession) (names string) {
	t.Helper()
	for tool, err := range session.Tools(bounded(t), nil) {
		mcptest.Must(t, err)
		names += tool.Name + " "
	}
	return names
}
