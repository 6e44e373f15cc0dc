package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
)

var (
	// errConnectionLost says that the connection failed while a statement was on it.
	errConnectionLost = result.ErrConnectionLost

	errRowTooLarge   = errors.New("one row is over 16 MiB; select fewer columns, or part of the value with substring()")
	errEngineChanged = errors.New("a different database engine now answers at this address; send the statement again")
)

// failure names the cause of err, which came from a statement on c.
func (c *conn) failure(ctx context.Context, err error) error {
	if err == nil || isRefusedParameter(err) {
		return err
	}
	if is[*pgproto3.ExceededMaxBodyLenErr](err) {
		return errRowTooLarge
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && !c.pg.IsClosed() && !c.wasCancelled(refusal) {
		c.blameVersion(refusal)
		return err
	}
	c.aborted.Store(true)
	if errors.Is(ctx.Err(), context.Canceled) {
		return context.Cause(ctx)
	}
	// The others are most likely dead too, even after a timeout: the network may be swallowing packets.
	defer c.tenant.pool.dropIdle(func(other *conn) bool { return other.tenant == c.tenant })
	if c.hostIsSilent() {
		c.host.markFailed()
		return silentHostError{c.host.name}
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %w", errConnectionLost, err))
}

func (c *conn) wasCancelled(refusal *pgconn.PgError) bool {
	const queryCanceled = "57014"
	return refusal.Code == queryCanceled && c.aborted.Load()
}

// blameVersion adds the cause to an old KWDB's refusal of a time-series statement in a transaction.
func (c *conn) blameVersion(refusal *pgconn.PgError) {
	if c.engine.Release().IsTooOld() && strings.Contains(refusal.Message, "explicit transaction") {
		refusal.Message += ". This KWDB is too old: reads run in a read-only transaction, and the supported versions are " + release.Supported
	}
}

// isWorthRetrying reports a lost connection that another could replace.
func (t *Tenant) isWorthRetrying(err error) bool {
	return errors.Is(err, errConnectionLost) && (len(t.hosts) > 1 || !is[silentHostError](err))
}

// Refusal is the database's refusal of a statement, as opposed to a refused or lost connection.
func Refusal(err error) (*pgconn.PgError, bool) {
	if is[*ConnectError](err) || errors.Is(err, errConnectionLost) {
		return nil, false
	}
	return errors.AsType[*pgconn.PgError](err)
}

// IsForbidden reports whether err is the database's refusal for lack of a privilege.
func IsForbidden(err error) bool {
	refusal, ok := Refusal(err)
	return ok && refusal.Code == "42501"
}

// IsMissing reports that the database has no table, schema or database of a name.
func IsMissing(err error) bool {
	const undefinedTable, undefinedSchema, undefinedDatabase = "42P01", "3F000", "3D000"
	refused, ok := Refusal(err)
	return ok && (refused.Code == undefinedTable || refused.Code == undefinedSchema || refused.Code == undefinedDatabase)
}
