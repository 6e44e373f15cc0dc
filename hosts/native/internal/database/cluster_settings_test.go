package database_test

import (
	"fmt"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/database"
)

func settingsOf(t *testing.T, tenant *database.Tenant) (text string) {
	t.Helper()
	settings, err := tenant.Settings(t.Context())
	mcptest.Must(t, err)
	for _, setting := range settings {
		text += setting.Name + "=" + setting.Value + ";"
	}
	return text
}

func TestKWDBAutoLimitCutsNothing(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_capped",
		"CREATE TABLE r (ts TIMESTAMPTZ NOT NULL, v FLOAT8) TAGS (dev INT NOT NULL) PRIMARY TAGS (dev)",
		"INSERT INTO r VALUES ('2026-01-01', 1, 1), ('2026-01-02', 2, 1), ('2026-01-03', 4, 1), ('2026-01-04', 8, 1), ('2026-01-01', 1, 2), ('2026-01-01', 1, 3)")
	admin, reader := open(t, uri, 1), open(t, mcptest.KWDBUser(t, uri, "mcp_capped_reader", "SELECT ON TABLE r"), 1)
	mcptest.Lacks(t, settingsOf(t, admin)+settingsOf(t, reader), "auto_limit")

	mcptest.Exec(t, uri, "SET CLUSTER SETTING sql.auto_limit.quantity = 2")
	t.Cleanup(func() { mcptest.Exec(t, uri, "RESET CLUSTER SETTING sql.auto_limit.quantity") })
	mcptest.Equal(t, settingsOf(t, admin), "sql.auto_limit.quantity=2;")
	mcptest.Contains(t, settingsOf(t, reader), "sql.auto_limit.quantity=2;", "ts.dedup.rule", "=unknown;")

	rowCounts := map[string]int{
		"SELECT * FROM r": 6,
		"SELECT v FROM r UNION ALL SELECT v FROM r": 12,
		"WITH w AS (SELECT v FROM r) TABLE w":       6,
		"VALUES (1), (2), (3)":                      3,
		"(SELECT v FROM r LIMIT 3)":                 3,
		"(SELECT v FROM r ORDER BY v OFFSET 1)":     5,
		"SELECT * FROM (SELECT diff(v) OVER (PARTITION BY dev) AS step FROM r) WHERE step > 0": 3,
	}
	if engine, _ := reader.Engine(t.Context()); engine.Release().Has(release.Fill) {
		rowCounts["SELECT * FROM r WHERE ts = '2026-01-01 12:00:00' AND dev IN (1, 2, 3) FILL(PREVIOUS)"] = 3
	}
	for sql, want := range rowCounts {
		rows, err := reader.Query(t.Context(), sql)
		mcptest.Must(t, err)
		mcptest.Equal(t, fmt.Sprint(sql, len(rows.Values)), fmt.Sprint(sql, want))
	}
}
