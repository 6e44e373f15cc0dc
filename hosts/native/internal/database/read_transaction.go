package database

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/sqltext"
)

// transactionStatement is one of the two statements around every read.
type transactionStatement struct{ name, sql string }

var (
	beginRead = transactionStatement{"kwdb_mcp_begin", "BEGIN READ ONLY"}
	endRead   = transactionStatement{"kwdb_mcp_rollback", "ROLLBACK"}
)

// prepareTransaction has KWDB parse those two once a connection; for each read, they would add a quarter
// to a short one. A pooler would lose them. On PostgreSQL, a function that a read calls could replace them.
func (c *conn) prepareTransaction() error {
	if c.hasPreparedTransaction || c.engine.Dialect != sqltext.KWDB || c.viaPooler {
		return nil
	}
	pipeline := c.pg.StartPipeline(context.Background())
	pipeline.SendPrepare(beginRead.name, beginRead.sql, nil)
	pipeline.SendPrepare(endRead.name, endRead.sql, nil)
	if err := cmp.Or(pipeline.Sync(), pipeline.Close()); err != nil {
		c.aborted.Store(true) // one of the names may be taken by now
		return err
	}
	c.hasPreparedTransaction = true
	return nil
}

func (c *conn) send(pipeline *pgconn.Pipeline, statement transactionStatement) {
	if c.hasPreparedTransaction {
		pipeline.SendQueryPrepared(statement.name, nil, nil, nil)
	} else {
		pipeline.SendQueryParams(statement.sql, nil, nil, nil, nil)
	}
}

// rollBackIfOpen ends the transaction of a read that failed. If it cannot, the pool drops the connection.
func (c *conn) rollBackIfOpen() {
	if c.pg.TxStatus() != 'I' && !c.pg.IsClosed() {
		_ = c.pg.Exec(context.Background(), endRead.sql).Close()
	}
}
