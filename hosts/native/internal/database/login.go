package database

import (
	"crypto/tls"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/sqltext"
)

// Login is what the admin API takes over from a tenant's connection string.
type Login struct {
	Hosts          []string
	User, Password string
	// Operator says that the string is the operator's, not a caller's.
	Operator bool
	// Secure says that the string insists on TLS or names certificates.
	Secure bool
	// Verify checks a certificate as verify-ca or verify-full does. It is nil for the other modes.
	Verify *tls.Config
}

// Login reads the connection string. It does not connect.
func (t *Tenant) Login() Login {
	c := t.config
	login := Login{User: c.User, Password: c.Password, Operator: t.origin == fromOperator, Secure: true}
	for _, target := range targetsOf(c) {
		host := target.Host
		if strings.HasPrefix(host, "/") { // a unix socket
			host = "localhost"
		}
		if !slices.Contains(login.Hosts, host) {
			login.Hosts = append(login.Hosts, host)
		}
		login.Secure = login.Secure && target.TLSConfig != nil
	}
	login.Secure = login.Secure || t.settings["sslrootcert"] != "" || t.settings["sslcert"] != ""
	// pgx also verifies under require when a CA is named.
	if own := c.TLSConfig; verifiesCertificates(own) && t.settings["sslmode"] != "require" {
		login.Verify = &tls.Config{RootCAs: own.RootCAs, InsecureSkipVerify: own.InsecureSkipVerify, VerifyPeerCertificate: own.VerifyPeerCertificate}
	}
	return login
}

// MayUseTLS reports whether any connection has been encrypted or, before the first one, whether it could be.
func (t *Tenant) MayUseTLS() bool {
	if t.engine.Load() != nil {
		return t.hasUsedTLS.Load()
	}
	return slices.ContainsFunc(targetsOf(t.config), func(target *pgconn.FallbackConfig) bool { return target.TLSConfig != nil })
}

// verifiesCertificates allows for verify-ca, for which pgx skips Go's check and makes its own.
func verifiesCertificates(config *tls.Config) bool {
	return config != nil && (!config.InsecureSkipVerify || config.VerifyPeerCertificate != nil)
}

// Place names the database that the tenant's connections use, and the host:port of the latest one, or
// the first host if there has been none. It does not connect. When the connection string names no
// database, the default depends on the engine, so call Engine or Classify first.
func (t *Tenant) Place() (database, host string) {
	host = net.JoinHostPort(t.config.Host, strconv.Itoa(int(t.config.Port)))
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

// targetsOf lists the hosts in the order that pgx tries them, each once for every TLS mode.
func targetsOf(config *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
}
