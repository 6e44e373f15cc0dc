// Package diagnose gathers, from SQL and the admin API, the evidence for the checks of health, storage and slow SQL.
package diagnose

import (
	"context"
	"errors"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/admin"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// ErrNeedsKWDB is the failure of whatever PostgreSQL cannot answer.
var ErrNeedsKWDB = errors.New("this needs KWDB, and the database is PostgreSQL")

// GrantAdvice says how the tenant's user gets to see the whole cluster.
func GrantAdvice(tenant *database.Tenant, dialect sqltext.Dialect) string {
	return "Connect as an administrator, or have one run: GRANT " + MonitorRole(dialect) + " TO " + sqltext.QuoteName(tenant.Login().User)
}

// MonitorRole is the role that sees every user's statements.
func MonitorRole(dialect sqltext.Dialect) string {
	if dialect == sqltext.PostgreSQL {
		return "pg_read_all_stats"
	}
	return "admin"
}

// Access is what a tenant can see.
type Access struct {
	database.Engine
	// Monitor says that the user has the MonitorRole.
	Monitor bool
}

// ReadAccess always runs a statement, so it also proves that the database answers.
func ReadAccess(ctx context.Context, tenant *database.Tenant) (Access, error) {
	engine, err := tenant.Engine(ctx)
	if err != nil {
		return Access{}, err
	}
	sql := "SELECT kwdb_internal.is_admin()"
	if engine.Dialect == sqltext.PostgreSQL {
		sql = "SELECT pg_has_role('pg_read_all_stats', 'usage')"
	}
	rows, err := tenant.Query(ctx, sql)
	return Access{engine, rows.Value() == "true"}, err
}

// readSQL fills in the SQL part of the evidence.
func readSQL(ctx context.Context, tenant *database.Tenant, plan metrics.HealthPlan, e *metrics.Evidence) {
	access, err := ReadAccess(ctx, tenant)
	if err != nil {
		e.SQLFailure, e.Down, e.SQLHosts = err.Error(), isDown(err), tenant.HostCount()
		return
	}
	if access.Dialect == sqltext.KWDB {
		e.Version = access.Version
	}
	e.Answers = map[string]metrics.Answer{}
	probes := plan.Probes(access.Dialect, release.Parse(e.Version))
	for i, probe := range probes {
		if probe.SQL == "" {
			e.Answers[probe.Check] = metrics.Answer{Failure: ErrNeedsKWDB.Error()}
			continue
		}
		rows, err := queryInShare(ctx, tenant, probe, len(probes)-i)
		answer := metrics.Answer{Rows: rows.Values}
		// Without the role, statements, sessions and jobs are silently only the user's own.
		seesOnlyOwn := !access.Monitor && (access.Dialect == sqltext.KWDB || probe.Check == "long_statements")
		if database.IsForbidden(err) || err == nil && seesOnlyOwn {
			answer.Failure = "only the " + MonitorRole(access.Dialect) + " role sees all of this. " + GrantAdvice(tenant, access.Dialect)
		} else if err != nil {
			answer.Failure = err.Error()
		}
		e.Answers[probe.Check] = answer
	}
}

// isDown tells a fault of the database from one of the connection string.
func isDown(err error) bool {
	if failed, ok := errors.AsType[*database.ConnectError](err); ok {
		return !failed.IsMisconfigured()
	}
	_, refused := database.Refusal(err)
	return !refused
}

// queryInShare gives a probe its share of the time left, so that one that hangs does not cost the rest.
func queryInShare(ctx context.Context, tenant *database.Tenant, probe metrics.Probe, shares int) (result.Rows, error) {
	deadline, _ := ctx.Deadline() // GatherHealth has set one
	ctx, cancel := context.WithTimeoutCause(ctx, time.Until(deadline)/time.Duration(shares),
		errors.New("the database did not answer in time; look at nodes and unavailable_ranges"))
	defer cancel()
	return tenant.Query(ctx, probe.SQL, probe.Params...)
}

// readMetrics fills in the admin API's part of the evidence.
func readMetrics(ctx context.Context, client *admin.Client, plan metrics.HealthPlan, e *metrics.Evidence) (err error) {
	upToNow := func(queries []metrics.Query) ([]metrics.Series, error) {
		window, err := client.Query(ctx, plan.Window, queries)
		if err != nil || !plan.HasTail() {
			return window, err
		}
		tail, err := client.Query(ctx, plan.Tail, queries)
		if err != nil {
			return nil, err
		}
		return plan.WithTail(window, tail), nil
	}
	if e.Sources, err = upToNow(plan.SourceQueries()); err != nil {
		return err
	}
	window, day := plan.Queries(e.Sources)
	if e.Window, err = upToNow(window); err == nil && len(day) > 0 {
		e.Day, err = client.Query(ctx, plan.Day, day)
	}
	return err
}
