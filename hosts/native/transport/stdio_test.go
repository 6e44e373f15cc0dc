package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/server"
)

// pipeThrough serves input to its end and returns the lines written.
func pipeThrough(t *testing.T, f *fixture, input ...string) []string {
	t.Helper()
	var out strings.Builder
	done := make(chan error, 1)
	go func() {
		done <- ServeStdio(t.Context(), f.MCPServer, strings.NewReader(strings.Join(input, "\n")), &out)
	}()
	must(t, await(t, done))
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

type stdioClient struct {
	in   *io.PipeWriter
	out  <-chan string
	done chan error
}

func startStdio(ctx context.Context, t *testing.T, f *fixture) stdioClient {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	c := stdioClient{inW, lines(outR), make(chan error, 1)}
	go func() {
		c.done <- ServeStdio(ctx, f.MCPServer, inR, outW)
		_ = outW.Close()
	}()
	t.Cleanup(func() { _ = inW.Close() })
	c.send(initialize)
	contains(t, await(t, c.out), "serverInfo")
	return c
}

func (c stdioClient) send(messages ...string) {
	_, _ = io.WriteString(c.in, strings.Join(messages, "\n")+"\n")
}

func TestStdioReadsUntidyInput(t *testing.T) {
	out := pipeThrough(t, newFixture(), "\ufeff"+initialize+"\r", "", " \r", callTool(1, "client"))
	if len(out) != 2 {
		t.Fatalf("got %q", out)
	}
	contains(t, out[1], "tester 2025-11-25 true")
}

func TestStdioRefusesBadLinesAndGoesOn(t *testing.T) {
	sized := func(size int) string {
		const head, tail = `{"method":"ping","params":{"id":1,"x":"`, `"},"jsonrpc":"2.0","id":5}`
		return head + strings.Repeat("x", size-len(head+tail)) + tail
	}
	for _, c := range []struct{ name, line, id, want string }{
		{"at the limit", sized(MaxMessageBytes) + "\r", "5", `"result"`},
		{"one byte over", sized(MaxMessageBytes + 1), "5", "4 MiB"},
		{"far over, id last", sized(5 << 20), "5", "4 MiB"},
		{"far over, id first", callTool(5, strings.Repeat("x", 5<<20)), "5", "4 MiB"},
		{"cut short", `{"jsonrpc":"2.0","id":"a","method":`, `"a"`, "not valid JSON"},
		{"not JSON", "hello", "null", "-32700"},
		{"bad UTF-8", callTool(5, "tenant", "\"arguments\":{\"sql\":\"\xff\"}"), "5", "UTF-8"},
		{"no object", "5", "null", "must be a JSON object"},
		{"bad id", `{"jsonrpc":"2.0","id":{},"method":"ping"}`, "null", "an id must"},
		{"no method", `{"jsonrpc":"2.0","id":5}`, "5", "no method"},
		{"bad tenant", callTool(5, "tenant", `"_meta":{"X-Database-URI":1}`), "5", "must be a string"},
	} {
		t.Run(c.name, func(t *testing.T) {
			out := pipeThrough(t, newFixture(), c.line, ping)
			contains(t, out[0], `"id":`+c.id+",", c.want)
			contains(t, out[1], `"id":"ping","result"`)
		})
	}
}

func TestStdioTenantLastsOneCall(t *testing.T) {
	// The repeated id also puts the calls in order.
	out := pipeThrough(t, newFixture(), callTool(1, "tenant", `"_meta":{"x-database-uri":"db","X-Admin-Base-URL":"admin"}`), callTool(1, "tenant"))
	contains(t, out[0], `"db|admin"`)
	contains(t, out[1], `"|"`)
}

func TestStdioSurvivesAPanic(t *testing.T) {
	contains(t, pipeThrough(t, newFixture(), callTool(1, "panic"))[0], `"id":1`, "-32603")
}

func TestStdioWritesNotificationsBeforeTheAnswer(t *testing.T) {
	out := pipeThrough(t, newFixture(), initialize, callTool(1, "progress"))
	for i := range 20 {
		contains(t, out[1+i], fmt.Sprintf(`"progress":%d}`, i))
	}
	contains(t, out[21], `"done"`)
}

func TestStdioAnswersCallsBeyondTheBacklog(t *testing.T) {
	f := newFixture()
	var calls []string
	for id := range maxRunningCalls + maxBacklogBytes/callOverheadBytes {
		calls = append(calls, callTool(id, "wait"))
	}
	go func() {
		for range maxRunningCalls {
			<-f.started
		}
		close(f.release)
	}()
	answered := map[string]bool{}
	for _, line := range pipeThrough(t, f, calls...) {
		contains(t, line, "released")
		answered[line] = true
	}
	if len(answered) != len(calls) {
		t.Fatalf("%d answers to %d calls", len(answered), len(calls))
	}
}

func TestFullBacklogPausesReading(t *testing.T) {
	release := make(chan struct{})
	s := newScheduler(func(context.Context, *message) { <-release })
	defer s.drain(t.Context())
	defer close(release)
	for range maxRunningCalls + 1 {
		s.start(t.Context(), &message{})
	}
	s.start(t.Context(), &message{raw: make([]byte, maxBacklogBytes)})
	// A paused reader could not reach the replies that every worker waits for, so they are given up.
	var noReplies <-chan struct{}
	for range maxRunningCalls {
		noReplies, _ = s.awaitClient()
	}
	go s.start(t.Context(), &message{})
	await(t, noReplies)
	if queued := len(load(&s.mu, &s.backlog)); queued != 2 {
		t.Fatalf("%d calls queued, want 2", queued)
	}
}

func TestStdioCancelOnTheNextLine(t *testing.T) {
	var input []string
	for id := range 200 {
		input = append(input, callTool(id, "wait"), cancelCall(id))
	}
	if out := pipeThrough(t, newFixture(), append(input, ping)...); len(out) != 1 {
		t.Fatalf("cancelled calls were answered: %q", out)
	}
}

func TestStdioControlMessagesPassBusyCalls(t *testing.T) {
	f := newFixture()
	c := startStdio(t.Context(), t, f)
	c.send(callTool(1000, "ask"))
	question := await(t, c.out)
	for id := range 2 * maxRunningCalls {
		c.send(callTool(id, "wait"))
	}
	for range maxRunningCalls - 1 {
		await(t, f.started)
	}
	c.send(ping)
	contains(t, await(t, c.out), `"ping"`)
	if len(f.started) > 0 {
		t.Fatal("too many calls run at once")
	}
	c.send(acceptReply(t, question))
	contains(t, await(t, c.out), `"id":1000`, "accept")
	c.send(cancelCall(0))
	await(t, f.cancelled)
}

func TestStdioElicitationEnds(t *testing.T) {
	c := startStdio(t.Context(), t, newFixture())
	c.send(callTool(1, "ask"))
	await(t, c.out)
	c.send(cancelCall(1))
	contains(t, await(t, c.out), "notifications/cancelled")

	c.send(callTool(2, "ask"))
	c.send(strings.Replace(acceptReply(t, await(t, c.out)), "accept", "\xff", 1))
	contains(t, await(t, c.out), `"id":2`, "UTF-8")

	c.send(callTool(3, "ask"))
	await(t, c.out)
	must(t, c.in.Close())
	contains(t, await(t, c.out), `"id":3`, errNoReply.Error())
	must(t, await(t, c.done))
}

func TestStdioSubscriptionToListsThatNeverChangeEndsAtOnce(t *testing.T) {
	f := newFixture()
	server.WithToolCapabilities(false)(f.MCPServer) // as the real server has it
	c := startStdio(t.Context(), t, f)
	c.send(listen)
	contains(t, await(t, c.out), "acknowledged")
	contains(t, await(t, c.out), `"id":7,"result"`)
}

func TestStdioStopsWithItsContext(t *testing.T) {
	f := newFixture()
	ctx, cancel := context.WithCancel(t.Context())
	c := startStdio(ctx, t, f)
	c.send(callTool(1, "wait"))
	await(t, f.started)
	cancel()
	must(t, await(t, c.done))
	await(t, f.cancelled)
}

func TestStdioReportsAClosedOutput(t *testing.T) {
	r, w := io.Pipe()
	must(t, r.Close())
	if err := ServeStdio(t.Context(), newFixture().MCPServer, strings.NewReader(ping), w); !errors.Is(err, io.ErrClosedPipe) {
		t.Fatalf("got %v", err)
	}
}
