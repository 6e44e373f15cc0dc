// Package ws is the debug console: one page, and a WebSocket that gives it the wasm core's verdicts and
// an MCP server's answers.
package ws

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"kwdb-mcp-server/hosts/native/transport"
	"kwdb-mcp-server/hosts/wasm"
	"kwdb-mcp-server/hosts/ws/page"
)

// ClientName is how the console's calls appear in the server's history.
const ClientName = "kwdb-mcp-console"

const (
	maxPeers           = 32
	defaultPeerTimeout = 30 * time.Second
	// defaultLimit is the server's own default. A result's metadata shows the LIMIT that was really added.
	defaultLimit          = 20
	contentSecurityPolicy = "default-src 'self'; img-src 'self' data:; connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
)

// Options configure a Console.
type Options struct {
	Runner *wasm.Runner
	// ServerURL is an MCP endpoint, and Headers ("Name: value") go with every request to it.
	ServerURL string
	Headers   []string
	// Token must be in the URL of the page and of /ws.
	Token   string
	Version string
	// PeerTimeout is how long a browser may leave a ping or a message waiting. The default is 30 s.
	PeerTimeout time.Duration
	// DefaultLimit is the server's --default-limit, for verdicts. Nil means the server's own default.
	DefaultLimit *int
}

// Console is an http.Handler for a loopback port.
type Console struct {
	options Options
	server  *upstream
	routes  *http.ServeMux
	open    context.Context
	close   context.CancelFunc
	slots   chan struct{}
	peers   sync.WaitGroup
}

// New builds a console. It connects to the server when a page first needs it.
func New(o Options) (*Console, error) {
	if o.Token == "" {
		return nil, errors.New("the console needs a token")
	}
	o.Version, o.PeerTimeout = cmp.Or(o.Version, "dev"), cmp.Or(o.PeerTimeout, defaultPeerTimeout)
	o.DefaultLimit = cmp.Or(o.DefaultLimit, new(defaultLimit))
	server, err := newUpstream(o)
	if err != nil {
		return nil, err
	}
	c := &Console{options: o, server: server, routes: http.NewServeMux(), slots: make(chan struct{}, maxPeers)}
	c.open, c.close = context.WithCancel(context.Background())
	files := http.FileServerFS(page.Files)
	c.routes.Handle("GET /{$}", c.withToken(files))
	c.routes.Handle("GET /ws", c.withToken(http.HandlerFunc(c.socket)))
	c.routes.Handle("GET /download/{secret}/{name}", c.withToken(http.HandlerFunc(c.download)))
	c.routes.Handle("GET /assets/", files) // an ES module's imports cannot carry the token, and hold no data
	return c, nil
}

// Close drops every page and cancels its calls.
func (c *Console) Close() {
	c.close()
	c.peers.Wait()
	c.server.link.Close()
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	switch origin := r.Header.Get("Origin"); {
	case !transport.IsLoopback((&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, "forbidden: the Host header does not name this machine", http.StatusForbidden)
	case origin != "" && !strings.EqualFold(origin, "http://"+r.Host):
		http.Error(w, "forbidden: only the console's own page may use it", http.StatusForbidden)
	default:
		c.routes.ServeHTTP(w, r)
	}
}

func (c *Console) withToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(c.options.Token)) != 1 {
			http.Error(w, "forbidden: open the address that the console printed, with its ?token=", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (c *Console) socket(w http.ResponseWriter, r *http.Request) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	default:
		http.Error(w, "too many open console pages: close one", http.StatusServiceUnavailable)
		return
	}
	c.peers.Add(1)
	defer c.peers.Done()
	if conn, err := (&websocket.Upgrader{}).Upgrade(w, r, nil); err == nil { // which answers a failure itself
		c.serve(conn)
	}
}
