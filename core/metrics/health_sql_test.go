package metrics_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
)

func TestSubscribersAndStoppedPipesAreNoFaultWhereTheyExist(t *testing.T) {
	leftOut := map[string]string{"long_statements": "NOT LIKE 'sub$$$%'", "failed_jobs": "NOT LIKE '%stopped successfully%'"}
	for _, probe := range healthPlan(t).Probes(sqltext.KWDB) {
		if older, newer := probe.For("V3.2.2").SQL, probe.For("V3.3.0").SQL; older != probe.SQL || !strings.Contains(newer, leftOut[probe.Check]) {
			t.Errorf("%s is asked of 3.2.2 as\n%s\nand of 3.3 as\n%s", probe.Check, older, newer)
		}
	}
}
