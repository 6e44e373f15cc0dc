package transport

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
)

const (
	batchRevision = mcp.ProtocolVersion20250326
	initialized   = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	pong          = `{"jsonrpc":"2.0","id":99,"result":{}}`
)

func batchOf(members ...string) string { return "[" + strings.Join(members, ",") + "]" }

func callsTo(tool string, count int) (calls []string) {
	for id := range count {
		calls = append(calls, callTool(id, tool))
	}
	return calls
}

// answersIn checks that text is an array of count answers, and returns them.
func answersIn(t *testing.T, text string, count int) (answers []string) {
	t.Helper()
	var array []json.RawMessage
	if err := json.Unmarshal([]byte(text), &array); err != nil || len(array) != count {
		t.Fatalf("want %d answers in %.600q (%v)", count, text, err)
	}
	for _, answer := range array {
		answers = append(answers, string(answer))
	}
	return answers
}

func TestBatchIsAnsweredByOneArray(t *testing.T) {
	overEachTransport(t, batchRevision, func(t *testing.T, c conversation) {
		c.send(" " + batchOf(callTool(1, "client"), initialized, "5", ping, pong, initialize, batchOf(ping), callTool(1, "tenant"),
			`{"jsonrpc":"2.0","id":2}`, callTool(3, "unknown"), `{"jsonrpc":"2.0","id":"`+strings.Repeat("x", maxIDBytes+1)+`","method":"ping"}`,
			callTool(4, strings.Repeat("x", 2*maxErrorBytes))))
		wants := [][]string{
			{`"id":1,`, "tester 2025-03-26"},
			{`"id":null`, "-32600", "must be a JSON object"},
			{`"id":"ping","result"`},
			{`"id":0,`, "initialize must not be part of a batch"},
			{`"id":null`, "must be a JSON object"},
			{`"id":null`, "the id 1 is used twice"},
			{`"id":2,`, "no method"},
			{`"id":3,`, "not found"},
			{`"id":null`, "at most 256 bytes"},
			{`"id":4,`, "not found"},
		}
		for i, answer := range answersIn(t, await(t, c.received), len(wants)) {
			contains(t, answer, wants[i]...)
			if len(answer) > maxErrorBytes {
				t.Errorf("answer %d has %d bytes", i, len(answer))
			}
		}
	})
}

func TestBatchWithNoRequestGetsNoAnswer(t *testing.T) {
	if out := pipeThrough(t, newFixture(), batchOf(initialized, cancelCall(1), pong), ping); len(out) != 1 {
		t.Fatalf("got %q", out)
	}
	overEachTransport(t, batchRevision, func(t *testing.T, c conversation) {
		c.send(batchOf(initialized, cancelCall(1), pong))
		c.send(ping)
		contains(t, await(t, c.received), `"id":"ping"`)
	})
	h := startHTTP(t, HTTPOptions{})
	if body := h.post(202, "/mcp", batchOf(initialized, pong)); body != "" {
		t.Fatalf("got %q", body)
	}
	h.post(400, "/mcp", batchOf(`{"jsonrpc":"2.0","id":"never asked","result":{"action":"accept"}}`), h.newSessionAs(batchRevision)...)
}

func TestBrokenBatchIsRefusedWhole(t *testing.T) {
	overEachTransport(t, batchRevision, func(t *testing.T, c conversation) {
		for want, batch := range map[string]string{
			"the batch is empty":    "[ ]",
			"not valid JSON":        batchOf(callTool(1, "wait"), "{"),
			"not valid UTF-8":       batchOf(callTool(1, "wait"), "\"\xff\""),
			"limit of 100 messages": batchOf(callsTo("wait", maxBatchMessages+1)...),
			"limit of 4 MiB":        batchOf(callTool(1, "wait"), strings.Repeat(" ", MaxMessageBytes)+ping),
			"2026-07-28":            batchOf(callTool(1, "wait"), callTool(2, "tenant", modernMeta)),
		} {
			c.send(batch)
			contains(t, await(t, c.received), `{"jsonrpc":"2.0","id":null,"error"`, want)
		}
		c.send(batchOf(callsTo("tenant", maxBatchMessages)...))
		answersIn(t, await(t, c.received), maxBatchMessages)
		if len(c.started) > 0 {
			t.Fatal("a member of a refused batch ran")
		}
	})
}

