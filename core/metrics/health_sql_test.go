package metrics_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
)

func TestSubscribersAndStoppedPipesAreNoFaultWhereTheyExist(t *testing.T) {
	for version, want := range map[string]bool{"V3.2.2": false, "V3.3.0": true} {
		sql := map[string]string{}
		for _, probe := range healthPlan(t).Probes(sqltext.KWDB, release.Parse(version)) {
			sql[probe.Check] = probe.SQL
		}
		for check, exception := range map[string]string{"long_statements": "NOT LIKE 'sub$$$%'", "failed_jobs": "NOT LIKE '%stopped successfully%'"} {
			if strings.Contains(sql[check], exception) != want {
				t.Errorf("%s is asked of %s as %q", check, version, sql[check])
			}
		}
	}
}
