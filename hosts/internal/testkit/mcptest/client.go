package mcptest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	wire "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/remote"
)

// Client is mcp-go's client, with calls that fail the test.
type Client struct {
	*client.Client
	t testing.TB
}

// ClientOptions configure Connect. The zero value is a 2025-11-25 client that cannot elicit.
type ClientOptions struct {
	Revision string
	Headers  map[string]string
	Elicit   client.ElicitationHandler
}

// Connect joins the server at url, over SSE if that is its path.
func Connect(t testing.TB, url string, o ClientOptions) *Client {
	t.Helper()
	// A client's spare connections would hold up the server's shutdown.
	httpClient := &http.Client{Transport: &http.Transport{}}
	var connection wire.Interface
	var err error
	if strings.HasSuffix(url, "/sse") {
		connection, err = wire.NewSSE(url, wire.WithHeaders(o.Headers), wire.WithHTTPClient(httpClient))
	} else {
		connection, err = wire.NewStreamableHTTP(url, wire.WithHTTPHeaders(o.Headers), wire.WithHTTPBasicClient(httpClient))
	}
	Must(t, err)
	t.Cleanup(httpClient.CloseIdleConnections)
	return Join(t, connection, o)
}

// Join starts a client on any transport.
func Join(t testing.TB, connection wire.Interface, o ClientOptions) *Client {
	t.Helper()
	revision := cmp.Or(o.Revision, mcp.ProtocolVersion20251125)
	c := &Client{client.NewClient(connection, client.WithProtocolVersion(revision), client.WithElicitationHandler(o.Elicit)), t}
	Must(t, c.Start(context.Background()))
	t.Cleanup(func() { _ = c.Close() })
	_, err := c.Initialize(context.Background(), mcp.InitializeRequest{Params: mcp.InitializeParams{
		ProtocolVersion: revision, ClientInfo: mcp.Implementation{Name: "mcptest", Version: "1"},
	}})
	Must(t, err)
	return c
}

// Answer is a tool's result.
type Answer struct {
	*mcp.CallToolResult
	// Text is the first content: the envelope, or the error.
	Text string
	t    testing.TB
}

// Try calls a tool with arguments in JSON, and leaves a protocol error to the test.
func (c *Client) Try(ctx context.Context, tool, arguments string) (Answer, error) {
	result, err := c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, RawArguments: json.RawMessage(arguments)}})
	if err != nil {
		return Answer{}, err
	}
	return Answer{result, mcp.GetTextFromContent(result.Content[0]), c.t}, nil
}

// Call calls a tool with arguments in JSON.
func (c *Client) Call(tool, arguments string) Answer {
	c.t.Helper()
	answer, err := c.Try(context.Background(), tool, arguments)
	Must(c.t, err)
	return answer
}

// SQL is the arguments of a tool that takes a statement; more are further members, such as `"dry_run":true`.
func SQL(sql string, more ...string) string {
	quoted, _ := json.Marshal(sql)
	return "{" + strings.Join(append([]string{`"sql":` + string(quoted)}, more...), ",") + "}"
}

// Read calls read-query.
func (c *Client) Read(sql string, more ...string) Answer {
	c.t.Helper()
	return c.Call("read-query", SQL(sql, more...))
}

// Write calls write-query.
func (c *Client) Write(sql string, more ...string) Answer {
	c.t.Helper()
	return c.Call("write-query", SQL(sql, more...))
}

// Rows runs a read that must succeed, and returns its rows as JSON arrays.
func (c *Client) Rows(sql string, more ...string) string {
	c.t.Helper()
	return string(c.Read(sql, append(more, `"format":"arrays"`)...).Table().Rows)
}

// OK ends the test if the tool failed.
func (a Answer) OK() Answer {
	a.t.Helper()
	if a.IsError {
		a.t.Fatalf("the tool failed: %s", a.Text)
	}
	return a
}

// Fails fails the test unless the tool failed with every fragment in its text.
func (a Answer) Fails(fragments ...string) Answer {
	a.t.Helper()
	if !a.IsError {
		a.t.Errorf("the tool should have failed: %.1000s", a.Text)
	} else {
		Contains(a.t, a.Text, fragments...)
	}
	return a
}

// Data decodes the data of a successful answer.
func Data[T any](a Answer) T {
	a.t.Helper()
	var envelope struct{ Data T }
	Must(a.t, json.Unmarshal([]byte(a.OK().Text), &envelope))
	return envelope.Data
}

// Table is the data of read-query and write-query.
type Table struct {
	Columns      []string
	Rows         json.RawMessage
	CSV          string
	AffectedRows int64 `json:"affected_rows"`
	Metadata     struct {
		RowCount      int  `json:"row_count"`
		AutoLimited   bool `json:"auto_limited"`
		Truncated     bool
		Query, Notice string
	}
}

// Table decodes a successful read or write.
func (a Answer) Table() Table {
	a.t.Helper()
	return Data[Table](a)
}

// Modern sends one 2026-07-28 request from a client that can elicit, and returns the answer as text.
// members are those of its params; headers are "Name: value".
func Modern(t testing.TB, url string, method mcp.MCPMethod, members string, headers ...string) (answer string) {
	t.Helper()
	return ModernWith(t, `{"elicitation":{}}`, url, method, members, headers...)
}

// ModernWith is Modern for a client with other capabilities, which are JSON.
func ModernWith(t testing.TB, capabilities, url string, method mcp.MCPMethod, members string, headers ...string) (answer string) {
	t.Helper()
	link, err := remote.NewLink(url, headers)
	Must(t, err)
	defer link.Close()
	Must(t, link.Send(t.Context(), fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s,"_meta":{%q:"2026-07-28",%q:%s}}}`,
		method, members, mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientCapabilities, capabilities), func(message []byte) { answer = string(message) }))
	return answer
}
