package database

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// A pooler such as PgBouncer lends a session for one transaction at a time, and then lends it to others.
// So the server's settings are made anew for each call, and must be gone when the session is given back.

// trackedParameters are those that PgBouncer takes at start-up, and sets on each session that it lends.
// It tracks the time zone too, but on KWDB would leave it in place for a client that names none.
var trackedParameters = []string{"application_name", "client_encoding", "datestyle", "standard_conforming_strings"}

func isUntracked(name, _ string) bool { return !slices.Contains(trackedParameters, name) }

func isRefusedStartupParameter(err error) bool {
	return slices.ContainsFunc(attemptsOf(err), func(attempt error) bool {
		refusal, ok := errors.AsType[*pgconn.PgError](attempt)
		return ok && strings.HasPrefix(refusal.Message, "unsupported startup parameter")
	})
}

var errPooler = errors.New("the host is a pooler")

// refusePooler closes a connection that was made as a direct one, if it leads to a pooler, which may have
// ignored its start-up parameters. A pooler shows by making up a process id.
func (c *conn) refusePooler(ctx context.Context) error {
	if c.pg.PID() == 0 { // KWDB's own
		return nil
	}
	if c.engine.Dialect == sqltext.PostgreSQL {
		ctx, cancel := context.WithTimeout(ctx, c.host.config.ConnectTimeout)
		defer cancel()
		found := c.pg.ExecParams(ctx, "SELECT pg_catalog.pg_backend_pid()", nil, nil, nil, nil).Read()
		if found.Err != nil {
			c.close()
			return found.Err
		}
		if len(found.Rows) == 1 && string(found.Rows[0][0]) == strconv.FormatUint(uint64(c.pg.PID()), 10) {
			return nil
		}
	}
	c.close()
	return errPooler
}

// setupSQL makes the settings that a direct connection gets at start-up.
func (c *conn) setupSQL() string {
	parameters := maps.Clone(c.host.config.RuntimeParams)
	maps.DeleteFunc(parameters, func(name, value string) bool { return !isUntracked(name, value) })
	parameters["timezone"] = c.zone.setting
	if c.engine.Dialect == sqltext.KWDB {
		parameters[vectorizeSetting] = vectorizeOff
	}
	return setConfigSQL(parameters)
}

func setConfigSQL(parameters map[string]string) string {
	var calls []string
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		calls = append(calls, "pg_catalog.set_config("+sqltext.QuoteString(name)+", "+sqltext.QuoteString(parameters[name])+", false)")
	}
	return "SELECT " + strings.Join(calls, ", ")
}

// cleanupSQL undoes the settings of a read, where ROLLBACK does not. The pooler takes a change of a
// tracked parameter for the client's wish, so the name is put back.
func (c *conn) cleanupSQL() []string {
	if !c.viaPooler || c.engine.Dialect != sqltext.KWDB {
		return nil
	}
	tracked := map[string]string{"application_name": c.host.config.RuntimeParams["application_name"]}
	return []string{"DISCARD ALL", setConfigSQL(tracked)}
}

// heldSession runs a script on one session of a pooler. Between statements an empty transaction keeps
// the session: its COMMIT travels with the next statement, and a new BEGIN right behind that, so the
// pooler never sees the client idle. The connection is then closed inside that transaction, which makes
// the pooler end the session, with all that the script left in it.
type heldSession struct {
	conn *conn
	// inScriptTransaction says that the open transaction is the script's own.
	inScriptTransaction bool
}

func (c *conn) holdSession() (*heldSession, error) {
	return &heldSession{conn: c}, c.pg.Exec(context.Background(), "BEGIN; "+c.setupSQL()).Close()
}

func (s *heldSession) isCommitted() bool { return !s.inScriptTransaction }

func (s *heldSession) execute(statement *sqltext.Statement, params [][]byte, sink result.Sink) (pgconn.CommandTag, error) {
	commitFirst := !s.inScriptTransaction
	s.inScriptTransaction = leavesTransactionOpen(statement, s.inScriptTransaction)
	beginAfter := !s.inScriptTransaction
	if s.conn.needsSimpleProtocol(statement, params) {
		return s.executeSimple(statement.Uncapped(), commitFirst, beginAfter, sink)
	}
	var formats, resultFormats []int16
	if s.conn.needsDescription(params) {
		bound, exact, err := s.conn.describeAndBind(statement.Uncapped(), params)
		if err != nil {
			return pgconn.CommandTag{}, err
		}
		params, formats, resultFormats = bound.Values, bound.Formats, exact
	}
	pipeline, skipped := s.conn.pg.StartPipeline(context.Background()), 0
	if commitFirst {
		pipeline.SendQueryParams("COMMIT", nil, nil, nil, nil)
		skipped = 1
	}
	pipeline.SendQueryParams(statement.Uncapped(), params, nil, formats, resultFormats)
	pipeline.SendPipelineSync()
	if beginAfter {
		pipeline.SendQueryParams("BEGIN", nil, nil, nil, nil)
		pipeline.SendPipelineSync()
	}
	var tag pgconn.CommandTag
	rows, err := resultAfter(pipeline, skipped)
	if err == nil {
		tag, err = drain(rows, sink)
	}
	return tag, cmp.Or(err, pipeline.Close()) // Close reports a commit that fails after the tag
}

func (s *heldSession) executeSimple(sql string, commitFirst, beginAfter bool, sink result.Sink) (pgconn.CommandTag, error) {
	if commitFirst {
		sql = "COMMIT; " + sql // KWDB runs each statement of a list by itself
	}
	if !beginAfter {
		return s.conn.executeSimple(sql, sink)
	}
	// pgx cannot pipeline simple queries. It sends both, and reads the answer to the first.
	s.conn.pg.Frontend().Send(&pgproto3.Query{String: sql})
	tag, err := s.conn.executeSimple("BEGIN", sink)
	for {
		message, lost := s.conn.pg.ReceiveMessage(context.Background())
		if _, ready := message.(*pgproto3.ReadyForQuery); ready || lost != nil {
			return tag, err // a lost connection fails the next statement
		}
	}
}

func leavesTransactionOpen(statement *sqltext.Statement, wasOpen bool) bool {
	tokens, from, to := statement.Tokens()
	has := func(word string) bool { return tokens.Find(from, to, word) < to }
	switch statement.Verb {
	case "begin", "start":
		return true
	case "commit", "end", "rollback", "abort":
		return wasOpen && (has("to") || has("chain") && !has("no"))
	}
	return wasOpen && !tokens.Words(from, "prepare", "transaction")
}
