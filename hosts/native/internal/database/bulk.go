package database

import (
	"context"
	"fmt"
	"io"
)

// Bulk is a connection that is held for many writes of the server's own making. They are not classified.
type Bulk struct {
	conn *conn
	ctx  context.Context
}

// InBulk lends run a connection, and then closes it, which rolls back a transaction that is still open.
// Behind a pooler it has none of the server's settings, so every time must carry its offset.
func (t *Tenant) InBulk(ctx context.Context, run func(*Bulk) error) error {
	c, err := t.acquireLive(ctx)
	if err != nil {
		return err
	}
	defer t.pool.discard(c)
	defer c.watch(ctx, forSentWrite)()
	return run(&Bulk{c, ctx})
}

// Host is the host:port of the connection.
func (b *Bulk) Host() string { return b.conn.host.name }

// Exec sends one statement once, and gives the count in its tag.
func (b *Bulk) Exec(sql string) (rows int64, err error) {
	results, err := b.conn.pg.Exec(context.Background(), sql).ReadAll()
	if err != nil {
		return 0, b.conn.failure(b.ctx, err)
	}
	if len(results) != 1 {
		return 0, fmt.Errorf("one statement gave %d results", len(results))
	}
	return results[0].CommandTag.RowsAffected(), nil
}

// Copy runs a COPY … FROM STDIN with data.
func (b *Bulk) Copy(sql string, data io.Reader) (rows int64, err error) {
	tag, err := b.conn.pg.CopyFrom(context.Background(), data, sql)
	return tag.RowsAffected(), b.conn.failure(b.ctx, err)
}
