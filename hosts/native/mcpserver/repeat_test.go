package mcpserver_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/remote"
	"kwdb-mcp-server/hosts/native/transport"
)

const (
	// gatedScript stops between its two rows for as long as the test holds the lock.
	gatedScript = "INSERT INTO log VALUES (1); DO $$ BEGIN PERFORM pg_advisory_xact_lock(7); END $$; INSERT INTO log VALUES (2)"
	notRunAgain = "Not run again"
)

// gate is a database in which gatedScript waits until open.
type gate struct {
	t    *testing.T
	uri  string
	open func()
}

func newGate(t *testing.T) gate {
	uri := mcptest.Postgres(t, "CREATE TABLE log (n INT)")
	holder, err := pgconn.Connect(t.Context(), uri)
	must(t, err)
	must(t, holder.Exec(t.Context(), "SELECT pg_advisory_lock(7)").Close())
	g := gate{t, uri, func() { _ = holder.Close(context.Background()) }}
	t.Cleanup(g.open)
	return g
}

func (g gate) rows() string {
	return mcptest.Exec(g.t, g.uri, "SELECT coalesce(string_agg(n::text, '' ORDER BY n), '') FROM log")
}

func (g gate) awaitScript() {
	mcptest.Eventually(g.t, "the script is half-way", func() bool {
		return mcptest.Exec(g.t, g.uri, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'") == "1"
	})
}

// dropDuring cuts the connection of a client that has sent the script, once that is half-way.
func (g gate) dropDuring(url string, o mcptest.ClientOptions, connect connector, script string) {
	network := mcptest.NewProxy(g.t, mcptest.Address(g.t, url))
	c := connect(g.t, mcptest.Through(g.t, url, network), o)
	go func() { _, _ = c.Try(g.t.Context(), "write-query", mcptest.SQL(script)) }()
	g.awaitScript()
	network.Down()
}

type connector func(*testing.T, string, mcptest.ClientOptions) *mcptest.Client

func direct(t *testing.T, url string, o mcptest.ClientOptions) *mcptest.Client {
	return mcptest.Connect(t, url, o)
}

func overBridge(t *testing.T, url string, o mcptest.ClientOptions) *mcptest.Client {
	return bridged(t, url, o)
}

func awaitCallsInFlight(t *testing.T, url string, n int) {
	metrics := "http://" + mcptest.Address(t, url) + "/metrics"
	mcptest.Eventually(t, fmt.Sprint(n, " calls are in flight"), func() bool {
		return strings.Contains(fetch(t, http.MethodGet, metrics, ""), fmt.Sprintf("kwdb_mcp_calls_in_flight %d\n", n))
	})
}

func TestADroppedWriteRunsOnAndItsRepeatGetsItsOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		revision string
		sse      bool
		connect  connector
	}{
		"old": {mcp.ProtocolVersion20251125, false, direct}, "new": {mcp.ProtocolVersion20260728, false, direct},
		"SSE": {mcp.ProtocolVersion20251125, true, direct}, "bridge": {mcp.ProtocolVersion20251125, false, overBridge},
	} {
		for _, early := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " early=", early), func(t *testing.T) {
				g, options := newGate(t), mcptest.ClientOptions{Revision: c.revision}
				url := mcptest.ServeHTTP(t, g.uri, transport.HTTPOptions{SSE: c.sse}, mcptest.Unguarded)
				g.dropDuring(url, options, c.connect, gatedScript)
				again := c.connect(t, url, options)
				if !early {
					g.open()
					awaitCallsInFlight(t, url, 0)
					equal(t, g.rows(), "12")
				}
				var repeat mcptest.Answer
				var waiting sync.WaitGroup
				waiting.Go(func() { repeat = again.Write(gatedScript) })
				if early {
					awaitCallsInFlight(t, url, 2)
					g.open()
				}
				waiting.Wait()
				contains(t, repeat.OK().Text, notRunAgain, `"statement_count":3`)
				equal(t, g.rows(), "12")
				contains(t, outcomes(historyOf(again, `{}`)), "write-query refused 0, write-query ok 2")

				lacks(t, again.Write(gatedScript).OK().Text, notRunAgain)
				lacks(t, again.Write(gatedScript).OK().Text, notRunAgain, "identical")
				equal(t, g.rows(), "111222")
			})
		}
	}
}

func TestALostOutcomeIsForItsOwnCallAlone(t *testing.T) {
	g := newGate(t)
	url := mcptest.ServeHTTP(t, g.uri, transport.HTTPOptions{Access: twoTokens}, mcptest.Unguarded, func(o *mcpserver.Options) { o.MaxResultBytes = 1 })
	const failing = gatedScript + "; INSERT INTO absent VALUES (3)"
	g.dropDuring(url, bearing("token-to-write"), direct, failing)
	g.open()
	awaitCallsInFlight(t, url, 0)

	contains(t, refusedCall(t, mcptest.Connect(t, url, bearing("token-to-read")), "write-query", mcptest.SQL(failing)), "read-only")
	elsewhere := bearing("token-to-write")
	elsewhere.Headers[caller.DatabaseHeader] = mcptest.Postgres(t, "CREATE TABLE log (n INT); CREATE TABLE absent (n INT)")
	lacks(t, mcptest.Connect(t, url, elsewhere).Write(failing).OK().Text, notRunAgain)
	owner := mcptest.Connect(t, url, bearing("token-to-write"))
	lacks(t, owner.Write(failing, `"dry_run":true`).Text, notRunAgain)
	owner.Write(failing).Fails("Query error: "+notRunAgain, "absent", "Statements 1 to 3 took effect")
	equal(t, g.rows(), "12")
}

