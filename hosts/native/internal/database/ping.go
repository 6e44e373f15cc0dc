package database

import "context"

// HasConnected reports whether a login of the tenant's has ever succeeded.
func (t *Tenant) HasConnected() bool { return t.engine.Load() != nil }

// Ping fails unless the tenant has a connection that is still open, or can make one. It sends no statement.
func (t *Tenant) Ping(ctx context.Context) error {
	for ctx.Err() == nil {
		c, err := t.pool.acquire(ctx, t, forRead)
		if err != nil {
			return err
		}
		isOpen := c.pg.CheckConn() == nil //nolint:staticcheck // its successor sends a statement
		if !isOpen {
			c.aborted.Store(true)
		}
		if t.pool.release(c); isOpen {
			return nil
		}
	}
	return ctx.Err()
}
