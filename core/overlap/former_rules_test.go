package overlap_test

import (
	"testing"

	"kwdb-mcp-server/core/overlap"
)

func TestTheRulesOfOlderVersionsOverwriteNothing(t *testing.T) {
	for _, rule := range []overlap.Rule{"keep", "reject"} {
		f := overlap.Finding{Rule: rule, Collisions: 2, EmptiedColumns: []string{"kw"}}
		if f.Overwritten() != 0 || f.LostColumns() != nil {
			t.Errorf("%s: %d readings are overwritten, and lose %q", rule, f.Overwritten(), f.LostColumns())
		}
	}
}
