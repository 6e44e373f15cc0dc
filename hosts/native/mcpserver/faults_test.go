package mcpserver_test

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// faulty is a server whose database is behind a proxy.
type faulty struct {
	*mcptest.Client
	*mcptest.Proxy
	direct, server string
}

// withFaults fails the test unless a read works afterwards, and goroutines and connections return to where they began.
func withFaults(t *testing.T, scenario func(faulty), changes ...mcptest.Option) {
	uri := mcptest.Postgres(t, threeMeters)
	f := faulty{Proxy: mcptest.NewProxy(t, mcptest.Address(t, uri)), direct: uri}
	f.server = mcptest.Serve(t, mcptest.Through(t, uri, f.Proxy), changes...)
	f.Client = mcptest.Connect(t, f.server, mcptest.ClientOptions{})
	f.Read("SELECT 1").OK()
	goroutines := runtime.NumGoroutine()
	scenario(f)
	equal(t, f.Rows("SELECT 'recovered'"), `[["recovered"]]`)
	const spareHTTPConnection = 3
	mcptest.Eventually(t, "goroutines and connections are back", func() bool {
		return runtime.NumGoroutine() <= goroutines+spareHTTPConnection && f.Connections() == 1 && f.backends(t, "true") == "1"
	})
}

func (f faulty) backends(t *testing.T, condition string) string {
	return mcptest.Exec(t, f.direct, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'kwdb-mcp-server' AND "+condition)
}

// Each fault is repeated, so that a leak of one goroutine a time shows.
const repeats = 5

func TestACutInAResultIsReadAgain(t *testing.T) {
	withFaults(t, func(f faulty) {
		const sql = "SELECT n, repeat('x', 200) || n || '!' FROM generate_series(1, 900) n LIMIT 900"
		for range repeats {
			f.CutAt("x800!")
			table := f.Read(sql).Table()
			equal(t, table.Metadata.RowCount, 900)
			equal(t, strings.Count(string(table.Rows), `"n":1,`), 1)
		}
		mcptest.Above(t, f.Count("generate_series"), repeats)
	})
}

func TestACutWriteIsNeverSentAgain(t *testing.T) {
	withFaults(t, func(f faulty) {
		for range repeats {
			f.CutAt("UPDATE 1")
			f.Write("UPDATE meters SET name = name || '+' WHERE id = 1").Fails("outcome unknown")
		}
		equal(t, f.Count("UPDATE meters"), repeats)
		equal(t, f.Rows("SELECT name FROM meters WHERE id = 1"), `[["a-1+++++"]]`)
	})
}

func TestIdleConnectionsThatDiedAreReplaced(t *testing.T) {
	withFaults(t, func(f faulty) {
		for n := range repeats {
			f.Down()
			f.Up()
			f.Read("SELECT 1").OK()
			f.Down()
			f.Up()
			f.Write(fmt.Sprintf("INSERT INTO meters VALUES (%d)", 10+n)).OK()
		}
		equal(t, f.Count("INSERT INTO"), repeats)
	})
}

func TestABlackHoleEndsInATimeout(t *testing.T) {
	withFaults(t, func(f faulty) {
		f.BlackHole()
		f.Read("SELECT 1").Fails("timeout")
		f.Read("SELECT 1").Fails("timeout")
		f.Write("INSERT INTO meters VALUES (9)").Fails("timeout")
		equal(t, f.Count("INSERT INTO"), 0)
		f.Up()
	}, func(o *mcpserver.Options) { o.QueryTimeout, o.WriteTimeout = 2*time.Second, time.Second })
}

func TestClientsThatVanishOrNeverReadLeaveNothing(t *testing.T) {
	withFaults(t, func(f faulty) {
		post := func(sql string) net.Conn {
			conn, err := net.Dial("tcp", mcptest.Address(t, f.server))
			must(t, err)
			body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read-query","arguments":` + mcptest.SQL(sql) + `}}`
			_, err = fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
			must(t, err)
			return conn
		}
		for range repeats {
			vanishing := post("SELECT pg_sleep(600)")
			mcptest.Eventually(t, "it runs", func() bool { return f.backends(t, "wait_event = 'PgSleep'") == "1" })
			must(t, vanishing.Close())
			mcptest.Eventually(t, "it has stopped", func() bool { return f.backends(t, "true") == "0" })
		}
		deaf := post("SELECT repeat('x', 8000000)")
		defer deaf.Close()
		mcptest.Eventually(t, "the unread call has let its connection go", func() bool { return strings.HasPrefix(outcomes(historyOf(f.Client, `{}`)), "read-query ok") })
		f.Read("SELECT 1").OK()
	}, func(o *mcpserver.Options) { o.MaxResultBytes, o.QueryTimeout = 10<<20, time.Hour })
}

func TestTheFirstHostOfAListMayBeDownOrSilent(t *testing.T) {
	uri := mcptest.WithParameter(t, mcptest.Demo(t), "connect_timeout", "2")
	first := mcptest.NewProxy(t, mcptest.Address(t, uri))
	list := strings.Replace(uri, "@", "@"+first.Address()+",", 1)
	c := mcptest.Start(t, list)
	c.Read("SELECT 'by the first'").OK()
	first.Down()
	c.Read("SELECT 'by the second'").OK()
	equal(t, fmt.Sprint(first.Count("by the first"), first.Count("by the second")), "1 0")

	first.Up()
	first.BlackHole()
	mcptest.Start(t, list).Read("SELECT 1").OK()
}

func TestAStalledTenantHoldsUpNobodyAndOverloadIsRefused(t *testing.T) {
	hole := mcptest.NewProxy(t, mcptest.Address(t, mcptest.Demo(t)))
	hole.BlackHole()
	server := mcptest.Serve(t, mcptest.Demo(t), func(o *mcpserver.Options) { o.Database.MaxConnections, o.QueryTimeout = 8, time.Hour })
	stalled := asTenant(t, server, mcptest.WithParameter(t, mcptest.Through(t, mcptest.Demo(t), hole), "connect_timeout", "3600"))
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	defer calls.Wait()
	defer cancel()
	var refused atomic.Int32
	for range 140 {
		calls.Go(func() {
			if answer, err := stalled.Try(ctx, "read-query", mcptest.SQL("SELECT 1")); err == nil && strings.Contains(answer.Text, "the server is busy") {
				refused.Add(1)
			}
		})
	}
	mcptest.Eventually(t, "the calls past 128 are refused", func() bool { return refused.Load() == 12 })
	mcptest.Connect(t, server, mcptest.ClientOptions{}).Read("SELECT 1").OK()
}

func TestTwoCopiesServeOneModernClient(t *testing.T) {
	uri, person := mcptest.Postgres(t, threeMeters), &mcptest.Person{}
	keyed := func(o *mcpserver.Options) { o.StateKey = "shared" }
	copies := []string{mcptest.Serve(t, uri, keyed), mcptest.Serve(t, uri, keyed)}
	var turn atomic.Int32
	front := frontOf(t, func() string { return copies[turn.Add(1)%2] })
	c := mcptest.Connect(t, front, mcptest.ClientOptions{Revision: mcp.ProtocolVersion20260728, Elicit: person})
	c.Write("DELETE FROM meters").Fails("declined")
	equal(t, c.Rows("SELECT * FROM meters"), threeMetersRows)
	person.Accepts.Store(true)
	equal(t, c.Write("DELETE FROM meters").Table().AffectedRows, 3)

	var seen []string
	for _, url := range copies {
		seen = append(seen, outcomes(historyOf(mcptest.Connect(t, url, mcptest.ClientOptions{}), `{"search":"write-query","limit":1}`)))
	}
	contains(t, strings.Join(seen, "; "), "write-query asked", "write-query ok 3")
}