func TestIdenticalWritesWhoseAnswersArriveAllRun(t *testing.T) {
	g := newGate(t)
	url := mcptest.Serve(t, g.uri, mcptest.Unguarded)
	var calls sync.WaitGroup
	var answers [3]string
	for i := range answers {
		c := mcptest.Connect(t, url, mcptest.ClientOptions{})
		calls.Go(func() { answers[i] = c.Write(gatedScript).OK().Text })
	}
	awaitCallsInFlight(t, url, len(answers))
	g.open()
	calls.Wait()
	equal(t, g.rows(), "111222")
	equal(t, strings.Count(fmt.Sprint(answers), "Both have run"), 2)

	// A client that hangs up as soon as it has its answer did get it.
	for range 30 {
		lacks(t, mcptest.Modern(t, url, mcp.MethodToolsCall, `"name":"write-query","arguments":{"sql":"INSERT INTO log VALUES (3)"}`), notRunAgain)
	}
	equal(t, strings.Count(g.rows(), "3"), 30)
}

const (
	initializeToElicit = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"raw","version":"1"}}}`
	cancelFirst        = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
)

func firstWrite(sql, meta string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write-query","arguments":` + mcptest.SQL(sql) + `,"_meta":{` + meta + `}}}`
}

func linkTo(t *testing.T, url string) *remote.Link {
	link, err := remote.NewLink(url, nil)
	must(t, err)
	t.Cleanup(link.Close)
	return link
}

func TestACancellationStillStopsAWrite(t *testing.T) {
	stopped := func(g gate, url string) {
		awaitCallsInFlight(g.t, url, 0)
		g.open()
		c := mcptest.Connect(g.t, url, mcptest.ClientOptions{})
		c.Write(gatedScript).Fails(notRunAgain, "Statement 1 took effect")
		equal(g.t, g.rows(), "1")
	}
	t.Run("session", func(t *testing.T) {
		g := newGate(t)
		url := mcptest.Serve(t, g.uri, mcptest.Unguarded)
		link := linkTo(t, url)
		link.Introduce([]byte(strings.Replace(initializeToElicit, `"elicitation":{}`, "", 1)))
		go func() { _ = link.Send(t.Context(), []byte(firstWrite(gatedScript, "")), func([]byte) {}) }()
		g.awaitScript()
		must(t, link.Send(t.Context(), []byte(cancelFirst), func([]byte) {}))
		stopped(g, url)
	})
	for name, meta := range map[string]string{"old": "", "new": fmt.Sprintf(`%q:"2026-07-28",%q:{}`, mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientCapabilities)} {
		t.Run("bridge "+name, func(t *testing.T) {
			g := newGate(t)
			url := mcptest.Serve(t, g.uri, mcptest.Unguarded)
			in, client := io.Pipe()
			go func() {
				fmt.Fprintln(client, firstWrite(gatedScript, meta))
				g.awaitScript()
				fmt.Fprintln(client, cancelFirst)
				_ = client.Close()
			}()
			must(t, transport.Bridge(t.Context(), linkTo(t, url), in, io.Discard))
			stopped(g, url)
		})
	}
}

func TestAWriteOverStdioOutlivesItsReaderButNotACancellation(t *testing.T) {
	for _, cancelled := range []bool{false, true} {
		g := newGate(t)
		server := withoutTransport(t, g.uri)
		in, toServer := io.Pipe()
		fromServer, out := io.Pipe()
		var serving sync.WaitGroup
		serving.Go(func() { _ = transport.ServeStdio(t.Context(), server.MCP, in, out) })
		fmt.Fprintln(toServer, firstWrite(gatedScript, ""))
		g.awaitScript()
		want := "1"
		if cancelled {
			fmt.Fprintln(toServer, cancelFirst)
		} else {
			must(t, fromServer.Close())
			fmt.Fprintln(toServer, strings.Replace(ping, "1", "2", 1)) // whose answer finds the pipe broken
			want = "12"
		}
		must(t, toServer.Close())
		if !cancelled {
			g.awaitScript()
			g.open()
		}
		serving.Wait()
		equal(t, g.rows(), want)
	}
}

func TestAWriteThatWaitsForAPersonEndsWithItsConnection(t *testing.T) {
	uri := mcptest.Postgres(t, threeMeters)
	url := mcptest.Serve(t, uri)
	_, session, _ := strings.Cut(fetch(t, http.MethodPost, url, initializeToElicit), mcp.HeaderSessionID+":[")
	session, _, _ = strings.Cut(session, "]")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(firstWrite("DELETE FROM meters", "")))
	must(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, mcp.HeaderSessionID: {session}}
	stream, err := http.DefaultClient.Do(request)
	must(t, err)
	question, err := bufio.NewReader(stream.Body).ReadString('}')
	must(t, err)
	contains(t, question, `"id":1,`, "DELETE FROM meters")
	must(t, stream.Body.Close())
	awaitCallsInFlight(t, url, 0)

	fetch(t, http.MethodPost, url, `{"jsonrpc":"2.0","id":1,"result":{"action":"accept","content":{"confirm":true}}}`, mcp.HeaderSessionID+": "+session)
	mcptest.Connect(t, url, mcptest.ClientOptions{Elicit: &mcptest.Person{}}).Write("DELETE FROM meters").Fails("declined")
	equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM meters"), "3")
}
