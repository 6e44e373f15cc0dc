package kwdbtest

import (
	"context"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// Client is a connection from the code under test, past its start-up message.
type Client struct {
	*pgproto3.Backend
	conn       net.Conn
	login      login
	parameters map[string]string // run-time parameters
}

// Accept hands each connection to a new loopback port to handle, and closes it afterwards. The end of the test
// closes them all, and waits for handle.
func Accept(t testing.TB, handle func(context.Context, net.Conn)) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	// Not t.Context: that ends before the clean-ups that drop the test's databases.
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		listener.Close()
		running.Wait()
	})
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				handle(ctx, conn)
			})
		}
	})
	return listener.Addr().String()
}

// serve hands each client to handle until the test ends, and returns the connection string.
func serve(t testing.TB, as login, handle func(context.Context, *Client)) string {
	t.Helper()
	address := Accept(t, func(ctx context.Context, conn net.Conn) {
		if c := Greet(conn); c != nil {
			handle(ctx, c)
		}
	})
	u := url.URL{Scheme: "postgresql", User: url.User(as.User), Host: address, Path: "/" + as.Database, RawQuery: "sslmode=disable"}
	return u.String()
}

// Greet declines encryption, and reads the start-up message. It returns nil for a cancel request or a client that left.
func Greet(conn net.Conn) *Client {
	backend := pgproto3.NewBackend(conn, conn)
	for {
		message, _ := backend.ReceiveStartupMessage()
		switch m := message.(type) {
		case *pgproto3.SSLRequest, *pgproto3.GSSEncRequest:
			_, _ = conn.Write([]byte("N")) // a failure shows at the next read
		case *pgproto3.StartupMessage:
			as := login{User: m.Parameters["user"], Database: m.Parameters["database"]}
			delete(m.Parameters, "user")
			delete(m.Parameters, "database")
			return &Client{Backend: backend, conn: conn, login: as, parameters: m.Parameters}
		default:
			return nil
		}
	}
}

// Next returns the client's next message, or nil once it has left.
func (c *Client) Next() pgproto3.FrontendMessage {
	message, err := c.Receive()
	if _, leaving := message.(*pgproto3.Terminate); leaving || err != nil {
		return nil
	}
	return message
}

// answer sends replies. A client that has left shows at the next read.
func (c *Client) answer(replies ...reply) {
	for _, r := range replies {
		for _, message := range r.messages() {
			c.Send(message)
		}
	}
	_ = c.Flush()
}

// admit answers the start-up message, asking for no password, and reports whether the client is in.
func (c *Client) admit(e *exchange) bool {
	if !e.Closed {
		c.Send(&pgproto3.AuthenticationOk{})
		c.Send(&pgproto3.BackendKeyData{SecretKey: make([]byte, 4)})
	}
	c.answer(e.Reply...)
	return !e.Closed
}
