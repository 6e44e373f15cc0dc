package database_test

import (
	"cmp"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// fakeNode stands in for KWDB where a real one cannot be made to fail. It accepts every statement but SET.
type fakeNode struct {
	port string
	// setFailure is the SQLSTATE that a SET fails with.
	setFailure string

	mu sync.Mutex
	// received is the first word of each statement, by connection.
	received [][]string
}

func startFakeNode(t *testing.T, setFailure string) *fakeNode {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	mcptest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	node := &fakeNode{setFailure: setFailure}
	_, node.port, _ = net.SplitHostPort(listener.Addr().String())
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go node.serve(socket)
		}
	}()
	return node
}

func (n *fakeNode) serve(socket net.Conn) {
	defer socket.Close()
	backend := pgproto3.NewBackend(socket, socket)
	if _, err := backend.ReceiveStartupMessage(); err != nil {
		return
	}
	n.mu.Lock()
	connection := len(n.received)
	n.received = append(n.received, nil)
	n.mu.Unlock()
	note := func(sql string) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.received[connection] = append(n.received[connection], strings.Fields(sql)[0])
	}
	prepared := map[string]string{}
	ready := &pgproto3.ReadyForQuery{TxStatus: 'I'}
	backend.Send(&pgproto3.AuthenticationOk{})
	backend.Send(&pgproto3.ParameterStatus{Name: "kwdb_version", Value: "3.2.1"})
	backend.Send(ready)
	for backend.Flush() == nil {
		switch message, _ := backend.Receive(); message := message.(type) {
		case *pgproto3.Query:
			if strings.HasPrefix(message.String, "SET") {
				note(message.String)
				backend.Send(&pgproto3.ErrorResponse{Severity: "ERROR", Code: n.setFailure, Message: "no"})
			}
			backend.Send(ready)
		case *pgproto3.Parse:
			prepared[message.Name] = message.Query
			backend.Send(&pgproto3.ParseComplete{})
		case *pgproto3.Describe:
			if message.ObjectType == 'S' {
				backend.Send(&pgproto3.ParameterDescription{})
			}
			backend.Send(&pgproto3.NoData{})
		case *pgproto3.Bind:
			note(prepared[message.PreparedStatement])
			backend.Send(&pgproto3.BindComplete{})
		case *pgproto3.Execute:
			backend.Send(&pgproto3.CommandComplete{CommandTag: []byte("INSERT 0 1")})
		case *pgproto3.Sync:
			backend.Send(ready)
		default:
			return
		}
	}
}

func (n *fakeNode) statements() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return fmt.Sprint(n.received[1:]) // the first login only finds out the engine
}

func open(t *testing.T, uri string, maxConnections int) *database.Tenant {
	t.Helper()
	tenants, err := database.Open(database.Options{DefaultURI: uri, MaxConnections: maxConnections})
	mcptest.Must(t, err)
	t.Cleanup(tenants.Close)
	tenant, err := tenants.For("")
	mcptest.Must(t, err)
	return tenant
}

func (n *fakeNode) uri() string { return "postgresql://root@localhost:" + n.port + "?sslmode=disable" }

func write(t *testing.T, tenant *database.Tenant, sql string, params ...[]byte) (database.Written, error) {
	t.Helper()
	verdict, err := tenant.Classify(t.Context(), sql, sqltext.KindWrite)
	mcptest.Must(t, err)
	script, ok := verdict.Script()
	if !ok {
		t.Fatalf("%s: %s", sql, verdict.Reason)
	}
	return tenant.Write(t.Context(), script, params, &result.Rows{})
}

func TestInsertStopsIfTheDirectPathStaysOn(t *testing.T) {
	for code, want := range map[string]string{"XX000": "[[SET]]", "57014": "[[SET]]", "42704": "[[SET INSERT]]"} {
		node := startFakeNode(t, code)
		_, err := write(t, open(t, node.uri(), 1), "INSERT INTO r VALUES ($1)", []byte("1"))
		mcptest.Equal(t, node.statements(), want)
		mcptest.Equal(t, strings.HasPrefix(fmt.Sprint(err), "nothing was sent"), want == "[[SET]]")
	}
}

func TestWritesNeverFollowAReadOnOneConnection(t *testing.T) {
	const read = "BEGIN SELECT ROLLBACK"
	for maxConnections, want := range map[int]string{
		4: "[[" + read + " " + read + "] [UPDATE UPDATE]]",
		1: "[[" + read + "] [UPDATE " + read + "] [UPDATE]]",
	} {
		node := startFakeNode(t, "")
		tenant := open(t, node.uri(), maxConnections)
		for range 2 {
			_, readErr := tenant.Query(t.Context(), "SELECT 1")
			_, writeErr := write(t, tenant, "UPDATE a SET s = $1", []byte("1"))
			mcptest.Must(t, cmp.Or(readErr, writeErr))
		}
		mcptest.Equal(t, node.statements(), want)
	}
}

func TestPlaceNamesTheHostThatAnswered(t *testing.T) {
	node := startFakeNode(t, "")
	down := mcptest.NewProxy(t, "127.0.0.1:"+node.port)
	down.Down()
	tenant := open(t, "postgresql://root@"+down.Address()+",localhost:"+node.port+"?sslmode=disable", 1)
	_, host := tenant.Place()
	mcptest.Equal(t, host, down.Address())
	written, err := write(t, tenant, "DELETE FROM a")
	mcptest.Must(t, err)
	mcptest.Equal(t, written.Host, "localhost:"+node.port)
	name, host := tenant.Place()
	mcptest.Equal(t, name+" "+host, "defaultdb localhost:"+node.port)
}
