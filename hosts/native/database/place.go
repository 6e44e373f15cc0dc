package database

import (
	"context"
	"net"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/sqltext"
)

// Place names the database that the tenant's connections use, and the host:port of the latest one, or
// the first host if there has been none. It does not connect. When the connection string names no
// database, the default depends on the engine, so call Engine or Classify first.
func (t *Tenant) Place() (database, host string) {
	host = hostAndPort(t.config.Host, t.config.Port)
	if latest := t.latestHost.Load(); latest != nil {
		host = *latest
	}
	if t.config.Database != "" {
		return t.config.Database, host
	}
	if engine := t.engine.Load(); engine != nil && engine.Dialect == sqltext.PostgreSQL {
		return t.config.User, host
	}
	return "defaultdb", host
}

func hostAndPort(host string, port uint16) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// hostNames remembers which name each address was looked up by: pgx does not say which host of a
// list answered.
type hostNames map[string]string

func (names hostNames) recording(lookup pgconn.LookupFunc) pgconn.LookupFunc {
	return func(ctx context.Context, host string) ([]string, error) {
		addresses, err := lookup(ctx, host)
		for _, address := range addresses {
			if names[address] == "" {
				names[address] = host
			}
		}
		return addresses, err
	}
}

// of is host:port as the connection string spells it, or the path of a unix socket.
func (names hostNames) of(remote net.Addr) string {
	address, port, err := net.SplitHostPort(remote.String())
	if name := names[address]; err == nil && name != "" {
		return net.JoinHostPort(name, port)
	}
	return remote.String()
}
