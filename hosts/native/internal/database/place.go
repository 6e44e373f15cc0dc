package database

import (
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

// targetsOf lists the hosts in the order that pgx tries them, each once for every TLS mode.
func targetsOf(config *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
}
