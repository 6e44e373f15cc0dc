package admin

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// engineTimeout is how long a login waits to learn what the database is.
const engineTimeout = 2 * time.Second

// Why a password is not sent. Each completes "it wants a login, and".
var (
	errNoPassword  = errors.New("takes a password, not a certificate: put a user and password in the connection string")
	errForeignHost = errors.New("the server's own credentials are not sent to a host that a header names. " +
		"Send X-Database-URI too, or list the host in --allow-db-host")
	errPostgres   = errors.New("the database is PostgreSQL, whose password is never sent to an admin API")
	errUnprovedDB = errors.New("the password is not sent to an address that nobody named until SQL has shown the database to be KWDB. " +
		"While SQL is down, name the admin API with --admin-base-url")
	errInTheClear = errors.New("the password is not sent over plain HTTP when the SQL connection is encrypted, or may be. " +
		"Give an https:// address with --admin-base-url or, if the database has no TLS, set sslmode=disable")
)

// credentials are a tenant's user and password, and what decides whether one host may have them.
type credentials struct {
	user, password string
	tenant         *database.Tenant // nil if there is no database, and so no password
	// urlIsNamed says that someone gave the address as KWDB's. Any service may have the default port.
	urlIsNamed bool
	// hostIsForeign says that the credentials are the operator's, and the address is not.
	hostIsForeign bool
}

// whyWithheld is nil if the password may go to base. It is asked anew for every login, since it may connect to
// the database, and what is known of that changes.
func (c credentials) whyWithheld(ctx context.Context, base *url.URL) error {
	switch {
	case c.hostIsForeign:
		return errForeignHost
	case c.password == "":
		return errNoPassword
	}
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	engine, err := c.tenant.Engine(ctx)
	failure, hasFailed := errors.AsType[*database.ConnectError](err)
	switch {
	case err == nil && engine.Dialect != sqltext.KWDB:
		return errPostgres
	case hasFailed && failure.IsMisconfigured():
		return fmt.Errorf("the password is not sent while SQL refuses the connection string: %w", err)
	case err != nil && !c.urlIsNamed:
		return errUnprovedDB
	case base.Scheme != "https" && c.tenant.MayUseTLS():
		return errInTheClear
	}
	return nil
}
