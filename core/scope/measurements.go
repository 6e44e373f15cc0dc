package scope

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
)

// IsMeasurement holds for the numeric columns, but for those that only identify a row: tags, keys and serial numbers.
func (s *Scope) IsMeasurement(c schema.Column) bool {
	isDefault := func(prefix string) bool { return c.Default != nil && strings.HasPrefix(*c.Default, prefix) }
	isSerial := c.Generation == "IDENTITY" || isDefault("IDENTITY") || isDefault("nextval(") || isDefault("unique_rowid(")
	identifiesRows := c.Tag || isSerial || s.Table.InKey(c) || slices.Contains(s.Devices, c.Name)
	return c.Family().IsNumber() && !c.Hidden && !identifiesRows
}