func TestLaterRevisionsRefuseBatches(t *testing.T) {
	for _, revision := range []string{mcp.ProtocolVersion20250618, mcp.ProtocolVersion20251125} {
		overEachTransport(t, revision, func(t *testing.T, c conversation) {
			c.send(batchOf(ping))
			contains(t, await(t, c.received), `"id":null`, "-32600", revision, "has no JSON-RPC batches")
		})
	}
}

func TestBatchRevisionOverHTTP(t *testing.T) {
	h := startHTTP(t, HTTPOptions{})
	header, _ := h.expect(200, "POST", "/mcp", batchOf(ping))
	contains(t, header.Get("Content-Type"), jsonType)
	h.post(200, "/mcp", batchOf(ping), mcp.HeaderProtocolVersion, batchRevision)
	for _, revision := range []string{mcp.ProtocolVersion20250618, mcp.ProtocolVersion20260728, "1999-01-01"} {
		contains(t, h.post(400, "/mcp", batchOf(ping), mcp.HeaderProtocolVersion, revision), revision, "has no JSON-RPC batches")
	}
	contains(t, h.post(400, "/mcp", batchOf(ping), append(h.newSession(), mcp.HeaderProtocolVersion, batchRevision)...), "2025-11-25")
}

func TestBatchMemberAsksForConfirmation(t *testing.T) {
	overEachTransport(t, batchRevision, func(t *testing.T, c conversation) {
		c.send(batchOf(callTool(1, "ask"), callTool(2, "ask"), ping))
		c.send(batchOf(acceptReply(t, await(t, c.received)), acceptReply(t, await(t, c.received))))
		answers := answersIn(t, await(t, c.received), 3)
		contains(t, answers[0], `"id":1,`, "accept")
		contains(t, answers[1], `"id":2,`, "accept")
	})
}

func TestBatchMemberReportsProgressBeforeTheAnswer(t *testing.T) {
	overEachTransport(t, batchRevision, func(t *testing.T, c conversation) {
		c.send(batchOf(callTool(1, "progress")))
		for range 20 {
			contains(t, await(t, c.received), "notifications/progress")
		}
		contains(t, answersIn(t, await(t, c.received), 1)[0], "done")
	})
}

func TestBatchMemberIsCancelledAlone(t *testing.T) {
	overEachTransport(t, batchRevision, func(t *testing.T, c conversation) {
		c.send(batchOf(callTool(1, "wait"), cancelCall(1), ping))
		contains(t, await(t, c.received), `"id":"ping"`)
	})
	overEachTransport(t, batchRevision, func(t *testing.T, c conversation) {
		c.send(batchOf(callTool(1, "wait"), callTool(2, "wait")))
		await(t, c.started)
		await(t, c.started)
		c.send(batchOf(cancelCall(1)))
		await(t, c.cancelled)
		close(c.release)
		contains(t, await(t, c.received), `"id":2,"result":{"content":[{"type":"text","text":"released"`)
	})
}

func TestCallKeyCancelsMembersOneByOne(t *testing.T) {
	h := startHTTP(t, HTTPOptions{})
	key := []string{caller.CallKeyHeader, "key"}
	answer := h.startWait(t.Context(), batchOf(callsTo("write", 3)...), key...)
	await(t, h.started)
	await(t, h.started)
	h.post(202, "/mcp", cancelCall(1), caller.CallKeyHeader, "another key")
	h.post(202, "/mcp", cancelCall(0), key...)
	await(t, h.cancelled)
	h.post(202, "/mcp", batchOf(cancelCall(2)), key...)
	await(t, h.cancelled)
	close(h.release)
	contains(t, answersIn(t, await(t, answer), 1)[0], `"id":1,`, "released")
}

func TestBatchSurvivesAMembersPanic(t *testing.T) {
	h := startHTTP(t, HTTPOptions{})
	batch := batchOf(callTool(1, "panic"), ping)
	for _, text := range []string{pipeThrough(t, newFixture(), batch)[0], h.post(200, "/mcp", batch)} {
		contains(t, answersIn(t, text, 2)[0], `"id":1,`, "-32603")
	}
}

