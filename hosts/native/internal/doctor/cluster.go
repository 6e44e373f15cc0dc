package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/admin"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

func (e *examination) checkHealth(ctx context.Context) error {
	plan, err := metrics.NewHealthPlan("", time.Now().UnixMilli())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	e.evidence = diagnose.GatherHealth(ctx, plan, e.tenant, func(ctx context.Context) (*admin.Client, error) {
		return diagnose.AdminOf(ctx, e.admins, e.tenant, "")
	})
	e.health = plan.Judge(e.evidence)
	return nil
}

func (e *examination) healthCheck(name string) metrics.Check {
	return e.health.Checks[slices.IndexFunc(e.health.Checks, func(c metrics.Check) bool { return c.Name == name })]
}

func (e *examination) explainSQL(sql metrics.Check) string {
	isDownInAHealthyCluster := e.evidence.Down && e.healthCheck("nodes").Status == metrics.OK
	switch {
	case e.evidence.HasLostQuorum():
		return "SQL does not answer without a quorum. " + sql.NextStep
	case e.evidence.ShowsOutage(), isDownInAHealthyCluster:
		return strings.TrimSuffix(e.evidence.SQLFailure, ".") + ". " + sql.NextStep
	}
	return e.evidence.SQLFailure
}

func (e *examination) isPostgres() bool {
	return e.isConnected() && e.access.Dialect == sqltext.PostgreSQL
}

func (e *examination) nodes(context.Context) (verdict, text string) {
	switch nodes := e.healthCheck("nodes"); {
	case nodes.Status == metrics.Critical:
		return failed, nodes.Reason + " " + nodes.NextStep
	case nodes.Status == metrics.Warning:
		return warned, nodes.Reason + " " + nodes.NextStep
	case nodes.Status == metrics.Unknown:
		return skipped, "needs the admin API, or the connection and the admin role"
	case nodes.Reason != "":
		return warned, "the cluster counts none as down. " + nodes.Reason
	default:
		return passed, fmt.Sprintf("%d running, none down", max(len(nodes.Readings), 1))
	}
}

func (e *examination) version(context.Context) (verdict, text string) {
	name := release.Name(e.access.Version)
	switch version := e.access.Release(); {
	case version.IsTooOld():
		return failed, name + " is older than the supported versions, " + release.Supported + ": its time-series tables cannot be read. Upgrade KWDB."
	case version.IsUntried():
		return warned, name + " is not among the supported versions, " + release.Supported + ". " + release.Untried
	}
	return passed, name + " is among the supported versions, " + release.Supported
}

// settings gives a line for each.
func (e *examination) settings(ctx context.Context) (verdict, text string) {
	settings, err := e.tenant.Settings(ctx)
	if err != nil {
		return warned, "they cannot be read: " + err.Error()
	}
	if len(settings) == 0 {
		return passed, "those that change answers are at their defaults"
	}
	var lines []string
	for _, setting := range settings {
		lines = append(lines, fmt.Sprintf("%s = %s. %s", setting.Name, setting.Value, setting.Effect))
	}
	return warned, strings.Join(lines, "\n")
}
