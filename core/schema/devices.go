package schema

import (
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// Devices stands in a FROM for the tags of a time-series table. Unlike the table, it has the devices with no readings.
func (t *Table) Devices() string { return "[SHOW TAG VALUES FROM " + t.Path() + "]" }

// DeviceFilters are conditions that keep the devices whose primary tags are among the SQL literals given for each.
// A tag with no literals may have any value.
func (t *Table) DeviceFilters(literalsByTag map[string][]string) (filters []string) {
	for _, tag := range t.PrimaryKey {
		if literals := literalsByTag[tag]; len(literals) > 0 {
			filters = append(filters, sqltext.QuoteName(tag)+" IN ("+strings.Join(literals, ", ")+")")
		}
	}
	return filters
}
