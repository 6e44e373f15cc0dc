package transport

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/caller"
)

const (
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"tester","version":"1"}}}`
	ping       = `{"jsonrpc":"2.0","id":"ping","method":"ping"}`
	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	listen     = `{"jsonrpc":"2.0","id":7,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},` + modernMeta + `}}`
)

func callTool(id int, name string, params ...string) string {
	members := append([]string{fmt.Sprintf(`"name":%q`, name)}, params...)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{%s}}`, id, strings.Join(members, ","))
}

func cancelCall(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

// fixture is a small server whose "wait" tool runs until it is released or cancelled.
type fixture struct {
	*server.MCPServer
	started, cancelled, release, forgotten, wrote chan struct{}
	delivered                                     chan bool // what became of each write's answer
}

func newFixture() *fixture {
	signal := func() chan struct{} { return make(chan struct{}, 1<<16) }
	f := &fixture{started: signal(), cancelled: signal(), release: signal(), forgotten: signal(), wrote: signal(), delivered: make(chan bool, 1<<10)}
	hooks := &server.Hooks{}
	hooks.AddOnUnregisterSession(func(context.Context, server.ClientSession) { f.forgotten <- struct{}{} })
	f.MCPServer = server.NewMCPServer("fixture", "1", server.WithToolCapabilities(true), server.WithElicitation(), server.WithHooks(hooks))
	textTool := func(name string, run func(context.Context) string) {
		f.AddTool(mcp.NewTool(name), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText(run(ctx)), nil
		})
	}
	textTool("tenant", func(ctx context.Context) string { c := caller.From(ctx); return c.DatabaseURI + "|" + c.AdminURL })
	textTool("panic", func(context.Context) string { panic("broken tool") })
	textTool("huge", func(context.Context) string { return strings.Repeat("x", 12<<20) })
	textTool("client", func(ctx context.Context) string {
		session := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo)
		return fmt.Sprint(session.GetClientInfo().Name, " ", server.RequestProtocolVersion(ctx), " ", session.GetClientCapabilities().Elicitation != nil)
	})
	wait := func(ctx context.Context) string {
		f.started <- struct{}{}
		select {
		case <-f.release:
			return "released"
		case <-ctx.Done():
			f.cancelled <- struct{}{}
			return "cancelled"
		}
	}
	textTool("wait", wait)
	textTool("write", func(ctx context.Context) string {
		caller.ExchangeFrom(ctx).Hold()
		caller.ExchangeFrom(ctx).AtEnd(func(delivered bool) { f.delivered <- delivered })
		return wait(ctx)
	})
	var turn sync.Mutex // as identical writes do, each waits for the fate of the last one's answer
	textTool("write-now", func(ctx context.Context) string {
		turn.Lock()
		caller.ExchangeFrom(ctx).AtEnd(func(delivered bool) {
			f.delivered <- delivered
			turn.Unlock()
		})
		f.wrote <- struct{}{}
		return "written"
	})
	textTool("progress", func(ctx context.Context) string {
		for i := range 20 {
			if err := f.SendNotificationToClient(ctx, "notifications/progress", map[string]any{"progress": i}); err != nil {
				return err.Error()
			}
		}
		return "done"
	})
	f.AddTool(mcp.NewTool("ask"), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if reply := server.ElicitationResponse(r.Params.InputResponses, "sure"); reply != nil {
			return mcp.NewToolResultText(string(reply.Action)), nil
		}
		question := mcp.ElicitationParams{Message: "Sure?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
		return server.NewInputRequestBuilder("state").Elicit("sure", question).ToolResult(), nil
	})
	return f
}

func await[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(time.Minute):
		t.Fatal("timed out")
		panic("unreachable")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("want %s in %.400q", part, got)
		}
	}
}

// lines yields r's lines, without SSE framing, and closes at its end.
func lines(r io.Reader) <-chan string {
	c := make(chan string, 1<<16)
	go func() {
		defer close(c)
		for scanner := bufio.NewScanner(r); scanner.Scan(); {
			if line := scanner.Text(); line != "" && !strings.HasPrefix(line, "event:") {
				c <- strings.TrimPrefix(line, "data: ")
			}
		}
	}()
	return c
}

func acceptReply(t *testing.T, request string) string {
	t.Helper()
	contains(t, request, "elicitation/create", "Sure?")
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"action":"accept"}}`, leadingID([]byte(request)))
}
