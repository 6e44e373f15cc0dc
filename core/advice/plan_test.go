package advice_test

import (
	"slices"
	"testing"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/testdata"
)

// The plans are a real node's.
func TestFindingsOnRecordedPlans(t *testing.T) {
	type planCase struct {
		Name  string
		Input advice.PlanInput
		Rules []string
	}
	for _, c := range testdata.Cases[planCase](t, "advice/plans.jsonl") {
		report, err := advice.ReviewPlan(c.Input)
		if err != nil || !slices.EqualFunc(report.Findings, c.Rules, func(f advice.Finding, rule string) bool { return f.Rule == rule }) {
			t.Errorf("%s: got %+v, %v", c.Name, report, err)
		}
	}
}
