package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/parameter"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tsquery"
)

// Written is what a script did.
type Written struct {
	Statements []result.StatementResult
	Notices    []string
	// Rewritten is the script as it was sent, if a statement had to be changed for KWDB to read its tables rightly.
	Rewritten string
	// Host is the host:port that the script ran on. It is set when the script fails, too.
	Host string
}

// AffectedRows adds up the statements' counts, and says whether each has one.
func (w Written) AffectedRows() (rows int64, complete bool) {
	complete = true
	for _, statement := range w.Statements {
		if statement.AffectedRows == nil {
			complete = false
		} else {
			rows += *statement.AffectedRows
		}
	}
	return rows, complete
}

// Write runs a script in order, up to its first failure, and never sends a statement twice. The sink
// gets each result that has columns.
func (t *Tenant) Write(ctx context.Context, script sqltext.Script, params [][]byte, sink result.Sink) (Written, error) {
	c, err := t.acquireLive(ctx)
	if err != nil {
		return Written{}, err
	}
	if len(script.Statements) == 1 && script.Statements[0].KeepsSession() && !c.viaPooler {
		defer t.pool.release(c)
	} else {
		defer t.pool.discard(c)
		defer t.tables.distrust()
	}
	if c.engine.Dialect != script.Dialect {
		return Written{}, errEngineChanged
	}
	defer c.watch(ctx, forSentWrite)()
	c.notices = nil
	written := Written{Host: c.host.name}
	var runner session = c
	if c.viaPooler {
		if runner, err = c.holdSession(); err != nil {
			return written, fmt.Errorf("nothing was sent: %w", c.failure(ctx, err))
		}
	}
	if mayInsertDirectly(script, params) {
		restore, err := c.avoidDirectInsert()
		if err != nil {
			return written, fmt.Errorf("nothing was sent, since KWDB's direct insert could not be turned off: %w", c.failure(ctx, err))
		}
		defer restore()
	}
	committed, counter := 0, rowCounter{dialect: script.Dialect}
	sent, isRewritten := make([]string, len(script.Statements)), false
	for i := range script.Statements {
		statement, decision, err := c.prepareTurn(runner, script, i, params)
		if err != nil {
			return written, &WriteError{Cause: c.vettingFailure(ctx, err), Failed: i, Committed: committed, Total: len(script.Statements), Dialect: script.Dialect, Unsent: true}
		}
		sent[i], isRewritten = decision.SQL, isRewritten || decision.Method != tsquery.AsWritten
		tag, err := runner.execute(statement, params, c.mendingOffsets(sink))
		if isRefusedParameter(err) {
			return written, err
		}
		if err != nil {
			return written, &WriteError{Cause: c.failure(ctx, err), Failed: i, Committed: committed, Total: len(script.Statements), Dialect: script.Dialect}
		}
		written.Statements = append(written.Statements, result.StatementResult{Tag: tag.String(), AffectedRows: counter.count(statement, tag)})
		if runner.isCommitted() {
			committed = i + 1
		}
	}
	if isRewritten {
		written.Rewritten = strings.Join(sent, ";\n")
	}
	written.Notices = slices.Clone(c.notices)
	return written, nil
}

// prepareTurn readies the connection for a statement of a script, and gives the statement as it is to be sent.
func (c *conn) prepareTurn(runner session, script sqltext.Script, turn int, params [][]byte) (_ *sqltext.Statement, decision tsquery.Decision, err error) {
	statement := &script.Statements[turn]
	if script.Dialect != sqltext.KWDB {
		return statement, decision, nil
	}
	if turn > 0 {
		err = c.stayUnvectorized(&script.Statements[turn-1])
	}
	if err == nil {
		decision, err = c.tenant.vetInScript(runner, statement, params)
	}
	if err == nil {
		statement, err = asDecided(statement, decision)
	}
	return statement, decision, err
}

// acquireLive finds a dead connection before the write is on it, while trying again is still safe.
func (t *Tenant) acquireLive(ctx context.Context) (*conn, error) {
	for attempt := 0; ; attempt++ {
		c, err := t.pool.acquire(ctx, t, forWrite)
		if err != nil || c.idleSince.IsZero() {
			return c, err
		}
		done := c.watch(ctx, t.readPatience())
		err = c.failure(ctx, c.pg.Ping(context.Background()))
		done()
		if err == nil {
			return c, nil
		}
		t.pool.discard(c)
		if attempt > 0 || ctx.Err() != nil || !t.isWorthRetrying(err) {
			return nil, fmt.Errorf("nothing was sent: %w", err)
		}
	}
}

