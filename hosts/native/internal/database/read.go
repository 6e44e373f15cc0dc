package database

import (
	"context"
	"errors"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// Read vets a read, and streams its rows into sink.
func (t *Tenant) Read(ctx context.Context, read sqltext.Read, params [][]byte, sink result.Sink) error {
	vetted, err := t.Vet(ctx, read, params)
	if err != nil {
		return err
	}
	return t.ReadVetted(ctx, vetted, params, sink)
}

// ReadVetted streams the rows of a read into sink. If the connection turns out dead, it tries once more.
func (t *Tenant) ReadVetted(ctx context.Context, read Vetted, params [][]byte, sink result.Sink) error {
	return t.read(ctx, newRequest(read, params), sink)
}

// ReadTable is ReadVetted for the rows that a caller will see, where a round trip is much of the time.
//
// On KWDB only a FLOAT4 column needs the trip that Read spends on column types. So ReadTable saves it until
// a result has one. That read is run again, and the tenant's later ones are described first.
func (t *Tenant) ReadTable(ctx context.Context, read Vetted, params [][]byte, sink *result.TableSink) error {
	asked := newRequest(read, params)
	asked.expectsExactText = len(params) == 0 && !t.hasFloat4.Load()
	err := t.read(ctx, asked, sink)
	if errors.Is(err, errInexactText) {
		t.hasFloat4.Store(true)
		err = t.ReadVetted(ctx, read, params, sink)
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
	needsFreshPlan   bool
	// advice goes with its failure, if it is on the slow path.
	advice string
}

func newRequest(vetted Vetted, params [][]byte) request {
	read := vetted.read
	return request{sql: read.Uncapped(), params: params, dialect: read.Dialect(), historical: read.Historical(), expectsExactText: vetted.givesOnlyText,
		needsFreshPlan: vetted.NeedsFreshPlan, advice: vetted.Advice}
}

func (t *Tenant) read(ctx context.Context, read request, sink result.Sink) error {
	err := t.readOnce(ctx, read, sink)
	if t.isWorthRetrying(err) && ctx.Err() == nil {
		err = t.readOnce(ctx, read, sink)
	}
	if err != nil && read.advice != "" {
		return SlowPathError{err, read.advice}
	}
	return err
}

func (t *Tenant) readOnce(ctx context.Context, read request, sink result.Sink) error {
	c, err := t.borrow(ctx)
	if err != nil {
		return err
	}
	defer t.giveBack(ctx, c)
	if c.engine.Dialect != read.dialect {
		return errEngineChanged
	}
	c.unfitForWrites = c.engine.Dialect == sqltext.KWDB
	defer c.watch(ctx, t.readPatience())()
	if err := c.prepareTransaction(); err != nil {
		return c.failure(ctx, err)
	}
	if read.needsFreshPlan {
		read.sql = withFreshPlan(read.sql)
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
