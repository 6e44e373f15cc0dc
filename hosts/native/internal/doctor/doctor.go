// Package doctor checks a connection string before it goes into an MCP client.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/clientconfig"
	"kwdb-mcp-server/hosts/native/internal/admin"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
	"kwdb-mcp-server/hosts/native/internal/egress"
)

// Options say what to check, and how a client would start the server.
type Options struct {
	URI, AdminURL string
	// Timeout bounds each check.
	Timeout  time.Duration
	Command  string
	ReadOnly bool
}

// A warning limits some tools, but may well be meant: a user with few privileges is good practice.
const (
	passed  = "ok"
	warned  = "warn"
	failed  = "FAIL"
	skipped = "skip"
)

const outageTimeout = 5 * time.Second

type examination struct {
	Options
	tenant *database.Tenant
	admins *admin.Clients
	access *diagnose.Access // nil until the database has answered
	// evidence and health are those of check-health, so that the two agree.
	evidence metrics.Evidence
	health   metrics.Health
}

// Run prints a line for each check, and a client configuration if the database answered. It returns
// an error if a check failed.
func Run(ctx context.Context, out io.Writer, o Options) error {
	tenants, err := database.Open(database.Options{DefaultURI: o.URI, MaxConnections: 1})
	if err != nil {
		return err
	}
	defer tenants.Close()
	e := &examination{Options: o}
	if e.tenant, err = tenants.For(""); err != nil {
		return errors.New("doctor needs a connection string, such as 'postgresql://user:password@host:26257/database'")
	}
	policy, err := egress.NewPolicy(nil, egress.Network{})
	if err != nil {
		return err
	}
	if e.admins, err = admin.NewClients(o.AdminURL, policy); err != nil {
		return err
	}
	if err := e.checkHealth(ctx); err != nil {
		return err
	}
	var failures []string
	for _, check := range []struct {
		name                string
		run                 func(context.Context) (verdict, text string)
		needsSQL, needsKWDB bool
	}{
		{name: "connection", run: e.connection},
		{name: "nodes", run: e.nodes, needsKWDB: true},
		{name: "version", run: e.version, needsSQL: true, needsKWDB: true},
		{name: "settings", run: e.settings, needsSQL: true, needsKWDB: true},
		{name: "database", run: e.database, needsSQL: true},
		{name: "privileges", run: e.privileges, needsSQL: true},
		{name: "admin API", run: e.adminAPI, needsSQL: true, needsKWDB: true},
	} {
		verdict, text := skipped, ""
		switch {
		case check.needsSQL && !e.isConnected():
			text = "needs the connection"
		case check.needsSQL && e.evidence.HasLostQuorum():
			text = "needs a quorum"
		case check.needsKWDB && e.isPostgres():
			text = diagnose.ErrNeedsKWDB.Error()
		default:
			ctx, cancel := e.withTimeout(ctx)
			verdict, text = check.run(ctx)
			cancel()
		}
		for line := range strings.SplitSeq(text, "\n") {
			fmt.Fprintf(out, "%-4s  %-10s  %s\n", verdict, check.name, line)
		}
		if verdict == failed {
			failures = append(failures, check.name)
		}
	}
	if e.isConnected() {
		e.printConfiguration(out)
	}
	if len(failures) > 0 {
		return errors.New("failed: " + strings.Join(failures, ", "))
	}
	return nil
}

func (e *examination) isConnected() bool { return e.access != nil }

// withTimeout allows less in an outage, when a statement may hang however long it is given.
func (e *examination) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if e.evidence.ShowsOutage() && e.Timeout > outageTimeout {
		return context.WithTimeoutCause(ctx, outageTimeout, fmt.Errorf("no answer in %s; see nodes", outageTimeout))
	}
	return context.WithTimeoutCause(ctx, e.Timeout, fmt.Errorf("no answer in %s (--query-timeout)", e.Timeout))
}

func (e *examination) connection(ctx context.Context) (verdict, text string) {
	if sql := e.healthCheck("sql"); sql.Status != metrics.OK {
		return failed, e.explainSQL(sql)
	}
	access, err := diagnose.ReadAccess(ctx, e.tenant)
	if err != nil {
		return failed, err.Error()
	}
	e.access = &access
	engine := access.Version // KWDB's names the product
	if access.Dialect == sqltext.PostgreSQL {
		engine = "PostgreSQL " + engine
	}
	return passed, fmt.Sprintf("%s, as %s", engine, e.tenant.Login().User)
}

func (e *examination) database(ctx context.Context) (verdict, text string) {
	seen, err := catalog.NewLookup(e.tenant, e.access.Dialect).InView(ctx)
	name, where := sqltext.QuoteName(seen.Database), "the cluster"
	if e.isPostgres() {
		where = "it"
	}
	switch {
	case err != nil:
		return failed, err.Error()
	case !seen.HasDatabase:
		return failed, name + " does not exist, or the user has no privilege on it. Correct the name in the connection string: SHOW DATABASES lists them."
	case seen.TableCount == "0":
		return warned, fmt.Sprintf("%s; the user sees no table in %s. If there are some, have their owner run: GRANT SELECT ON TABLE name TO %s",
			name, where, sqltext.QuoteName(e.tenant.Login().User))
	}
	return passed, fmt.Sprintf("%s; tables that the user sees in %s: %s", name, where, seen.TableCount)
}

func (e *examination) privileges(context.Context) (verdict, text string) {
	role := diagnose.MonitorRole(e.access.Dialect)
	if e.access.Monitor {
		return passed, "the user has the " + role + " role"
	}
	needs := "query-slow-sql and part of check-health need"
	if e.isPostgres() {
		needs = "part of check-health needs"
	}
	return warned, fmt.Sprintf("the user lacks the %s role, which %s. %s", role, needs, diagnose.GrantAdvice(e.tenant, e.access.Dialect))
}

func (e *examination) adminAPI(ctx context.Context) (verdict, text string) {
	client, err := e.admins.For(e.tenant, "")
	if err != nil {
		return failed, err.Error()
	}
	window, queries := metrics.CurrentQueries(time.Now().UnixMilli())
	reply, err := client.Query(ctx, window, queries[:1])
	switch {
	case err != nil:
		return failed, err.Error()
	case len(reply[0].Points) == 0:
		return warned, client.URL() + " answers, but has no recent metrics. Wait a minute if the node has just started; otherwise check " +
			"this machine's clock, and the cluster setting timeseries.storage.enabled."
	}
	return passed, client.URL() + " gives metrics"
}

func (e *examination) printConfiguration(out io.Writer) {
	args := []string{"--compact"}
	if e.ReadOnly {
		args = append(args, "--read-only")
	}
	if e.AdminURL != "" {
		args = append(args, "--admin-base-url", e.AdminURL)
	}
	uri, secrets := e.tenant.Shareable()
	env, reminder := map[string]string{}, ""
	for _, variable := range secrets {
		env[variable], reminder = "", ", with the password filled in under env"
	}
	fmt.Fprintf(out, "\nGive your MCP client this configuration%s:\n\n%s", reminder, clientconfig.ForCommand(e.Command, append(args, uri), env))
}
