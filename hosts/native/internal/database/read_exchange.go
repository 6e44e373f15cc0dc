package database

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// drainTime is how long unwanted rows are passed over before the connection is given up instead.
const drainTime = 25 * time.Millisecond

var errInexactText = errors.New("a column is not exact as text")

// readExchange is one read on the wire. The extended protocol refuses a second statement, and the
// read-only transaction stops what a view or a user's function may hide, except on time-series tables.
type readExchange struct {
	request
	conn     *conn
	sink     result.Sink
	pipeline *pgconn.Pipeline
	// ahead counts the statements that were sent before the read, and are not yet answered.
	ahead int
	// drainLimit is set once no more rows are wanted: the sink is full, or inexactText is true.
	drainLimit  *time.Timer
	inexactText bool
}

// inTransaction is false for KWDB's AS OF SYSTEM TIME, which it refuses in one.
func (r *readExchange) inTransaction() bool { return r.dialect != sqltext.KWDB || !r.historical }

func (r *readExchange) run() error {
	r.pipeline = r.conn.pg.StartPipeline(context.Background())
	if r.inTransaction() {
		r.conn.send(r.pipeline, beginRead)
		r.ahead++
		r.sendSetup()
	}
	var err error
	if r.conn.needsDescription(r.params) && !r.expectsExactText {
		err = r.sendDescribed()
	} else {
		if !r.inTransaction() {
			r.sendSetup()
		}
		r.pipeline.SendQueryParams(r.sql, r.params, nil, nil, nil)
	}
	if err != nil && r.conn.pg.IsClosed() { // pgx is writing its own farewell, so nothing more may be sent
		return err
	}
	r.sendEnding()
	if err == nil {
		err = r.receiveRows()
	} else {
		_ = r.pipeline.Flush() // Close reports a failure
	}
	err = cmp.Or(err, r.pipeline.Close())
	r.conn.rollBackIfOpen()
	return err
}

func (r *readExchange) sendSetup() {
	if r.conn.viaPooler {
		r.pipeline.SendQueryParams(r.conn.setupSQL(), nil, nil, nil, nil)
		r.ahead++
	}
}

// sendEnding follows the read with its ROLLBACK. A read that fails skips all up to the next Sync, and each
// Sync costs time, so only a pooler's session gets one in between: it must be clean before it is given back.
func (r *readExchange) sendEnding() {
	if r.conn.viaPooler {
		r.pipeline.SendPipelineSync()
	}
	if r.inTransaction() {
		r.conn.send(r.pipeline, endRead)
	}
	for _, sql := range r.conn.cleanupSQL() {
		r.pipeline.SendQueryParams(sql, nil, nil, nil, nil)
	}
	r.pipeline.SendPipelineSync()
}

// sendDescribed spends a round trip on the types of the parameters, and on those of the columns, which
// decide the formats that are exact on KWDB.
func (r *readExchange) sendDescribed() error {
	description, err := r.describe()
	if err != nil {
		return err
	}
	if err := r.pipeline.Close(); err != nil { // bind may need the connection
		return err
	}
	bound, err := r.conn.bind(r.params, description.ParamOIDs)
	r.pipeline, r.ahead = r.conn.pg.StartPipeline(context.Background()), 0
	switch {
	case err != nil:
	case r.conn.engine.Dialect != sqltext.KWDB:
		r.pipeline.SendQueryParams(r.sql, bound.Values, nil, bound.Formats, nil)
	case r.conn.viaPooler && !r.inTransaction(): // the session that described it has been given back
		r.sendSetup()
		r.pipeline.SendQueryParams(r.sql, bound.Values, nil, bound.Formats, exactFormats(description.Fields))
	default:
		r.pipeline.SendQueryPrepared("", bound.Values, bound.Formats, exactFormats(description.Fields))
	}
	return err
}

// describe passes over the results of what was sent before it.
func (r *readExchange) describe() (description pgconn.StatementDescription, err error) {
	r.pipeline.SendPrepare("", r.sql, nil)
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

func (r *readExchange) receiveRows() error {
	rows, err := resultAfter(r.pipeline, r.ahead)
	if err != nil {
		return err
	}
	fields := rows.FieldDescriptions()
	r.inexactText = r.expectsExactText && r.dialect == sqltext.KWDB && exactFormats(fields) != nil
	if r.inexactText || !r.fillSink(rows) {
		// A portal's row limit would be neater, but KWDB then drops rows or fails the ROLLBACK.
		r.drainLimit = time.AfterFunc(drainTime, r.conn.abort)
	}
	_, err = rows.Close()
	return err
}

// fillSink reports whether the sink took every row.
func (r *readExchange) fillSink(rows *pgconn.ResultReader) bool {
	r.sink.Begin(columnsOf(rows.FieldDescriptions()))
	for rows.NextRow() {
		if !r.sink.Add(rows.Values()) {
			return false
		}
	}
	return true
}
