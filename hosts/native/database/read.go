package database

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/sqltext"
)

// drainTime is how long unwanted rows are passed over before the connection is given up instead.
const drainTime = 25 * time.Millisecond

// Read streams the rows of a read into sink. If the connection turns out dead, it tries once more.
func (t *Tenant) Read(ctx context.Context, read sqltext.Read, params [][]byte, sink Sink) error {
	return t.read(ctx, request{read.Uncapped(), params, read.Dialect(), read.Historical()}, sink)
}

// request is a read as it is sent.
type request struct {
	sql        string
	params     [][]byte
	dialect    sqltext.Dialect
	historical bool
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
	r := reading{conn: c, pipeline: c.pg.StartPipeline(context.Background()), sink: c.mendingOffsets(sink)}
	err = r.run(read)
	if r.giveUp != nil { // the sink has all that it wants, whatever became of the rest
		if !r.giveUp.Stop() {
			c.aborted.Store(true)
		}
		return nil
	}
	return c.failure(ctx, err)
}

// reading is one read on the wire. The extended protocol refuses a second statement, and the
// read-only transaction stops what a view or a user's function may hide, except on time-series tables.
type reading struct {
	conn     *conn
	pipeline *pgconn.Pipeline
	sink     Sink
	ahead    int         // statements that were sent before the read, and are not yet answered
	giveUp   *time.Timer // set once the sink is full
}

func (r *reading) run(read request) error {
	inTransaction := r.conn.engine.Dialect != sqltext.KWDB || !read.historical
	ending := r.conn.cleanupSQL()
	if inTransaction {
		r.sendAhead("BEGIN READ ONLY")
		r.sendSetup()
		ending = slices.Insert(ending, 0, "ROLLBACK")
	}
	var err error
	if r.conn.needsDescription(read.params) {
		err = r.sendDescribed(read, inTransaction)
	} else {
		r.pipeline.SendQueryParams(read.sql, read.params, nil, nil, nil)
	}
	r.pipeline.SendPipelineSync()
	for _, sql := range ending {
		r.pipeline.SendQueryParams(sql, nil, nil, nil, nil)
	}
	if len(ending) > 0 {
		r.pipeline.SendPipelineSync()
	}
	if err == nil {
		var rows *pgconn.ResultReader
		if rows, err = resultAfter(r.pipeline, r.ahead); err == nil {
			err = r.stream(rows)
		}
	} else {
		_ = r.pipeline.Flush() // Close reports a failure
	}
	return cmp.Or(err, r.pipeline.Close())
}

// sendAhead sends a statement whose result is not wanted.
func (r *reading) sendAhead(sql string) {
	r.pipeline.SendQueryParams(sql, nil, nil, nil, nil)
	r.ahead++
}

func (r *reading) sendSetup() {
	if r.conn.viaPooler {
		r.sendAhead(r.conn.setupSQL())
	}
}

// sendDescribed spends a round trip on the types of the parameters, and on those of the columns, which
// decide the formats that are exact on KWDB.
func (r *reading) sendDescribed(read request, inTransaction bool) error {
	description, err := r.describe(read.sql)
	if err != nil {
		return err
	}
	if err := r.pipeline.Close(); err != nil { // bind may need the connection
		return err
	}
	bound, err := r.conn.bind(read.params, description.ParamOIDs)
	r.pipeline, r.ahead = r.conn.pg.StartPipeline(context.Background()), 0
	switch {
	case err != nil:
	case r.conn.engine.Dialect != sqltext.KWDB:
		r.pipeline.SendQueryParams(read.sql, bound.Values, nil, bound.Formats, nil)
	case r.conn.viaPooler && !inTransaction: // the session that described it has been given back
		r.sendSetup()
		r.pipeline.SendQueryParams(read.sql, bound.Values, nil, bound.Formats, exactFormats(description.Fields))
	default:
		r.pipeline.SendQueryPrepared("", bound.Values, bound.Formats, exactFormats(description.Fields))
	}
	return err
}

// describe passes over the results of what was sent before it.
func (r *reading) describe(sql string) (description pgconn.StatementDescription, err error) {
	r.pipeline.SendPrepare("", sql, nil)
	for err = r.pipeline.Sync(); err == nil; {
		var reply any
		switch reply, err = r.pipeline.GetResults(); reply := reply.(type) {
		case *pgconn.ResultReader:
			_, err = reply.Close()
		case *pgconn.StatementDescription:
			if reply != nil {
				description = *reply
			}
		case *pgconn.PipelineSync:
			return description, nil
		}
	}
	return description, err
}

// resultAfter flushes the pipeline, passes over its first results, and gives the next one.
func resultAfter(pipeline *pgconn.Pipeline, skipped int) (*pgconn.ResultReader, error) {
	if err := pipeline.Flush(); err != nil {
		return nil, err
	}
	for ; ; skipped-- {
		reply, err := pipeline.GetResults()
		if err != nil {
			return nil, err
		}
		rows, ok := reply.(*pgconn.ResultReader)
		if !ok {
			return nil, errors.New("the database sent no result")
		}
		if skipped == 0 {
			return rows, nil
		}
		if _, err := rows.Close(); err != nil {
			return nil, err
		}
	}
}

func (r *reading) stream(rows *pgconn.ResultReader) error {
	r.sink.Begin(columnsOf(rows.FieldDescriptions()))
	for rows.NextRow() {
		if !r.sink.Add(rows.Values()) {
			// A portal's row limit would be neater, but KWDB then drops rows or fails the ROLLBACK.
			r.giveUp = time.AfterFunc(drainTime, r.conn.abort)
			break
		}
	}
	_, err := rows.Close()
	return err
}
