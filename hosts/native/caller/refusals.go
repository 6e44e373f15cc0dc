package caller

import "errors"

// Clients, the console among them, know these refusals by their text.
var (
	// ErrNoTenant says that there is no default database and the caller named none.
	ErrNoTenant = errors.New("missing X-Database-URI header")
	// ErrTooFast says that the caller is over its rate limit.
	ErrTooFast = errors.New("rate limit: too many calls")
)
