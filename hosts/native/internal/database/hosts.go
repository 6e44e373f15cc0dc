package database

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// headStart is how long a host has to itself before the next one is tried beside it.
	headStart = 1500 * time.Millisecond
	// recheckInterval is the least time between two tries, in the background, of a host that failed.
	recheckInterval = 3 * time.Second
)

// host is one entry of a connection string's host list.
type host struct {
	// name is host:port as the string spells it, or the path of a unix socket.
	name string
	// config leads to this host alone.
	config *pgconn.Config

	// failedAt is nil while the host is taken to work.
	failedAt   atomic.Pointer[time.Time]
	rechecking atomic.Bool
	// isPooler is set once the host is known for one.
	isPooler atomic.Bool
	// isKWDB says that the last direct login found KWDB.
	isKWDB atomic.Bool
}

func (h *host) markFailed()     { h.failedAt.Store(new(time.Now())) }
func (h *host) hasFailed() bool { return h.failedAt.Load() != nil }

// hostList is a tenant's hosts, in the order of preference.
type hostList []*host

// HostCount is how many hosts the tenant's connection string lists.
func (t *Tenant) HostCount() int { return len(t.hosts) }

func newHostList(config *pgconn.Config) hostList {
	var hosts hostList
	for _, target := range targetsOf(config) {
		_, name := pgconn.NetworkAddress(target.Host, target.Port)
		if last := len(hosts) - 1; last >= 0 && hosts[last].name == name { // its other TLS mode
			hosts[last].config.Fallbacks = append(hosts[last].config.Fallbacks, target)
			continue
		}
		alone := config.Copy()
		alone.Host, alone.Port, alone.TLSConfig, alone.Fallbacks = target.Host, target.Port, target.TLSConfig, nil
		hosts = append(hosts, &host{name: name, config: alone})
	}
	return hosts
}

// prefers reports whether new statements belong on h: it is the first host that has not failed, or all have.
func (l hostList) prefers(h *host) bool {
	first := slices.IndexFunc(l, func(h *host) bool { return !h.hasFailed() })
	return first < 0 || l[first] == h
}

// recheck tries the failed hosts that come before the one in use, so that no call has to wait for them.
func (l hostList) recheck(inUse *host) {
	for _, h := range l[:slices.Index(l, inUse)] {
		failedAt := h.failedAt.Load()
		if failedAt == nil || time.Since(*failedAt) < recheckInterval || !h.rechecking.CompareAndSwap(false, true) {
			continue
		}
		go func() {
			defer h.rechecking.Store(false)
			ctx, cancel := context.WithTimeout(context.Background(), headStart)
			defer cancel()
			if c, err := h.connect(ctx, false); err != nil {
				h.markFailed()
			} else {
				c.close()
				h.failedAt.Store(nil)
			}
		}()
	}
}

// attempt is how a connection to one host turned out.
type attempt struct {
	host *host
	conn *conn
	err  error
}

// connect gives a connection to the first host that answers; those that failed before come last.
// anyRole sets target_session_attrs aside.
func (l hostList) connect(ctx context.Context, anyRole bool) (*conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	queue := l.workingFirst()
	finished := make(chan attempt, len(queue))
	var failures []error
	started := 0
	for len(failures) < len(queue) {
		var nextTurn <-chan time.Time
		if started < len(queue) {
			h := queue[started]
			go func() {
				c, err := h.connect(ctx, anyRole)
				finished <- attempt{h, c, err}
			}()
			started++
			if h.hasFailed() && started < len(queue) {
				continue // so have the rest, and none deserves a head start
			}
			nextTurn = time.After(headStart)
		}
		select {
		case <-nextTurn:
		case done := <-finished:
			anotherHostMayDo := done.err != nil && faultOf(done.err) != faultLogin
			if anotherHostMayDo {
				failures = append(failures, done.err)
				if ctx.Err() == nil {
					done.host.markFailed()
				}
				continue
			}
			go closeLateConnections(finished, started-len(failures)-1)
			if done.err == nil {
				l.makePreferred(done.host)
			}
			return done.conn, done.err
		}
	}
	return nil, errors.Join(failures...)
}

func (l hostList) workingFirst() hostList {
	var working, failed hostList
	for _, h := range l {
		if h.hasFailed() {
			failed = append(failed, h)
		} else {
			working = append(working, h)
		}
	}
	return append(working, failed...)
}

// makePreferred makes winner the preferred host: those before it failed, or were overtaken.
func (l hostList) makePreferred(winner *host) {
	winner.failedAt.Store(nil)
	for _, h := range l[:slices.Index(l, winner)] {
		h.failedAt.CompareAndSwap(nil, new(time.Now()))
	}
}

func closeLateConnections(finished <-chan attempt, pending int) {
	for range pending {
		if late := <-finished; late.err == nil {
			late.conn.close()
		}
	}
}