func TestBatchMembersHaveTheirTenants(t *testing.T) {
	batch := batchOf(callTool(1, "tenant", `"_meta":{"X-Database-URI":"db"}`), callTool(2, "tenant"), callTool(3, "tenant", `"_meta":{"X-Database-URI":1}`))
	for _, c := range []conversation{converseOverStdio(t, initializeAs(batchRevision)), converseOverBridge(t, initializeAs(batchRevision))} {
		c.send(batch)
		answers := answersIn(t, await(t, c.received), 3)
		contains(t, answers[0], `"db|"`)
		contains(t, answers[1], `"|"`)
		contains(t, answers[2], "must be a string")
	}
	sse := startHTTP(t, HTTPOptions{SSE: true})
	endpoint, events, _ := sse.openSSE()
	sse.post(202, endpoint, batch, caller.DatabaseHeader, "header")
	overHTTP := startHTTP(t, HTTPOptions{}).post(200, "/mcp", batch, caller.DatabaseHeader, "header")
	for _, answer := range slices.Concat(answersIn(t, await(t, events), 3), answersIn(t, overHTTP, 3)) {
		contains(t, answer, `"header|"`)
	}
}

func TestBatchPassesTheGuardsOfHTTP(t *testing.T) {
	const token = "a-token-for-this-test"
	bearer := []string{"Authorization", "Bearer " + token}
	h := startHTTP(t, HTTPOptions{Access: AccessOptions{AuthToken: token}}, func(l *httpLimits) { l.postBytes = 4 * postOverhead })
	three := batchOf(callsTo("tenant", 3)...)
	h.post(401, "/mcp", three)
	h.post(404, "/mcp", three, append(bearer, mcp.HeaderSessionID, "unknown")...)
	h.post(400, "/mcp", three, append(bearer, "Content-Type", "text/plain")...)
	h.post(503, "/mcp", batchOf(callsTo("tenant", 4)...), bearer...)
	for range 2 { // the budget is given back
		answersIn(t, h.post(200, "/mcp", three, bearer...), 3)
	}
}

func TestShutdownDuringABatch(t *testing.T) {
	h := startHTTP(t, HTTPOptions{}, func(l *httpLimits) { l.shutdown = time.Millisecond })
	answer := h.startWait(t.Context(), batchOf(callTool(1, "write"), ping))
	h.stop()
	contains(t, await(t, answer), "shut down")
	expectDelivered(t, h.fixture, false)
}

func expectDelivered(t *testing.T, f *fixture, want bool) {
	t.Helper()
	if got := await(t, f.delivered); got != want {
		t.Fatalf("delivered: got %v, want %v", got, want)
	}
}

func TestWriteInABatchLearnsThatItsAnswerGotOut(t *testing.T) {
	overEachTransport(t, batchRevision, func(t *testing.T, c conversation) {
		close(c.release)
		c.send(batchOf(callTool(1, "write")))
		contains(t, answersIn(t, await(t, c.received), 1)[0], "released")
		expectDelivered(t, c.fixture, true)
	})
}

func TestFinishedWriteIsUndeliveredIfTheClientLeavesBeforeItsBatchEnds(t *testing.T) {
	h := startHTTP(t, HTTPOptions{}, func(l *httpLimits) { l.writeAnswerHold = time.Hour })
	ctx, disconnect := context.WithCancel(t.Context())
	h.startWait(ctx, batchOf(callTool(1, "write-now"), callTool(2, "wait")))
	await(t, h.wrote)
	disconnect()
	expectDelivered(t, h.fixture, false)
}

func TestWriteInABatchOutlivesItsStream(t *testing.T) {
	h := startHTTP(t, HTTPOptions{SSE: true})
	endpoint, _, stream := h.openSSE()
	h.post(202, endpoint, batchOf(callTool(1, "write"), callTool(2, "wait")))
	await(t, h.started)
	await(t, h.started)
	must(t, stream.Close())
	await(t, h.cancelled)
	close(h.release)
	expectDelivered(t, h.fixture, false)
	if len(h.cancelled) > 0 {
		t.Fatal("the write was cancelled too")
	}
}

func TestWritesThatWaitForOneAnothersDeliveryAllEnd(t *testing.T) {
	overEachTransport(t, batchRevision, func(t *testing.T, c conversation) {
		t.Parallel()
		c.send(batchOf(callsTo("write-now", 3)...))
		for answered := 0; answered < 3; {
			answered += strings.Count(await(t, c.received), "written")
		}
		for range 3 {
			expectDelivered(t, c.fixture, true)
		}
	})
}
