// Package database runs classified statements for many tenants, on lazy connections under one cap.
package database

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/egress"
)

const maxRememberedTenants = 1024

// Options configure Tenants.
type Options struct {
	// DefaultURI is the operator's connection string, if there is one.
	DefaultURI string
	// MaxConnections is the cap for all tenants together.
	MaxConnections int
	// CertDir holds the certificates that a caller's connection string may name.
	CertDir string
	// Policy says where a caller's connection string may lead. For needs it.
	Policy *egress.Policy
	// TrustTablesFor is how long a table's definition may go unchecked while the reads of it need no change.
	TrustTablesFor time.Duration
}

// Tenants is every database that callers have asked for.
type Tenants struct {
	options  Options
	pool     *pool
	fallback *Tenant

	mu    sync.Mutex
	named map[tenantKey]*Tenant
}

// origin is who gave a connection string. The same text from another is another tenant: the operator's may lean
// on a password file, and a stranger must not see what a trusted caller did.
type origin string

const (
	fromOperator origin = "operator"
	fromCaller   origin = "caller"
	fromStranger origin = "stranger"
)

type tenantKey struct {
	origin origin
	uri    string
}

// Tenant is one whole connection string, password included.
type Tenant struct {
	// ID identifies the connection string without showing it.
	ID string
	// Label is user@host:port/database, for people.
	Label string

	pool       *pool
	origin     origin
	settings   settings
	config     *pgconn.Config
	hosts      hostList
	engine     atomic.Pointer[Engine]
	zone       atomic.Pointer[sessionZone]
	latestHost atomic.Pointer[string]
	hasUsedTLS atomic.Bool
	// hasFloat4 says that ReadTable has met such a column on KWDB.
	hasFloat4 atomic.Bool
	tables    tableShapes

	busy int // guarded by pool.mu
}

// Engine is what a tenant's database said of itself at the latest connection.
type Engine struct {
	Dialect sqltext.Dialect
	// Version is kwdb_version or server_version.
	Version string
}

// Release is the version of KWDB. For PostgreSQL it is the zero value.
func (e Engine) Release() release.Version {
	if e.Dialect != sqltext.KWDB {
		return release.Version{}
	}
	return release.Parse(e.Version)
}

// Open checks the default connection string. Nothing connects until it is needed.
func Open(options Options) (*Tenants, error) {
	ts := &Tenants{options: options, pool: &pool{limit: options.MaxConnections}, named: map[tenantKey]*Tenant{}}
	var err error
	if options.CertDir != "" {
		if ts.options.CertDir, err = filepath.Abs(options.CertDir); err != nil {
			return nil, err
		}
	}
	if options.DefaultURI != "" {
		if ts.fallback, err = ts.newTenant(fromOperator, options.DefaultURI, operatorConfig); err != nil {
			return nil, err
		}
	}
	return ts, nil
}

// Close ends every connection, and waits for statements that are being stopped.
func (ts *Tenants) Close() { ts.pool.close() }

// Connections is how many connections are open or opening.
func (ts *Tenants) Connections() int { return ts.pool.size() }

// For is the tenant of a caller's X-Database-URI, or the default one if that is empty.
func (ts *Tenants) For(uri string) (*Tenant, error) {
	if uri = strings.TrimSpace(uri); uri == "" {
		if ts.fallback == nil {
			return nil, caller.ErrNoTenant
		}
		return ts.fallback, nil
	}
	return ts.namedBy(fromCaller, uri)
}

// ForStranger is For with no default, and with no client certificate of the operator's.
func (ts *Tenants) ForStranger(uri string) (*Tenant, error) {
	return ts.namedBy(fromStranger, strings.TrimSpace(uri))
}

// IsStrangers reports whether the tenant came from ForStranger.
func (t *Tenant) IsStrangers() bool { return t.origin == fromStranger }

func (ts *Tenants) namedBy(from origin, uri string) (*Tenant, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	key := tenantKey{from, uri}
	if tenant, ok := ts.named[key]; ok {
		return tenant, nil
	}
	if len(uri) > 8<<10 {
		return nil, errors.New("X-Database-URI is over 8 KiB")
	}
	tenant, err := ts.newTenant(from, uri, func(s settings) (*pgconn.Config, error) {
		if from == fromStranger && s["sslcert"]+s["sslkey"] != "" {
			return nil, errors.New("sslcert and sslkey need a token, since the certificates in --cert-dir are the operator's")
		}
		return ts.callerConfig(s)
	})
	if err != nil {
		return nil, fmt.Errorf("X-Database-URI: %w", err)
	}
	for _, other := range ts.named {
		tenant.hosts.expectEnginesOf(other.hosts)
	}
	ts.forgetOneIfFull()
	ts.named[key] = tenant
	return tenant, nil
}

// forgetOneIfFull drops any tenant that is not running a statement. Its idle connections age out.
func (ts *Tenants) forgetOneIfFull() {
	if len(ts.named) < maxRememberedTenants {
		return
	}
	for key, tenant := range ts.named {
		if !ts.pool.inUse(tenant) {
			delete(ts.named, key)
			return
		}
	}
}

func (ts *Tenants) newTenant(from origin, uri string, configure func(settings) (*pgconn.Config, error)) (*Tenant, error) {
	s, err := parseSettings(uri)
	if err != nil {
		return nil, err
	}
	config, err := configure(s)
	if err != nil {
		return nil, err
	}
	if s.prefersStandby() { // pgx would settle for each host in turn; connect makes a second pass instead
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsStandby
	}
	id := sha256.Sum256([]byte(string(from) + " " + uri))
	label := fmt.Sprintf("%s@%s:%d/%s", config.User, config.Host, config.Port, config.Database)
	return &Tenant{ID: hex.EncodeToString(id[:]), Label: label, pool: ts.pool, origin: from, settings: s, config: config, hosts: newHostList(config),
		tables: tableShapes{trust: ts.options.TrustTablesFor}}, nil
}

// Engine says which database the tenant is, connecting if it never has.
func (t *Tenant) Engine(ctx context.Context) (Engine, error) {
	if engine := t.engine.Load(); engine != nil {
		return *engine, nil
	}
	c, err := t.borrow(ctx)
	if err != nil {
		return Engine{}, err
	}
	t.giveBack(ctx, c)
	return c.engine, nil
}

// Classify gives the verdict that holds for the tenant's engine. Text that is not of the wanted kind
// on either engine is judged without connecting.
func (t *Tenant) Classify(ctx context.Context, sql string, wanted sqltext.Kind) (sqltext.Verdict, error) {
	if t.engine.Load() == nil {
		verdict := sqltext.Classify(sql, sqltext.KWDB)
		if verdict.Kind != wanted && sqltext.Classify(sql, sqltext.PostgreSQL).Kind != wanted {
			return verdict, nil
		}
	}
	engine, err := t.Engine(ctx)
	if err != nil {
		return sqltext.Verdict{}, err
	}
	return sqltext.Classify(sql, engine.Dialect), nil
}
