package database

import (
	"context"
	"io"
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
	tenant    *Tenant
	engine    Engine
	host      string
	idleSince time.Time
	aborted   atomic.Bool
	notices   []string
	zone      *sessionZone
	// unfitForWrites is set by a read on KWDB, whose ROLLBACK does not undo a set_config that a view hides.
	unfitForWrites bool
}

func connect(ctx context.Context, t *Tenant) (*conn, error) {
	c := &conn{tenant: t}
	config := t.config.Copy()
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if len(c.notices) < maxNotices {
			c.notices = append(c.notices, result.Cut(notice.Message, 300))
		}
	}
	found := lookups{}
	config.LookupFunc = found.recording(config.LookupFunc)
	var err error
	if c.pg, err = pgconn.ConnectConfig(ctx, config); err != nil {
		return nil, &ConnectError{err}
	}
	engine := Engine{sqltext.KWDB, c.pg.ParameterStatus("kwdb_version")}
	if engine.Version == "" {
		engine = Engine{sqltext.PostgreSQL, c.pg.ParameterStatus("server_version")}
	}
	host := found.hostAt(c.pg.Conn().RemoteAddr(), config)
	c.engine, c.host, c.zone = engine, host, newSessionZone(c.pg.ParameterStatus("TimeZone"), engine.Dialect)
	t.learnZone(c.zone)
	t.engine.Store(&engine)
	t.latestHost.Store(&host)
	return c, nil
}

// abort stops the running statement from any goroutine. KWDB stops when the socket closes; pgx, when
// its read fails, sends the CancelRequest that PostgreSQL needs.
func (c *conn) abort() {
	c.aborted.Store(true)
	_ = c.pg.Conn().Close()
}

// watch aborts the connection if ctx ends before the returned function is called.
func (c *conn) watch(ctx context.Context) (done func()) {
	stop := context.AfterFunc(ctx, c.abort)
	return func() {
		if !stop() {
			c.aborted.Store(true)
		}
	}
}

// reusable also checks the time zone, since the database reports a change of it unasked.
func (c *conn) reusable() bool {
	sound := !c.aborted.Load() && !c.pg.IsClosed() && !c.pg.IsBusy()
	return sound && c.pg.TxStatus() == 'I' && c.pg.ParameterStatus("TimeZone") == c.zone.setting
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
	socket := c.pg.Conn()
	_ = socket.SetDeadline(time.Now().Add(closeTimeout))
	c.pg.Frontend().Send(&pgproto3.Terminate{})
	if c.pg.Frontend().Flush() == nil {
		_, _ = io.Copy(io.Discard, socket)
	}
	_ = socket.Close()
}
