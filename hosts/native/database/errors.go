package database

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/hosts/native/egress"
)

var (
	// ErrConnectionLost says that the connection failed while a statement was on it.
	ErrConnectionLost = errors.New("the connection to the database was lost")

	errRowTooLarge   = errors.New("one row is over 16 MiB; select fewer columns, or part of the value with substring()")
	errEngineChanged = errors.New("a different database engine now answers at this address; send the statement again")
)

// ConnectError is a failure to connect. pgx's text names the user, database and hosts, never the password.
type ConnectError struct{ cause error }

func (e *ConnectError) Unwrap() error { return e.cause }

func (e *ConnectError) Error() string {
	return strings.Join(strings.Fields(e.cause.Error()), " ") + ". " + e.advice()
}

func (e *ConnectError) advice() string {
	text := e.cause.Error()
	says := func(fragment string) bool { return strings.Contains(text, fragment) }
	_, unknownHost := errors.AsType[*net.DNSError](e.cause)
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](e.cause)
	_, refusedByDatabase := errors.AsType[*pgconn.PgError](e.cause)
	switch {
	case errors.Is(e.cause, egress.ErrRefused):
		return "Ask the server's operator."
	case says("password"): // KWDB reports a wrong one as XXUUU, so the code cannot tell
		return "Check the user and password; special characters in a URL must be percent-encoded."
	case says("too many clients") || says("connection slots"):
		return "The database is at its connection limit: lower --max-connections or raise that limit."
	case refusedByDatabase:
		return "Check the user, database and options in the connection string."
	case unknownHost:
		return "Check the host name."
	case unknownAuthority || says("x509"):
		return "Name the cluster's CA with sslrootcert, and use a host name that its certificate lists."
	case says("refused TLS"):
		return "This database has no TLS: use sslmode=disable."
	}
	return "Check that the database is running, and its host and SQL port (KWDB's is 26257)."
}

// failure names the cause of err, which came from a statement on c.
func (c *conn) failure(ctx context.Context, err error) error {
	if err == nil || isRefusedParameter(err) {
		return err
	}
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return errRowTooLarge
	}
	if _, ok := errors.AsType[*pgconn.PgError](err); ok && !c.pg.IsClosed() {
		return err
	}
	c.aborted.Store(true)
	if ctx.Err() != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) { // the network may be swallowing packets
			c.tenant.pool.dropIdleOf(c.tenant)
		}
		return context.Cause(ctx)
	}
	c.tenant.pool.dropIdleOf(c.tenant)
	return fmt.Errorf("%w: %w", ErrConnectionLost, err)
}

// Refusal is the database's refusal of a statement, as opposed to a refused or lost connection.
func Refusal(err error) (*pgconn.PgError, bool) {
	if _, connecting := errors.AsType[*ConnectError](err); connecting || errors.Is(err, ErrConnectionLost) {
		return nil, false
	}
	return errors.AsType[*pgconn.PgError](err)
}

// IsForbidden reports whether err is the database's refusal for lack of a privilege.
func IsForbidden(err error) bool {
	refusal, ok := Refusal(err)
	return ok && refusal.Code == "42501"
}
