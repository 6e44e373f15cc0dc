//go:build kwdb

package properties_test

import (
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

var onKWDB = readsAndWrites.with(grammar{
	"table":  {"t", "<series>"},
	"series": {"mcp_properties_ts.power", `mcp_properties_ts . public . "power"`},
	"change": {
		"DELETE FROM <series> WHERE id = 1", "<insert> INTO <series> VALUES ('2026-05-02', 9, 1, 1)", "UPDATE <series> SET site = 9 WHERE id = 1",
		"DELETE FROM <series>", "DELETE FROM t WHERE id = 1", "UPDATE t AS x SET v = v + 1", "<insert> INTO t VALUES (9, 9)", "UPSERT INTO t VALUES (1, 9)",
	},
	"insert":    {"INSERT", "İNSERT"},
	"command":   {"SET application_name = 'changed'", "CREATE TABLE made (a INT)", "PREPARE p AS SELECT 1", "BEGIN"},
	"statement": {"DESCRIBE <table><end>", "SHOW TAGS FROM <series>", "SHOW JOBS SELECT id FROM <source>", "SHOW JOB <value>"},
	"explain":   {"EXPLAIN (OPT)", "EXPLAIN ANALYZE (DISTSQL)"},
	"query": {
		"SELECT * FROM <source>", "SELECT count(*) FROM t, <source> WITH ORDINALITY", "SELECT ARRAY[update] FROM (SELECT 1 AS update)",
		"SELECT last(v) FROM <series> WHERE ts > now() - 1h", "SELECT id FROM t@primary LIMIT <value>",
	},
	"source": {"[SELECT id FROM t]", "[<query>]", "[<change> RETURNING id]", "[ <explain> <change>]", "[SHOW TABLES]", "[(<body>)]"},
})

func TestKWDBLiveWhatIsCalledAReadChangesNothing(t *testing.T) {
	mcptest.KWDB(t, "mcp_properties",
		"CREATE TABLE power (ts TIMESTAMPTZ NOT NULL, v INT) TAGS (id INT NOT NULL, site INT) PRIMARY TAGS (id)",
		"CREATE TABLE mcp_properties_rel.t (id INT PRIMARY KEY, v INT)", "CREATE SEQUENCE mcp_properties_rel.s")
	engine{
		session: connect(t, kwdbtest.WithDatabase(kwdbtest.LiveURL(t), "mcp_properties_rel")),
		dialect: sqltext.KWDB,
		state: `SELECT * FROM mcp_properties_ts.power ORDER BY id, ts; SELECT * FROM t ORDER BY id; SELECT last_value FROM s;
			SHOW TABLES; SELECT count(*) FROM pg_prepared_statements; SHOW application_name`,
		restore: `SET application_name = ''; DEALLOCATE ALL; DROP TABLE IF EXISTS made; SELECT setval('s', 1);
			DELETE FROM t; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); DELETE FROM mcp_properties_ts.power WHERE id = 1;
			INSERT INTO mcp_properties_ts.power VALUES ('2026-05-01', 1, 1, 1), ('2026-05-01', 2, 2, 2)`,
	}.checkReadsChangeNothing(onKWDB, 1000)
}
