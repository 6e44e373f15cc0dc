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
		"CREATE OR REPLACE FUNCTION f(a int) RETURNS int LANGUAGE LUA BEGIN 'x' END": "Lua",
		"DELETE FROM t -- WHERE id = 1":                                              "no WHERE",
		"UPDATE t SET a = (SELECT b FROM u WHERE u.id = 1)":                          "no WHERE",
		"UPDATE t SET note = 'where' RETURNING a AS where":                           "no WHERE",
		"WITH d AS (DELETE FROM t RETURNING id) SELECT * FROM d":                     "no WHERE",
		"WITH k AS (SELECT 1) DELETE FROM series WHERE id = 1":                       "time-series",
		"SELECT * FROM [UPDATE t x SET a = 1 RETURNING a]":                           "no WHERE",
		"EXPLAIN ANALYZE DELETE FROM db.series WHERE id = 1":                         "time-series",
		"PREPARE p AS DELETE FROM t; EXECUTE p":                                      "no WHERE",
		"DELETE FROM t WHERE id = 1":                                                 "",
		"UPDATE series SET site = 'drop' WHERE id = 1":                               "",
		"INSERT INTO t (update, delete) VALUES (1, 2)":                               "",
		"INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 2":              "",
		"ALTER TABLE t ALTER a DROP DEFAULT, DROP CONSTRAINT c":                      "",
		"GRANT DROP, DELETE ON t TO u":                                               "",
	} {
		verdict := sqltext.Classify(sql, sqltext.KWDB)
		script, ok := verdict.Script()
		if !ok {
			t.Fatalf("%s: %s", sql, verdict.Reason)
		}
		got := preview.Parse(&script.Statements[0]).Danger(func(table []string) bool { return table[len(table)-1] == "series" })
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
