package overlap_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/core/overlap"
)

func TestTheRulesOfOlderVersionsOverwriteNothing(t *testing.T) {
	for rule, want := range map[overlap.Rule]string{"keep": "stored beside 2 existing readings", "reject": "are rejected"} {
		f := overlap.Finding{Rule: rule, Collisions: 2, EmptiedColumns: []string{"kw"}}
		if said := fmt.Sprint(f.Warnings(true)); f.Overwritten() != 0 || !strings.Contains(said, want) {
			t.Errorf("%s: %d readings are overwritten, and it says %s", rule, f.Overwritten(), said)
		}
	}
}
