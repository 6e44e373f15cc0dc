package diagnose

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/admin"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const (
	// answerWithin is how long a health check waits: in an outage most requests hang, and the answer is wanted most.
	answerWithin  = 8 * time.Second
	engineTimeout = 2 * time.Second
	// graceWithoutQuorum is what the other requests still get once the quorum is known to be lost.
	graceWithoutQuorum = 500 * time.Millisecond
)

var errNoQuorum = errors.New("the cluster has lost its quorum")

// AdminOf is a tenant's admin API. It works while SQL is down.
func AdminOf(ctx context.Context, admins *admin.Clients, tenant *database.Tenant, headerURL string) (*admin.Client, error) {
	if !admins.Named(headerURL) {
		// Whatever listens on port 8080 beside a PostgreSQL is not its admin API.
		ctx, cancel := context.WithTimeout(ctx, engineTimeout)
		defer cancel()
		if engine, err := tenant.Engine(ctx); err == nil && engine.Dialect == sqltext.PostgreSQL {
			return nil, ErrNeedsKWDB
		}
	}
	return admins.For(tenant, headerURL)
}

// GatherHealth reads all the evidence for a plan, side by side. The tenant may be nil.
func GatherHealth(ctx context.Context, plan metrics.HealthPlan, tenant *database.Tenant, adminAPI func(context.Context) (*admin.Client, error)) metrics.Evidence {
	wait := answerWithin
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)*9/10) // the last tenth is for the answer
	}
	errLate := fmt.Errorf("no answer in %s", wait.Round(100*time.Millisecond))
	untilGivenUp, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	untilLate, cancel := context.WithTimeoutCause(untilGivenUp, wait, errLate)
	defer cancel()

	var e metrics.Evidence // each reader fills in fields of its own
	var readers sync.WaitGroup
	readers.Go(func() {
		if tenant == nil {
			e.SQLFailure = caller.ErrNoTenant.Error()
			return
		}
		readSQL(untilLate, tenant, plan, &e)
		if neverAnswered := e.Down && e.Answers == nil; neverAnswered && untilLate.Err() != nil {
			e.SQLFailure = "SQL hangs: " + e.SQLFailure
		}
	})
	client, err := adminAPI(untilLate)
	if err == nil {
		readers.Go(func() {
			e.Survey = client.Survey(untilLate)
			switch {
			case e.HasLostQuorum():
				time.AfterFunc(graceWithoutQuorum, func() { giveUp(errNoQuorum) })
			case e.ShowsOutage() || !plan.HasTail(): // only a long window of a sound cluster is worth a longer wait
				context.AfterFunc(untilLate, func() { giveUp(errLate) })
			}
		})
		err = readMetrics(untilGivenUp, client, plan, &e)
	}
	if err != nil {
		e.MetricsFailure = err.Error()
	}
	readers.Wait()
	return e
}
