package mcptest

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy is a TCP proxy on loopback whose faults a test controls.
type Proxy struct {
	listener net.Listener
	target   string
	down     atomic.Bool
	sockets  sync.Map // the open ones, on both sides
}

// NewProxy forwards to target until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	p := &Proxy{listener: listener, target: target}
	t.Cleanup(func() {
		_ = listener.Close()
		p.Down()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

// Address is the proxy's host and port.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Down cuts every connection, and every new one until Up.
func (p *Proxy) Down() {
	p.down.Store(true)
	for socket := range p.sockets.Range {
		_ = socket.(net.Conn).Close()
	}
}

// Up ends every fault.
func (p *Proxy) Up() { p.down.Store(false) }

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	if p.down.Load() {
		return
	}
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	go p.forward(server, client)
	p.forward(client, server)
}

func (p *Proxy) forward(to, from net.Conn) {
	p.sockets.Store(to, nil)
	defer p.sockets.Delete(to)
	defer to.Close()
	_, _ = io.Copy(to, from)
}
