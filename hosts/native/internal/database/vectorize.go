package database

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/sqltext"
)

// KWDB's vectorized engine takes over once a table has statistics and 1,000 rows. It rounds a FLOAT4 to
// six decimals, in a write's subquery too. Its substring() counts bytes, so a table with no FLOAT4 is
// not safe either, and the engine is always off.
//
// That is a start-up parameter, which costs a statement nothing and to which RESET returns. PostgreSQL
// refuses it, so it is sent only to a host that has shown itself to be KWDB.
const vectorizeSetting, vectorizeOff = "vectorize", "off"

// logInUnvectorized logs in a second time when it first finds KWDB at a host, or finds it gone.
func (c *conn) logInUnvectorized(ctx context.Context, anyRole bool) error {
	expectsKWDB := c.host.isKWDB.Load() && !c.viaPooler
	err := c.logIn(ctx, anyRole, expectsKWDB)
	switch {
	case expectsKWDB && refusesVectorize(err):
	case err == nil && !expectsKWDB && c.engine.Dialect == sqltext.KWDB && c.pg.PID() == 0 && !c.viaPooler: // a pooler makes up an id
		c.close()
	default:
		return err
	}
	c.host.isKWDB.Store(!expectsKWDB)
	return c.logIn(ctx, anyRole, !expectsKWDB)
}

// expectEnginesOf spares a new tenant the second login, at a host where another has found KWDB.
func (l hostList) expectEnginesOf(others hostList) {
	for _, h := range l {
		if slices.ContainsFunc(others, func(other *host) bool { return other.name == h.name && other.isKWDB.Load() }) {
			h.isKWDB.Store(true)
		}
	}
}

func refusesVectorize(err error) bool {
	return slices.ContainsFunc(attemptsOf(err), func(attempt error) bool {
		refusal, ok := errors.AsType[*pgconn.PgError](attempt)
		return ok && refusal.Code == unknownSetting && strings.Contains(refusal.Message, vectorizeSetting)
	})
}

// stayUnvectorized undoes what a statement of a script may have done to the setting.
func (c *conn) stayUnvectorized(after *sqltext.Statement) error {
	maySet := after.Verb == "set" || after.Verb == "reset" || after.Verb == "select"
	mayHaveChanged := after.Verb == "discard" || maySet && strings.Contains(strings.ToLower(after.Text), vectorizeSetting)
	if c.engine.Dialect != sqltext.KWDB || !mayHaveChanged {
		return nil
	}
	return c.pg.Exec(context.Background(), "SET "+vectorizeSetting+" = "+vectorizeOff).Close()
}