// session is where a script runs: a connection's own, or one that a pooler lends.
type session interface {
	execute(statement *sqltext.Statement, params [][]byte, sink result.Sink) (pgconn.CommandTag, error)
	// isCommitted reports that the script has no transaction open.
	isCommitted() bool
}

func (c *conn) isCommitted() bool { return c.pg.TxStatus() == 'I' }

func (c *conn) execute(statement *sqltext.Statement, params [][]byte, sink result.Sink) (pgconn.CommandTag, error) {
	ctx, sql := context.Background(), statement.Uncapped()
	if c.needsSimpleProtocol(statement, params) {
		return c.executeSimple(sql, sink)
	}
	if !c.needsDescription(params) {
		return drain(c.pg.ExecParams(ctx, sql, params, nil, nil, nil), sink)
	}
	bound, resultFormats, err := c.describeAndBind(sql, params)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	if c.engine.Dialect == sqltext.KWDB {
		return drain(c.pg.ExecPrepared(ctx, "", bound.Values, bound.Formats, resultFormats), sink)
	}
	return drain(c.pg.ExecParams(ctx, sql, bound.Values, nil, bound.Formats, nil), sink)
}

// needsSimpleProtocol holds for all that can use it on KWDB, which runs EXPORT in no other way.
func (c *conn) needsSimpleProtocol(statement *sqltext.Statement, params [][]byte) bool {
	return c.engine.Dialect == sqltext.KWDB && len(params) == 0 && !statement.ReturnsRows()
}

func (c *conn) needsDescription(params [][]byte) bool {
	return c.engine.Dialect == sqltext.KWDB || slices.ContainsFunc(params, parameter.DependsOnType)
}

func (c *conn) executeSimple(sql string, sink result.Sink) (tag pgconn.CommandTag, err error) {
	results := c.pg.Exec(context.Background(), sql)
	for err == nil && results.NextResult() {
		tag, err = drain(results.ResultReader(), sink)
	}
	return tag, cmp.Or(err, results.Close())
}

// describeAndBind prepares sql as the unnamed statement, and gives the result formats that are exact.
func (c *conn) describeAndBind(sql string, params [][]byte) (bound parameter.Bound, resultFormats []int16, err error) {
	description, err := c.pg.Prepare(context.Background(), "", sql, nil)
	if err != nil {
		return bound, nil, err
	}
	if c.engine.Dialect == sqltext.KWDB {
		resultFormats = exactFormats(description.Fields)
	}
	bound, err = c.bind(params, description.ParamOIDs)
	return bound, resultFormats, err
}

func mayInsertDirectly(script sqltext.Script, params [][]byte) bool {
	isInsert := func(s sqltext.Statement) bool { return s.Verb == "insert" }
	return script.Dialect == sqltext.KWDB && len(params) > 0 && slices.ContainsFunc(script.Statements, isInsert)
}

const unknownSetting = "42704"

// avoidDirectInsert turns off KWDB's fast path until restore is called. Given a text parameter for a
// TIMESTAMPTZ(9) column, that path stores a time in 1970 and reports success.
func (c *conn) avoidDirectInsert() (restore func(), err error) {
	err = c.pg.Exec(context.Background(), "SET tsinsert_direct = off").Close()
	if refusal, ok := Refusal(err); ok && refusal.Code == unknownSetting { // this version has no such path
		return func() {}, nil
	}
	return func() {
		if c.pg.Exec(context.Background(), "SET tsinsert_direct = DEFAULT").Close() != nil {
			c.aborted.Store(true)
		}
	}, err
}

// drain reads every row, wanted or not, so that the write completes.
func drain(rows *pgconn.ResultReader, sink result.Sink) (pgconn.CommandTag, error) {
	more := rows.NextRow() // first, since KWDB describes a procedure's rows twice, and rightly only the second time
	if fields := rows.FieldDescriptions(); len(fields) > 0 {
		sink.Begin(columnsOf(fields))
		for more && sink.Add(rows.Values()) {
			more = rows.NextRow()
		}
	}
	return rows.Close()
}
