package database_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func checkOffsetsCountEastwards(t *testing.T, uri string) {
	for setting, offset := range map[string]string{"+08:00": "+08:00", "GMT+8": "+08:00", "+0530": "+05:30", "UTC-3:30": "-03:30"} {
		tenant := open(t, mcptest.WithParameter(t, uri, "timezone", setting), 1)
		zone, err := tenant.Zone(t.Context())
		mcptest.Must(t, err)
		mcptest.Equal(t, zone.String(), "UTC"+offset)
		mcptest.Equal(t, value(t, tenant, "SELECT '2026-05-01 00:00:00'::timestamptz, '"+setting+"'"), "2026-05-01T00:00:00"+offset)
	}
}

func TestOffsetsCountEastwards(t *testing.T) { checkOffsetsCountEastwards(t, mcptest.Demo(t)) }

func TestZoneNeedsNoQuery(t *testing.T) {
	proxy := mcptest.NewProxy(t, mcptest.Address(t, mcptest.Demo(t)))
	zone, err := open(t, mcptest.WithParameter(t, mcptest.Through(t, mcptest.Demo(t), proxy), "timezone", "Asia/Kolkata"), 1).Zone(t.Context())
	mcptest.Must(t, err)
	mcptest.Equal(t, zone.String(), "Asia/Kolkata")
	mcptest.Equal(t, proxy.Count("BEGIN"), 0)
}
