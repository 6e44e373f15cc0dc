package schema

import (
	"cmp"
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// DeviceFilters are conditions that keep at least every device whose primary tags are among the SQL
// literals given for each. They may keep others too.
//
// Given an equally long list for every primary tag, KWDB pairs the lists by position and misses the other
// devices. So where each tag has several values, the shortest list is left out.
func (t *Table) DeviceFilters(literalsByTag map[string][]string) (filters []string) {
	tags := slices.DeleteFunc(slices.Clone(t.PrimaryKey), func(tag string) bool { return len(literalsByTag[tag]) == 0 })
	if len(tags) > 1 && len(tags) == len(t.PrimaryKey) {
		shortest := slices.MinFunc(tags, func(a, b string) int { return cmp.Compare(len(literalsByTag[a]), len(literalsByTag[b])) })
		if len(literalsByTag[shortest]) > 1 {
			tags = slices.DeleteFunc(tags, func(tag string) bool { return tag == shortest })
		}
	}
	for _, tag := range tags {
		filters = append(filters, sqltext.QuoteName(tag)+" IN ("+strings.Join(literalsByTag[tag], ", ")+")")
	}
	return filters
}
