package database_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// twoHosts is one database behind two proxies, with a connection to the first in the pool.
func twoHosts(t *testing.T) (tenant *database.Tenant, first, second *mcptest.Proxy) {
	t.Helper()
	t.Parallel()
	uri := mcptest.Postgres(t, "CREATE TABLE log (n INT)")
	first, second = mcptest.NewProxy(t, mcptest.Address(t, uri)), mcptest.NewProxy(t, mcptest.Address(t, uri))
	tenant = open(t, strings.Replace(uri, mcptest.Address(t, uri), first.Address()+","+second.Address(), 1), 4)
	mcptest.Eventually(t, "the first host is in use", func() bool { return readsFrom(t, tenant, first) })
	return tenant, first, second
}

func readsFrom(t *testing.T, tenant *database.Tenant, host *mcptest.Proxy) bool {
	before := host.Count("whereabouts")
	value(t, tenant, "SELECT 'whereabouts'")
	return host.Count("whereabouts") > before
}

func TestAFrozenHostIsPassedOverAndTakenBack(t *testing.T) {
	tenant, first, second := twoHosts(t)
	first.BlackHole()
	mcptest.Equal(t, readsFrom(t, tenant, second), true)
	for range 3 {
		mcptest.Equal(t, affected(t, tenant, "INSERT INTO log VALUES (1); INSERT INTO log VALUES (2)"), "1 1") // on a new connection
		mcptest.Equal(t, readsFrom(t, tenant, first), false)
	}
	mcptest.Equal(t, first.Count("INSERT"), 0)
	first.Up()
	mcptest.Eventually(t, "the first host is back", func() bool { return readsFrom(t, tenant, first) })
}

func TestAWriteFindsAFrozenHostBeforeItIsSent(t *testing.T) {
	tenant, first, second := twoHosts(t)
	first.BlackHole()
	mcptest.Equal(t, affected(t, tenant, "INSERT INTO log VALUES (1)"), "1")
	mcptest.Equal(t, fmt.Sprint(first.Count("INSERT"), second.Count("INSERT")), "0 1")
}

func TestAWriteOnAHostThatFreezesIsNotSentAgain(t *testing.T) {
	tenant, first, second := twoHosts(t)
	failure := make(chan error)
	go func() {
		_, err := write(t, tenant, "INSERT INTO log SELECT 1 FROM pg_sleep(600)")
		failure <- err
	}()
	mcptest.Eventually(t, "it is sent", func() bool { return first.Count("INSERT") == 1 })
	first.BlackHole()
	err := <-failure
	mcptest.Contains(t, fmt.Sprint(err)+aftermath(t, err), "frozen", "outcome unknown")
	mcptest.Equal(t, second.Count("INSERT"), 0)
}

func TestASlowStatementIsNoFrozenHost(t *testing.T) {
	tenant, first, second := twoHosts(t)
	value(t, tenant, "SELECT pg_sleep(4)")
	mcptest.Equal(t, fmt.Sprint(first.Count("pg_sleep"), second.Count("pg_sleep")), "1 0")
}

func TestAnOnlyHostThatIsFrozenIsNamed(t *testing.T) {
	t.Parallel()
	only := mcptest.NewProxy(t, mcptest.Address(t, mcptest.Demo(t)))
	c := mcptest.Start(t, mcptest.WithParameter(t, mcptest.Through(t, mcptest.Demo(t), only), "connect_timeout", "2"))
	c.Read("SELECT 1").OK()
	only.BlackHole()
	for range 2 { // on the pooled connection, then on a new one
		mcptest.Lacks(t, c.Read("SELECT 1").Fails("frozen", only.Address()).Text, "narrow")
	}
	only.Up()
	c.Read("SELECT 1").OK()
}

// refusingHost has no TLS, and answers every login with an error.
func refusingHost(t *testing.T, code, message string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	mcptest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			backend := pgproto3.NewBackend(socket, socket)
			if request, _ := backend.ReceiveStartupMessage(); fmt.Sprintf("%T", request) == "*pgproto3.SSLRequest" {
				_, _ = socket.Write([]byte("N"))
			} else {
				backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: code, Message: message})
				_ = backend.Flush()
			}
			_ = socket.Close()
		}
	}()
	return "postgresql://root@" + listener.Addr().String()
}

func TestConnectionFailuresAreToldApart(t *testing.T) {
	down := mcptest.NewProxy(t, mcptest.Address(t, mcptest.Demo(t)))
	down.Down()
	draining := refusingHost(t, "57P03", "server is not accepting clients")
	for _, c := range []struct {
		uri, advice   string
		misconfigured bool
	}{
		{draining, "not accepting connections", false},
		{draining + "?sslmode=require", "has no TLS", true},
		{draining + "," + down.Address(), "not accepting connections", false},
		{refusingHost(t, "XXUUU", "password authentication failed for user root"), "user and password", true},
		{refusingHost(t, "XXUUU", `operation "get-user-timeout" timed out after 10s`), "not accepting connections", false},
		{refusingHost(t, "53300", "sorry, too many clients already"), "connection limit", false},
		{kwdbtest.WithDatabase(mcptest.Demo(t), "absent"), "Check the user, database", true},
		{"postgresql://root@" + down.Address(), "is running", false},
	} {
		_, err := open(t, c.uri, 1).Engine(t.Context())
		failure, ok := errors.AsType[*database.ConnectError](err)
		if !ok || failure.IsMisconfigured() != c.misconfigured || !strings.Contains(err.Error(), c.advice) {
			t.Errorf("want %q, misconfigured %v; got %v", c.advice, c.misconfigured, err)
		}
	}
}
