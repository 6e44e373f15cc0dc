package preview_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
)

func TestWhichStatementsAPersonConfirms(t *testing.T) {
	for sql, want := range map[string]string{
		"ALTER TABLE series SET RETENTIONS = 30 day": "retention",
		"ALTER TABLE series SET RETENTIONS = 0s":     "",
		"DROP INDEX i":                               "not reversible",
		"/* tidy */ truncate t":                      "not reversible",
		"ALTER TABLE t ADD a INT, DROP COLUMN b":     "column",
		"ALTER TABLE series DROP TAG site":           "tag",
		"CREATE OR REPLACE FUNCTION f(a int) RETURNS int LANGUAGE LUA BEGIN 'x' END":                    "Lua",
		"DELETE FROM t -- WHERE id = 1":                                                                 "no WHERE",
		"UPDATE t SET a = (SELECT b FROM u WHERE u.id = 1)":                                             "no WHERE",
		"UPDATE t SET note = 'where' RETURNING a AS where":                                              "no WHERE",
		"WITH d AS (DELETE FROM t RETURNING id) SELECT * FROM d":                                        "no WHERE",
		"WITH k AS (SELECT 1) DELETE FROM series WHERE id = 1":                                          "time-series",
		"SELECT * FROM [UPDATE t x SET a = 1 RETURNING a]":                                              "no WHERE",
		"EXPLAIN ANALYZE DELETE FROM db.series WHERE id = 1":                                            "time-series",
		"PREPARE p AS DELETE FROM t; EXECUTE p":                                                         "no WHERE",
		"WITH d AS (DELETE FROM t WHERE id > 9) INSERT INTO u VALUES (1)":                               "a DELETE inside",
		"WITH i AS (INSERT INTO series VALUES (1) RETURNING 1) SELECT 1":                                "overwrites",
		"SELECT * FROM [WITH k AS (SELECT 1) UPDATE t SET a = 1 WHERE a = 2 RETURNING a]":               "an UPDATE inside",
		"EXPLAIN ANALYZE DROP TABLE t":                                                                  "DROP is not",
		"PREPARE p AS TRUNCATE t; EXECUTE p":                                                            "TRUNCATE is not",
		"CREATE TABLE c AS WITH d AS (DELETE FROM t RETURNING *) TABLE d":                               "no WHERE",
		"MERGE INTO t USING u ON t.id = u.id WHEN MATCHED THEN DELETE":                                  "what MERGE changes",
		"DO $$ BEGIN DROP TABLE t; END $$":                                                              "what DO changes",
		"CALL tidy()":                                                                                   "what CALL changes",
		"COPY (DELETE FROM t RETURNING *) TO 'f'":                                                       "what COPY changes",
		"SELECT dblink_exec('DROP TABLE t')":                                                            "dblink_exec()",
		"SELECT lo_unlink(1)":                                                                           "lo_unlink()",
		"IMPORT INTO series CSV DATA ('nodelocal://1/a')":                                               "IMPORT",
		"INSERT WITHOUT SCHEMA INTO series (a INT COLUMN) VALUES (1)":                                   "WITHOUT SCHEMA",
		"ALTER TS DATABASE d SET RETENTIONS = 1d":                                                       "retention",
		"ALTER TABLE t ADD b INT, ALTER COLUMN a TYPE INT USING NULL":                                   "new type",
		"ALTER TABLE series ALTER TAG a SET DATA TYPE INT":                                              "new type",
		"ALTER TABLE t DETACH PARTITION p":                                                              "DETACH",
		"ALTER TYPE pair DROP ATTRIBUTE b CASCADE":                                                      "ALTER TYPE",
		"CREATE TRIGGER x AFTER INSERT ON t FOR EACH ROW BEGIN DELETE FROM u; END":                      "stores code",
		"CREATE SCHEDULE s FOR SQL 'DELETE FROM t' RECURRING '@daily'":                                  "stores code",
		"CREATE SUBSCRIPTION s CONNECTION 'host=h' PUBLICATION p":                                       "CREATE SUBSCRIPTION",
		"CREATE PUBLICATION p":                                                                          "Data leaves the cluster",
		"ALTER PUBLICATION p ADD TABLE owner":                                                           "Data leaves the cluster",
		"CREATE PIPE p FOR TABLE series (a) WHERE a > 1 WITH OPTIONS (sink = 'kafka://k')":              "Data leaves the cluster",
		"ALTER PIPE p SET OPTIONS (sink = 'kafka://k')":                                                 "Data leaves the cluster",
		"CREATE CHANGEFEED FOR t INTO 'kafka://k'":                                                      "Data leaves the cluster",
		"ALTER PUBLICATION p RENAME TO q":                                                               "",
		"DROP PIPE p":                                                                                   "not reversible",
		"CREATE SPARSE TABLE s (ts TIMESTAMPTZ NOT NULL, a INT) TAGS (d INT NOT NULL) PRIMARY TAGS (d)": "",
		"CREATE PROCEDURE p() BEGIN INSERT INTO series VALUES (1); END":                                 "",
		"CREATE UNIQUE INDEX i ON t (a)":                                                                "",
		"CREATE TS DATABASE d RETENTIONS 1d":                                                            "",
		"ALTER TABLE t ALTER type SET NOT NULL, RENAME a TO b":                                          "",
		"ALTER TABLE t CONFIGURE ZONE USING num_replicas = 3, gc.ttlseconds = 9":                        "",
		"ALTER USER u WITH PASSWORD 'p'":                                                                "",
		"IMPORT INTO t CSV DATA ('nodelocal://1/a')":                                                    "",
		"WITH i AS (INSERT INTO t VALUES (1) RETURNING 1) SELECT 1":                                     "",
		"SELECT nextval('s')":                                                                           "",
		"SET CLUSTER SETTING a.b = 1":                                                                   "",
		"DELETE FROM t WHERE id = 1":                                                                    "",
		"UPDATE series SET site = 'drop' WHERE id = 1":                                                  "",
		"INSERT INTO t (update, delete) VALUES (1, 2)":                                                  "",
		"INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 2":                                 "",
		"ALTER TABLE t ALTER a DROP DEFAULT, DROP CONSTRAINT c":                                         "",
		"GRANT DROP, DELETE ON t TO u":                                                                  "",
	} {
		verdict := sqltext.Classify(sql, sqltext.KWDB)
		script, ok := verdict.Script()
		if !ok {
			t.Fatalf("%s: %s", sql, verdict.Reason)
		}
		got := dangerOf(preview.Parse(&script.Statements[0]), func(table []string) bool { return table[len(table)-1] == "series" })
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

// Every prefix is broken SQL of a kind that the classifier still calls a write.
func TestBrokenStatementsCauseNoPanic(t *testing.T) {
	parsed := 0
	for _, sql := range []string{
		"WITH k AS ( SELECT 1 ) UPDATE ONLY a . t AS x SET a = $1 FROM u WHERE x . id = u . id ORDER BY id LIMIT 1 RETURNING *",
		"INSERT INTO t AS x ( a , ) OVERRIDING SYSTEM VALUE VALUES ( ) , ( 1 ) ON CONFLICT DO NOTHING",
		"DELETE FROM t USING u WHERE CURRENT OF c", "ALTER TABLE IF EXISTS t DROP COLUMN IF EXISTS a , DROP", "DROP TABLE IF EXISTS a , b",
	} {
		words := strings.Fields(sql)
		for n := range words {
			verdict := sqltext.Classify(strings.Join(words[:n+1], " "), sqltext.KWDB)
			if script, ok := verdict.Script(); ok {
				change := preview.Parse(&script.Statements[0])
				if parsed++; change.Reads() != nil && change.IsRowChange() {
					change.Plan(nil)
				}
			}
		}
	}
	if parsed < 40 {
		t.Errorf("only %d prefixes were writes", parsed)
	}
}

func dangerOf(change *preview.Change, mayBeTimeSeries func([]string) bool) string {
	effect := (&preview.Step{Change: change}).Effect(mayBeTimeSeries)
	return effect.WhyConfirm()
}
