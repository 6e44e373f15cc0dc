package database_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBWriteIgnoresWhatAReadLeftBehind(t *testing.T) {
	uri := kwdbtest.WithDatabase(mcptest.KWDB(t, "mcp_leftover"), "mcp_leftover_rel")
	mcptest.Exec(t, uri, "CREATE TABLE log (at TIMESTAMPTZ)",
		"CREATE VIEW zone AS SELECT set_config('timezone', 'Asia/Shanghai', false)",
		"CREATE VIEW elsewhere AS SELECT set_config('database', 'defaultdb', false)")
	tenant := open(t, uri, 1)
	value := func(sql string) string {
		rows, err := tenant.Query(t.Context(), sql)
		mcptest.Must(t, err)
		return rows.Value()
	}
	for _, view := range []string{"zone", "elsewhere"} {
		value("SELECT * FROM mcp_leftover_rel." + view)
		mcptest.Equal(t, affected(t, tenant, "INSERT INTO log VALUES ('2026-05-01 00:00:00')"), "1")
	}
	mcptest.Equal(t, value("SELECT * FROM zone"), "Asia/Shanghai")
	mcptest.Equal(t, value("SELECT count(*) FROM log WHERE at = '2026-05-01 00:00:00+00'"), "2")
	mcptest.Equal(t, value("SELECT max(at) FROM log"), "2026-05-01T00:00:00Z")
}

func TestKWDBAffectedRowsAreTrueOrUnknown(t *testing.T) {
	tenant := open(t, kwdbtest.WithDatabase(mcptest.KWDB(t, "mcp_affected"), "mcp_affected_rel"), 1)
	mcptest.Equal(t, affected(t, tenant, "CREATE TABLE a (id INT); INSERT INTO a VALUES (1), (2), (3); CREATE TABLE b AS SELECT * FROM a"), "0 3 ?")
	mcptest.Equal(t, affected(t, tenant, "SELECT count(*) FROM [DELETE FROM b RETURNING id]"), "?")
	mcptest.Equal(t, affected(t, tenant, "WITH d AS (DELETE FROM a RETURNING id) INSERT INTO b VALUES (1)"), "?")
}
