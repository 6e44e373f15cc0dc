package kwdbtest

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/result"
)

const (
	kwdbPrefix     = "KWDB "
	connectTimeout = time.Minute
)

// proxy passes clients on to a real node, and keeps what was said.
type proxy struct {
	t      testing.TB
	config *pgconn.Config
	header header

	mu        sync.Mutex
	exchanges []*exchange
	err       error // why the exchanges cannot be replayed
}

func newProxy(t testing.TB, connString string) *proxy {
	t.Helper()
	config, err := pgconn.ParseConfig(connString)
	if err != nil {
		t.Fatalf("KWDB_URL: %v", err)
	}
	p := &proxy{t: t, config: config, header: header{login: login{config.User, config.Database}}}
	node, err := p.connect(t.Context(), p.header.login, nil)
	if err != nil {
		t.Fatalf("KWDB_URL: %v", err)
	}
	defer node.Conn.Close()
	p.header.Node = "PostgreSQL " + node.ParameterStatuses["server_version"]
	if version, ok := node.ParameterStatuses["kwdb_version"]; ok {
		p.header.Node = kwdbPrefix + version
	}
	return p
}

func (p *proxy) start() string { return serve(p.t, p.header.login, p.handle) }

// saveOnSuccess must come before start, so that its clean-up runs once every connection has ended.
func (p *proxy) saveOnSuccess(path string) {
	p.t.Cleanup(func() {
		if p.t.Failed() || p.t.Skipped() {
			return
		}
		if err := p.save(path); err != nil {
			p.t.Errorf("not recorded: %v", err)
		}
	})
}

// externFolder is where the recorded node kept its files, which its errors name.
var externFolder = regexp.MustCompile(` /[^\s"]*/extern/`)

func (p *proxy) save(path string) error {
	content, err := encodeRecording(p.header, p.exchanges)
	if err := errors.Join(p.err, err); err != nil {
		return err
	}
	if quoted, _ := result.Marshal(p.config.Password); p.config.Password != "" && bytes.Contains(content, quoted[1:len(quoted)-1]) {
		return errors.New("KWDB_URL's password appears in the SQL or the results")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, externFolder.ReplaceAll(content, []byte(" /store/extern/")), 0o644)
}

func (p *proxy) connect(ctx context.Context, as login, parameters map[string]string) (*pgconn.HijackedConn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	config := p.config.Copy()
	config.User, config.Database = as.User, as.Database
	maps.Copy(config.RuntimeParams, parameters)
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := conn.SyncConn(ctx); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn.Hijack()
}

func (p *proxy) handle(ctx context.Context, c *Client) {
	startup := p.header.newExchange(c.login, c.startup())
	node, err := p.connect(ctx, c.login, c.parameters)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		startup.Closed = true
		startup.Reply = []reply{{Error: &report{Severity: refusal.Severity, Code: refusal.Code, Message: refusal.Message, Hint: refusal.Hint}}}
	} else if err != nil {
		if ctx.Err() == nil {
			p.t.Errorf("KWDB_URL: %v", err)
		}
		return
	} else {
		startup.Reply = []reply{{Status: node.ParameterStatuses}, {Ready: string(node.TxStatus)}}
	}
	p.mu.Lock()
	p.exchanges = append(p.exchanges, startup)
	p.mu.Unlock()
	if c.admit(startup) {
		(&relay{proxy: p, client: c, node: node}).run(ctx)
	}
}

// relay joins one client to its own connection to the node.
type relay struct {
	*proxy
	client  *Client
	node    *pgconn.HijackedConn
	pending []*exchange // sent and not yet answered in full, oldest first; guarded by mu
}

func (r *relay) run(ctx context.Context) {
	ctx, clientLeft := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { r.node.Conn.Close() })
	var requests sync.WaitGroup
	requests.Go(func() {
		defer clientLeft()
		r.forwardRequests()
	})
	nodeLeft := r.forwardReplies() && ctx.Err() == nil
	r.client.conn.Close()
	requests.Wait()

	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.pending) > 0 {
		r.pending[0].Closed = nodeLeft
		// A replay never gets past the batch that was cut short.
		r.exchanges = slices.DeleteFunc(r.exchanges, func(e *exchange) bool { return slices.Contains(r.pending[1:], e) })
	}
}

func (r *relay) forwardRequests() {
	batches := newBatcher()
	for message := r.client.Next(); message != nil; message = r.client.Next() {
		if batch := batches.add(message); batch != nil {
			e := r.header.newExchange(r.client.login, batch)
			r.mu.Lock()
			r.pending = append(r.pending, e)
			if !isPing(batch) {
				r.exchanges = append(r.exchanges, e)
			}
			r.mu.Unlock()
		}
		r.node.Frontend.Send(message)
		_ = r.node.Frontend.Flush() // forwardReplies sees a node that has left
	}
}

// forwardReplies reports whether it was the connection to the node that ended, and not the client's.
func (r *relay) forwardReplies() bool {
	var replies []reply // they can start before the batch's Sync has been read
	defer func() { r.attach(replies) }()
	for {
		message, err := r.node.Frontend.Receive()
		if err != nil {
			return true
		}
		kept, err := newReply(message)
		if err != nil {
			r.mu.Lock()
			r.err = err
			r.mu.Unlock()
		}
		if replies = append(replies, kept); kept.Ready != "" {
			r.attach(replies)
			replies = nil
		}
		r.client.Send(message)
		if err := r.client.Flush(); err != nil {
			return false
		}
	}
}

// attach gives replies to the oldest pending exchange, and retires it if they are complete.
func (r *relay) attach(replies []reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.pending) == 0 {
		return
	}
	r.pending[0].Reply = replies
	if r.pending[0].txStatus() != "" {
		r.pending = r.pending[1:]
	}
}
