package advice_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"kwdb-mcp-server/core/advice"
)

// The plans are a real node's.
func TestFindingsOnRecordedPlans(t *testing.T) {
	file, err := os.ReadFile("../../testdata/advice/plans.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(file) {
		var c struct {
			Name  string
			Input advice.PlanInput
			Rules []string
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		report, err := advice.ReviewPlan(c.Input)
		if err != nil || !slices.EqualFunc(report.Findings, c.Rules, func(f advice.Finding, rule string) bool { return f.Rule == rule }) {
			t.Errorf("%s: got %+v, %v", c.Name, report, err)
		}
	}
}
