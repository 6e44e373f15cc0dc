package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const idleLifetime = 5 * time.Minute

var errClosed = errors.New("the server is shutting down")

// pool holds the connections of all tenants. pgxpool cannot serve here: its pools cannot share a cap.
type pool struct {
	limit int

	mu      sync.Mutex
	busy    int     // slots that are connecting, running a statement or closing
	idle    []*conn // the longest idle first
	waiters []*waiter
	sweep   *time.Timer
	closed  bool
	slots   sync.WaitGroup // counts busy, for close
}

// purpose is what a connection is wanted for.
type purpose uint8

const (
	forRead purpose = iota
	forWrite
)

func (c *conn) serves(t *Tenant, wanted purpose) bool {
	return c.tenant == t && (wanted == forRead || !c.unfitForWrites)
}

type waiter struct {
	tenant  *Tenant
	purpose purpose
	granted chan *conn
}

// hasRoomFor makes a tenant leave more of the pool free the more of it it holds, so a slow one starves nobody.
func (p *pool) hasRoomFor(t *Tenant) bool {
	free := p.limit - p.busy
	if t.busy == 0 {
		return free > 0
	}
	leftByOthers := t.busy + free
	holdsThreeQuarters := t.busy*4 >= leftByOthers*3
	takesLastSlot := free <= 1
	return !holdsThreeQuarters && !takesLastSlot
}

// findIdle is the index of the latest idle connection that serves, or -1. A read spares those that a
// write could use, if it can.
func (p *pool) findIdle(t *Tenant, wanted purpose) int {
	found := -1
	for i, c := range slices.Backward(p.idle) {
		switch {
		case !c.serves(t, wanted):
		case c.unfitForWrites:
			return i
		case found < 0:
			found = i
		}
	}
	return found
}

// take gives t a slot if it may have one, with an idle connection that either serves or must make way.
func (p *pool) take(t *Tenant, wanted purpose) (c *conn, ok bool) {
	if !p.hasRoomFor(t) {
		return nil, false
	}
	at := p.findIdle(t, wanted)
	if at < 0 && p.busy+len(p.idle) >= p.limit {
		at = 0
	}
	if at >= 0 {
		c = p.idle[at]
		p.idle = slices.Delete(p.idle, at, at+1)
	}
	p.occupy(t)
	return c, true
}

func (p *pool) occupy(t *Tenant) {
	p.busy++
	t.busy++
	p.slots.Add(1)
}

// vacate frees a slot of t, keeps c for reuse unless it is nil, and serves those who wait, in order.
func (p *pool) vacate(t *Tenant, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.slots.Done()
	p.busy--
	t.busy--
	if c != nil {
		c.idleSince = time.Now()
		p.idle = append(p.idle, c)
		if p.sweep == nil {
			p.sweep = time.AfterFunc(idleLifetime, p.dropExpired)
		}
	}
	p.waiters = slices.DeleteFunc(p.waiters, func(w *waiter) bool {
		next, ok := p.take(w.tenant, w.purpose)
		if ok {
			w.granted <- next
		}
		return ok
	})
}

func (p *pool) waitForSlot(ctx context.Context, t *Tenant, wanted purpose) (*conn, error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, errClosed
	}
	if c, ok := p.take(t, wanted); ok {
		p.mu.Unlock()
		return c, nil
	}
	w := &waiter{t, wanted, make(chan *conn, 1)}
	p.waiters = append(p.waiters, w)
	p.mu.Unlock()

	select {
	case c := <-w.granted:
		return c, nil
	case <-ctx.Done():
	}
	p.mu.Lock()
	p.waiters = slices.DeleteFunc(p.waiters, func(other *waiter) bool { return other == w })
	p.mu.Unlock()
	select {
	case c := <-w.granted:
		p.vacate(t, c)
	default:
	}
	return nil, fmt.Errorf("no database connection came free (--max-connections is %d): %w", p.limit, context.Cause(ctx))
}

// acquire gives t a connection, which goes back through release or discard.
func (p *pool) acquire(ctx context.Context, t *Tenant, wanted purpose) (*conn, error) {
	c, err := p.waitForSlot(ctx, t, wanted)
	if err != nil {
		return nil, err
	}
	if c == nil || !c.serves(t, wanted) || !c.isCurrent() {
		if c != nil {
			c.close()
		}
		if c, err = connect(ctx, t); err != nil {
			p.vacate(t, nil)
			return nil, err
		}
	}
	t.hosts.recheck(c.host)
	return c, nil
}

// release keeps c if it is sound and outside a transaction.
func (p *pool) release(c *conn) {
	if c.reusable() {
		p.vacate(c.tenant, c)
	} else {
		p.discard(c)
	}
}

// discard closes c. It counts against the cap until it is gone.
func (p *pool) discard(c *conn) {
	go func() {
		c.close()
		p.vacate(c.tenant, nil)
	}()
}

func (p *pool) dropIdle(unwanted func(*conn) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(c *conn) bool {
		if !unwanted(c) {
			return false
		}
		p.occupy(c.tenant)
		p.discard(c)
		return true
	})
}

func (p *pool) dropExpired() {
	p.dropIdle(func(c *conn) bool { return time.Since(c.idleSince) >= idleLifetime })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sweep = nil
	if len(p.idle) > 0 {
		p.sweep = time.AfterFunc(idleLifetime-time.Since(p.idle[0].idleSince), p.dropExpired)
	}
}

func (p *pool) size() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.busy + len(p.idle)
}

func (p *pool) inUse(t *Tenant) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return t.busy > 0
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.slots.Wait()
	p.dropIdle(func(*conn) bool { return true })
	p.slots.Wait()
}
