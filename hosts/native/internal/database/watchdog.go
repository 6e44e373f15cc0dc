package database

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// A slow statement and a frozen host look the same on the statement's own connection. They differ on a
// new one: a running database answers a request for TLS at once, with no login and whatever its load.
const (
	// quietTime is how long a connection may bring nothing before its host is probed.
	quietTime    = time.Second
	probeTimeout = 2 * time.Second
	// promptAnswer is how long a probe may have been waiting, when a call times out, without the host being blamed.
	promptAnswer = 500 * time.Millisecond
)

// patience is how many probes in a row a host may leave unanswered before a statement is given up.
type patience int

const (
	withOtherHosts patience = 1
	withOneHost    patience = 2
	// forSentWrite is the longest: to give up leaves the write's outcome unknown.
	forSentWrite patience = 4
)

// readPatience is for statements that can be sent again.
func (t *Tenant) readPatience() patience {
	if len(t.hosts) > 1 {
		return withOtherHosts
	}
	return withOneHost
}

// silentHostError is a host that stopped answering while a statement was on it.
type silentHostError struct{ host string }

func (e silentHostError) Unwrap() error { return errConnectionLost }
func (e silentHostError) Error() string {
	return "timeout: no answer from the database at " + e.host + ", on a new connection either. " +
		"The statement is not the cause: the host is frozen or overloaded, or the network drops packets."
}

// countingSocket shows whether anything has arrived.
type countingSocket struct {
	net.Conn
	reads atomic.Int64
}

func (s *countingSocket) Read(b []byte) (int, error) {
	n, err := s.Conn.Read(b)
	s.reads.Add(1)
	return n, err
}

// watch aborts the connection if ctx ends, or its host stops answering, before done is called.
func (c *conn) watch(ctx context.Context, allowed patience) (done func()) {
	stop := context.AfterFunc(ctx, c.abort)
	watching, stopWatching := context.WithCancel(context.Background())
	var prober sync.WaitGroup
	prober.Add(1)
	timer := time.AfterFunc(quietTime, func() {
		defer prober.Done()
		c.probeWhileQuiet(watching, allowed)
	})
	return func() {
		if !stop() {
			c.aborted.Store(true)
		}
		stopWatching()
		if !timer.Stop() {
			prober.Wait() // it must not abort the connection's next statement
			c.unansweredSince.Store(nil)
		}
	}
}

func (c *conn) probeWhileQuiet(ctx context.Context, allowed patience) {
	for missed := patience(0); ctx.Err() == nil; {
		reads := c.socket.reads.Load()
		c.unansweredSince.CompareAndSwap(nil, new(time.Now()))
		if !c.probeGoesUnanswered(ctx) || c.socket.reads.Load() != reads {
			missed = 0
			c.unansweredSince.Store(nil)
			c.waitForQuiet(ctx)
			continue
		}
		c.host.markFailed()
		if missed++; missed == allowed {
			c.frozen.Store(true)
			c.abort()
			return
		}
	}
}

func (c *conn) waitForQuiet(ctx context.Context) {
	for reads := int64(-1); reads != c.socket.reads.Load() && ctx.Err() == nil; {
		reads = c.socket.reads.Load()
		select {
		case <-ctx.Done():
		case <-time.After(quietTime):
		}
	}
}

// hostIsSilent also holds before the watchdog has run out of patience, for a call with a short timeout.
func (c *conn) hostIsSilent() bool {
	since := c.unansweredSince.Load()
	return c.frozen.Load() || since != nil && time.Since(*since) > promptAnswer
}

// probeGoesUnanswered is false for a host that refuses or hangs up: it may still finish its statements.
func (c *conn) probeGoesUnanswered(watching context.Context) bool {
	ctx, cancel := context.WithTimeout(watching, probeTimeout)
	defer cancel()
	address := c.socket.RemoteAddr()
	socket, err := c.host.config.DialFunc(ctx, address.Network(), address.String())
	if err == nil {
		defer socket.Close()
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		err = askForTLS(socket, c.host.config.TLSConfig)
	}
	unrouted := errors.Is(err, syscall.EHOSTUNREACH) || errors.Is(err, syscall.ENETUNREACH)
	return err != nil && watching.Err() == nil && (ctx.Err() != nil || unrouted)
}

func askForTLS(socket net.Conn, config *tls.Config) error {
	frontend := pgproto3.NewFrontend(socket, socket)
	frontend.Send(&pgproto3.SSLRequest{})
	if err := frontend.Flush(); err != nil {
		return err
	}
	var answer [1]byte
	_, err := socket.Read(answer[:])
	if answer[0] == 'S' && config != nil {
		_ = tls.Client(socket, config).Handshake() // PostgreSQL logs an error for a client that leaves before it
	}
	return err
}
