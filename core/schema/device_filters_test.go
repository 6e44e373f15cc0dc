package schema_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/schema"
)

func TestDeviceFiltersNeverListSeveralValuesForEveryPrimaryTag(t *testing.T) {
	for _, c := range []struct {
		primaryTags []string
		literals    map[string][]string
		want        string
	}{
		{[]string{"a"}, map[string][]string{"a": {"1", "2"}}, "a IN (1, 2)"},
		{[]string{"a", "b"}, map[string][]string{"a": {"1"}, "b": {"3", "4"}}, "a IN (1); b IN (3, 4)"},
		{[]string{"a", "b"}, map[string][]string{"a": {"1", "2"}, "b": {"3", "4"}}, "b IN (3, 4)"},
		{[]string{"a", "b"}, map[string][]string{"a": {"1", "2", "5"}, "b": {"3", "4"}}, "a IN (1, 2, 5)"},
		{[]string{"a", "b", "c"}, map[string][]string{"a": {"1", "2"}, "b": {"3", "4"}}, "a IN (1, 2); b IN (3, 4)"},
		{[]string{"a", "b"}, nil, ""},
	} {
		table := schema.Table{PrimaryKey: c.primaryTags}
		if got := strings.Join(table.DeviceFilters(c.literals), "; "); got != c.want {
			t.Errorf("%v of %v: got %q, want %q", c.literals, c.primaryTags, got, c.want)
		}
	}
}
