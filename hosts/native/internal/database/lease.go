package database

import (
	"context"
	"sync/atomic"
)

// lease holds a call's connection between its reads. In a full pool, one that was given back would be closed for
// another tenant at once, and the check of a table and its read would each cost a login.
type lease struct{ held atomic.Pointer[conn] }

type leaseKey struct{}

// WithLease has reads that follow each other under its context share one connection, until end is called. The
// caller must wait for nothing else in between, and must have no read running when it calls end.
func WithLease(ctx context.Context) (_ context.Context, end func()) {
	leased := context.WithValue(ctx, leaseKey{}, &lease{})
	return leased, func() { releaseHeld(leased) }
}

// releaseHeld gives the lease's connection back to the pool. The next read takes another.
func releaseHeld(ctx context.Context) {
	if c := takeHeld(ctx); c != nil {
		c.tenant.pool.release(c)
	}
}

func takeHeld(ctx context.Context) *conn {
	if l, ok := ctx.Value(leaseKey{}).(*lease); ok {
		return l.held.Swap(nil)
	}
	return nil
}

// borrow gives a connection for a read, which goes back through giveBack.
func (t *Tenant) borrow(ctx context.Context) (*conn, error) {
	if c := takeHeld(ctx); c != nil {
		if c.tenant == t && c.isCurrent() {
			return c, nil
		}
		t.pool.release(c)
	}
	return t.pool.acquire(ctx, t, forRead)
}

func (t *Tenant) giveBack(ctx context.Context, c *conn) {
	l, isLeased := ctx.Value(leaseKey{}).(*lease)
	if !isLeased || !c.reusable() || !l.held.CompareAndSwap(nil, c) {
		t.pool.release(c)
	}
}
