// Package caller is all that a request's context carries from a transport to the tools: who asks and about which
// database, where they can fetch files, and whether their answer got out. It travels in the context because mcp-go
// gives no headers to completions or to custom transports.
package caller

import (
	"context"
	"errors"
)

// The HTTP headers that choose a tenant. On stdio they are keys of the request's _meta.
const (
	DatabaseHeader = "X-Database-URI"
	AdminHeader    = "X-Admin-Base-URL"
)

// CallKeyHeader names an HTTP request with a random word. A notifications/cancelled that carries the same
// word stops that call, also where there is no session to find it in.
const CallKeyHeader = "X-Call-Key"

// ServerHeader is the Server header of every HTTP answer, by which the server knows its own port.
const ServerHeader = "kwdb-mcp-server"

// DownloadPath is the route under which files are served.
const DownloadPath = "/exports/"

// Caller is the sender of one request. The zero value uses the default database.
type Caller struct {
	DatabaseURI string
	AdminURL    string
	// Name is who the transport knows the caller to be, if anyone.
	Name string
	// Subject is the same for all of one identity's tokens, and empty for a caller without one.
	Subject string
	// DownloadURL is DownloadPath as the caller reaches it, or "" for one who cannot download, as on stdio.
	DownloadURL string
	// Address is the IP address that an HTTP request came from.
	Address string
	// Stranger says that the caller has no token and is not on this machine. It was let in for the database that it
	// names, and gets nothing of the operator's.
	Stranger bool
	// ReadOnly says that the caller's token does not allow writes.
	ReadOnly bool
	// MayStepUp says that a ReadOnly caller who calls a tool that writes is asked for a token that allows it.
	MayStepUp bool
}

type contextKey struct{}

// With returns a context that carries c.
func With(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, contextKey{}, c)
}

// From returns the caller that ctx carries.
func From(ctx context.Context) Caller {
	c, _ := ctx.Value(contextKey{}).(Caller)
	return c
}

// Clients, the console among them, know these refusals by their text.
var (
	// ErrNoTenant says that there is no default database and the caller named none.
	ErrNoTenant = errors.New("missing X-Database-URI header")
	// ErrTooFast says that the caller is over its rate limit.
	ErrTooFast = errors.New("rate limit: too many calls")
)
