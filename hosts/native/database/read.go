package database

import (
	"context"
	"errors"

	"kwdb-mcp-server/core/sqltext"
)

// Read streams the rows of a read into sink. If the connection turns out dead, it tries once more.
func (t *Tenant) Read(ctx context.Context, read sqltext.Read, params [][]byte, sink Sink) error {
	return t.read(ctx, newRequest(read, params), sink)
}

// ReadTable is Read for the rows that a caller will see, where a round trip is much of the time.
//
// On KWDB only a FLOAT4 column needs the trip that Read spends on column types. So ReadTable saves it until
// a result has one. That read is run again, and the tenant's later ones are described first.
func (t *Tenant) ReadTable(ctx context.Context, read sqltext.Read, params [][]byte, sink *TableSink) error {
	asked := newRequest(read, params)
	asked.expectsExactText = len(params) == 0 && !t.hasFloat4.Load()
	err := t.read(ctx, asked, sink)
	if errors.Is(err, errInexactText) {
		t.hasFloat4.Store(true)
		err = t.Read(ctx, read, params, sink)
	}
	if err == nil {
		t.NameTypes(ctx, sink.Table)
	}
	return err
}

// request is a read as it is sent.
type request struct {
	sql        string
	params     [][]byte
	dialect    sqltext.Dialect
	historical bool
	// expectsExactText sends the read without asking for its column types. If one of them needs the
	// binary format, the sink gets nothing and the read fails with errInexactText.
	expectsExactText bool
}

func newRequest(read sqltext.Read, params [][]byte) request {
	return request{sql: read.Uncapped(), params: params, dialect: read.Dialect(), historical: read.Historical()}
}

func (t *Tenant) read(ctx context.Context, read request, sink Sink) error {
	err := t.readOnce(ctx, read, sink)
	if t.isWorthRetrying(err) && ctx.Err() == nil {
		err = t.readOnce(ctx, read, sink)
	}
	return err
}

func (t *Tenant) readOnce(ctx context.Context, read request, sink Sink) error {
	c, err := t.pool.acquire(ctx, t, forRead)
	if err != nil {
		return err
	}
	defer t.pool.release(c)
	if c.engine.Dialect != read.dialect {
		return errEngineChanged
	}
	c.unfitForWrites = c.engine.Dialect == sqltext.KWDB
	defer c.watch(ctx, t.readPatience())()
	if err := c.prepareTransaction(); err != nil {
		return c.failure(ctx, err)
	}
	r := readExchange{request: read, conn: c, sink: c.mendingOffsets(sink)}
	err = r.run()
	if r.drainLimit == nil {
		return c.failure(ctx, err)
	}
	// The rest of the rows was not wanted, so it does not matter what became of it.
	if !r.drainLimit.Stop() {
		c.aborted.Store(true)
	}
	if r.inexactText {
		return errInexactText
	}
	return nil
}
