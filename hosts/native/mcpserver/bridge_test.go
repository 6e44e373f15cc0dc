package mcpserver_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	wire "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/remote"
	"kwdb-mcp-server/hosts/native/transport"
)

func bridged(t *testing.T, serverURL string, o mcptest.ClientOptions, headers ...string) *mcptest.Client {
	link, err := remote.NewLink(serverURL, headers)
	must(t, err)
	requests, toBridge := io.Pipe()
	fromBridge, answers := io.Pipe()
	stopped := make(chan error)
	go func() { stopped <- transport.Bridge(context.Background(), link, requests, answers) }()
	t.Cleanup(func() {
		must(t, <-stopped)
		_ = answers.Close()
	})
	return mcptest.Join(t, wire.NewIO(fromBridge, toBridge, io.NopCloser(strings.NewReader(""))), o)
}

// frontOf serves one address for whichever server pick names.
func frontOf(t *testing.T, pick func() string) string {
	front := httptest.NewServer(&httputil.ReverseProxy{Transport: &http.Transport{DisableKeepAlives: true}, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: mcptest.Address(t, pick())})
	}})
	t.Cleanup(front.Close)
	return front.URL + "/mcp"
}

func TestBridgePassesEverything(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			uri, person := mcptest.Postgres(t, threeMeters), &mcptest.Person{}
			c := bridged(t, mcptest.Serve(t, ""), mcptest.ClientOptions{Revision: revision, Elicit: person}, caller.DatabaseHeader+":  "+uri)
			equal(t, c.Rows("SELECT $1::numeric, '电'", `"params":[12345678901234567890.5]`), `[["12345678901234567890.5","电"]]`)
			contains(t, readResource(t, c, "kwdb://table/meters"), "column_name")
			prompt, err := c.GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: "installation"}})
			must(t, err)
			mcptest.Above(t, len(prompt.Messages), 0)
			completed, err := c.Complete(t.Context(), mcp.CompleteRequest{Params: mcp.CompleteParams{
				Ref: mcp.ResourceReference{Type: "ref/resource", URI: "kwdb://table/{table_name}"}, Argument: mcp.CompleteArgument{Name: "table_name", Value: "met"}}})
			must(t, err)
			equal(t, strings.Join(completed.Completion.Values, " "), "meters")

			c.Write("DROP TABLE meters").Fails("declined")
			contains(t, person.Asked(), "Lost: meters, with 3 rows.")

			var progressed atomic.Bool
			c.OnNotification(func(n mcp.JSONRPCNotification) { progressed.Store(n.Params.AdditionalFields["progressToken"] == "p") })
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				_, _ = c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "read-query",
					RawArguments: []byte(mcptest.SQL("SELECT pg_sleep(25)")), Meta: &mcp.Meta{ProgressToken: "p"}}})
			}()
			mcptest.Eventually(t, "progress arrives", progressed.Load)
			cancel()
			mcptest.Eventually(t, "the call is cancelled", func() bool { return strings.HasPrefix(outcomes(historyOf(c, `{}`)), "read-query cancelled") })
		})
	}
}

func TestBridgeSurvivesARestartOfTheRemote(t *testing.T) {
	uri, person := mcptest.Postgres(t, threeMeters), &mcptest.Person{}
	var current atomic.Value
	current.Store(mcptest.Serve(t, uri))
	front := frontOf(t, func() string { return current.Load().(string) })
	network := mcptest.NewProxy(t, mcptest.Address(t, front))
	c := bridged(t, mcptest.Through(t, front, network), mcptest.ClientOptions{Elicit: person})
	equal(t, c.Rows("SELECT 1"), "[[1]]")

	network.Down()
	_, err := c.Try(t.Context(), "read-query", mcptest.SQL("SELECT 1"))
	contains(t, err.Error(), "--remote")
	current.Store(mcptest.Serve(t, uri))
	network.Up()
	c.Write("DROP TABLE meters").Fails("declined") // so the new server knows that this client can ask
}

func TestBridgeAnswersEverythingBeforeItEnds(t *testing.T) {
	uri := mcptest.Postgres(t, threeMeters)
	link, err := remote.NewLink(mcptest.Address(t, mcptest.Serve(t, uri)), nil)
	must(t, err)
	var out strings.Builder
	must(t, transport.Bridge(t.Context(), link, strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"pipe","version":"1"}}}
		not JSON
		{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"write-query","arguments":{"sql":"DROP TABLE meters"}}}
		{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"read-query","arguments":{"sql":"SELECT 1"},"_meta":{"X-Database-URI":"postgresql:///nobody"}}}`), &out))
	contains(t, out.String(), "serverInfo", "not valid JSON", "no answer came", "X-Database-URI: it must")
	equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM meters"), "3")
}
