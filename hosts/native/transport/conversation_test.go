package transport

import (
	"io"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/remote"
)

// conversation is a client's view of any transport: it sends text, and gets messages.
type conversation struct {
	*fixture
	send     func(text string)
	received <-chan string
}

func initializeAs(revision string) string {
	return strings.Replace(initialize, mcp.ProtocolVersion20251125, revision, 1)
}

// overEachTransport runs test after a handshake in revision.
func overEachTransport(t *testing.T, revision string, test func(*testing.T, conversation)) {
	for name, start := range map[string]func(*testing.T, string) conversation{
		"stdio": converseOverStdio, "http": converseOverHTTP, "sse": converseOverSSE, "bridge": converseOverBridge,
	} {
		t.Run(name, func(t *testing.T) { test(t, start(t, initializeAs(revision))) })
	}
}

func converseOverStdio(t *testing.T, handshake string) conversation {
	f := newFixture()
	return converseOverPipes(t, f, handshake, func(in io.Reader, out io.Writer) error { return ServeStdio(t.Context(), f.MCPServer, in, out) })
}

func converseOverBridge(t *testing.T, handshake string) conversation {
	h := startHTTP(t, HTTPOptions{})
	link, err := remote.NewLink(h.url, nil)
	must(t, err)
	return converseOverPipes(t, h.fixture, handshake, func(in io.Reader, out io.Writer) error { return Bridge(t.Context(), link, in, out) })
}

func converseOverPipes(t *testing.T, f *fixture, handshake string, serve func(io.Reader, io.Writer) error) conversation {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	go func() { _ = outW.CloseWithError(serve(inR, outW)) }()
	t.Cleanup(func() { _ = inW.Close() })
	c := conversation{f, func(text string) { _, _ = io.WriteString(inW, text+"\n") }, lines(outR)}
	c.send(handshake)
	contains(t, await(t, c.received), "serverInfo")
	return c
}

func converseOverHTTP(t *testing.T, handshake string) conversation {
	h := startHTTP(t, HTTPOptions{})
	header, _ := h.expect(200, "POST", "/mcp", handshake)
	received := make(chan string, 1<<10)
	send := func(text string) {
		go h.postInto(received, h.request(t.Context(), "POST", "/mcp", text, mcp.HeaderSessionID, header.Get(mcp.HeaderSessionID)))
	}
	return conversation{h.fixture, send, received}
}

func converseOverSSE(t *testing.T, handshake string) conversation {
	h := startHTTP(t, HTTPOptions{SSE: true})
	endpoint, events, _ := h.openSSE()
	h.post(202, endpoint, handshake)
	contains(t, await(t, events), "serverInfo")
	received := make(chan string, 1<<10)
	go func() {
		for event := range events {
			received <- event
		}
	}()
	return conversation{h.fixture, func(text string) { h.postInto(received, h.request(t.Context(), "POST", endpoint, text)) }, received}
}
