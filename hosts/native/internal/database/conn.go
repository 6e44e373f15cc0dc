package database

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

const (
	closeTimeout = time.Second
	maxNotices   = 10
)

// conn is one connection. Its statements run under context.Background: pgx would stop one with a
// CancelRequest, which KWDB ignores, so a context that ends calls abort instead.
type conn struct {
	pg        *pgconn.PgConn
	socket    *countingSocket
	tenant    *Tenant
	engine    Engine
	host      *host
	zone      *sessionZone
	viaPooler bool
	idleSince time.Time
	notices   []string
	// unfitForWrites is set by a read on KWDB, whose ROLLBACK does not undo a set_config that a view hides.
	unfitForWrites         bool
	hasPreparedTransaction bool

	aborted atomic.Bool
	// frozen and unansweredSince are the watchdog's findings.
	frozen          atomic.Bool
	unansweredSince atomic.Pointer[time.Time]
}

// connect opens a connection, and keeps what it learnt of the database.
func connect(ctx context.Context, t *Tenant) (*conn, error) {
	c, err := t.hosts.connect(ctx, false)
	if err != nil && t.settings.prefersStandby() {
		c, err = t.hosts.connect(ctx, true)
	}
	if err != nil {
		return nil, &ConnectError{err}
	}
	c.tenant = t
	if _, isEncrypted := c.pg.Conn().(*tls.Conn); isEncrypted {
		t.hasUsedTLS.Store(true)
	}
	t.engine.Store(new(c.engine))
	t.latestHost.Store(&c.host.name)
	t.learnZone(c.zone)
	return c, nil
}

func (h *host) connect(ctx context.Context, anyRole bool) (*conn, error) {
	c := &conn{host: h, viaPooler: h.isPooler.Load()}
	err := c.logInUnvectorized(ctx, anyRole)
	if !c.viaPooler {
		if err == nil {
			err = c.refusePooler(ctx)
		}
		if errors.Is(err, errPooler) || isRefusedStartupParameter(err) { // it needs other start-up parameters
			h.isPooler.Store(true)
			return h.connect(ctx, anyRole)
		}
	}
	if err != nil {
		return nil, err
	}
	zone := c.pg.ParameterStatus("TimeZone")
	if c.viaPooler {
		zone = cmp.Or(h.config.RuntimeParams["timezone"], zone, "UTC")
	}
	c.zone = newSessionZone(zone, c.engine.Dialect)
	return c, nil
}

func (c *conn) logIn(ctx context.Context, anyRole, expectsKWDB bool) (err error) {
	config := c.host.config.Copy()
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if len(c.notices) < maxNotices {
			c.notices = append(c.notices, result.Cut(notice.Message, 300))
		}
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := c.host.config.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &countingSocket{Conn: socket}, nil
	}
	if anyRole {
		config.ValidateConnect = nil
	}
	if expectsKWDB {
		config.RuntimeParams[vectorizeSetting] = vectorizeOff
	}
	if c.viaPooler {
		maps.DeleteFunc(config.RuntimeParams, isUntracked)
	}
	if c.pg, err = pgconn.ConnectConfig(ctx, config); err != nil {
		return err
	}
	socket := c.pg.Conn()
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	c.socket = socket.(*countingSocket)
	c.engine = Engine{sqltext.KWDB, c.pg.ParameterStatus("kwdb_version")}
	if c.engine.Version == "" {
		c.engine = Engine{sqltext.PostgreSQL, c.pg.ParameterStatus("server_version")}
	}
	return nil
}

// abort stops the running statement from any goroutine. KWDB stops when the socket closes; pgx, when
// its read fails, sends the CancelRequest that PostgreSQL needs. A pooler must get that request first.
func (c *conn) abort() {
	c.aborted.Store(true)
	if c.viaPooler && c.engine.Dialect == sqltext.PostgreSQL && !c.frozen.Load() {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = c.pg.CancelRequest(ctx)
	}
	_ = c.socket.Close()
}

// isCurrent is false once new statements belong on another host, or may belong in another zone.
func (c *conn) isCurrent() bool {
	return c.tenant.hosts.prefers(c.host) && !c.tenant.isOutdated(c.zone)
}

// reusable also checks the time zone, since the database reports a change of it unasked.
func (c *conn) reusable() bool {
	sound := !c.aborted.Load() && !c.pg.IsClosed() && !c.pg.IsBusy()
	keepsZone := c.viaPooler || c.pg.ParameterStatus("TimeZone") == c.zone.setting // behind a pooler, each call sets it
	return sound && c.pg.TxStatus() == 'I' && keepsZone
}

// close returns once the database has let go, so that a successor never takes it over the cap.
func (c *conn) close() {
	if c.pg.IsClosed() {
		select {
		case <-c.pg.CleanupDone():
		case <-time.After(closeTimeout):
		}
		return
	}
	if c.host.hasFailed() { // it may never answer
		_ = c.socket.Close()
		return
	}
	socket := c.pg.Conn()
	_ = socket.SetDeadline(time.Now().Add(closeTimeout))
	c.pg.Frontend().Send(&pgproto3.Terminate{})
	if c.pg.Frontend().Flush() == nil {
		_, _ = io.Copy(io.Discard, socket)
	}
	_ = socket.Close()
}
