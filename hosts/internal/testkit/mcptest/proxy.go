package mcptest

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
)

// Proxy is a TCP proxy on loopback whose faults a test controls.
type Proxy struct {
	address string
	target  string
	down    atomic.Bool
	silent  atomic.Bool
	cutAt   atomic.Pointer[string]
	sockets sync.Map // the open ones, on both sides

	mu   sync.Mutex
	sent []byte // all that clients have sent
}

// NewProxy forwards to target until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	p := &Proxy{target: target}
	p.address = kwdbtest.Accept(t, p.serve)
	t.Cleanup(p.Down)
	return p
}

// Address is the proxy's host and port.
func (p *Proxy) Address() string { return p.address }

// Down cuts every connection, and every new one until Up.
func (p *Proxy) Down() {
	p.down.Store(true)
	// Close returns at once if another goroutine began it, while a read may still get through.
	for p.Connections() > 0 {
		for socket := range p.sockets.Range {
			_ = socket.(net.Conn).Close()
		}
		time.Sleep(time.Millisecond)
	}
}

// Up ends every fault.
func (p *Proxy) Up() {
	p.down.Store(false)
	p.silent.Store(false)
}

// BlackHole swallows whatever either side sends, until Up.
func (p *Proxy) BlackHole() { p.silent.Store(true) }

// CutAt cuts, once, the connection on which the server sends the text, before the text arrives.
func (p *Proxy) CutAt(text string) { p.cutAt.Store(&text) }

// Connections is how many connections are open.
func (p *Proxy) Connections() (n int) {
	for range p.sockets.Range {
		n++
	}
	return (n + 1) / 2
}

func (p *Proxy) serve(_ context.Context, client net.Conn) {
	if p.down.Load() {
		return
	}
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	go p.forward(server, io.TeeReader(client, writerFunc(p.remember)))
	p.forward(client, io.TeeReader(server, writerFunc(p.watch)))
}

func (p *Proxy) watch(b []byte) (int, error) {
	if text := p.cutAt.Load(); text != nil && bytes.Contains(b, []byte(*text)) && p.cutAt.CompareAndSwap(text, nil) {
		return 0, net.ErrClosed
	}
	return len(b), nil
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func (p *Proxy) remember(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent = append(p.sent, b...)
	return len(b), nil
}

// Count is how often clients have sent the text.
func (p *Proxy) Count(text string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return bytes.Count(p.sent, []byte(text))
}

func (p *Proxy) forward(to net.Conn, from io.Reader) {
	p.sockets.Store(to, nil)
	defer p.sockets.Delete(to)
	defer to.Close()
	_, _ = io.Copy(writerFunc(func(b []byte) (int, error) {
		if p.silent.Load() {
			return len(b), nil
		}
		return to.Write(b)
	}), from)
}

// Address is the host and port of a URL.
func Address(t testing.TB, uri string) string {
	t.Helper()
	u, err := url.Parse(uri)
	Must(t, err)
	return u.Host
}

// Through returns the URL with the proxy in the place of its host.
func Through(t testing.TB, uri string, p *Proxy) string {
	t.Helper()
	return strings.Replace(uri, Address(t, uri), p.Address(), 1)
}
