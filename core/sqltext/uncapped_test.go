package sqltext

import "testing"

func TestUncapped(t *testing.T) {
	for sql, want := range map[string]string{
		"/* why */ SELECT a FROM t; -- end":                     "/* why */ SELECT a FROM t LIMIT ALL",
		"SELECT * FROM (SELECT a FROM t LIMIT 5)":               "SELECT * FROM (SELECT a FROM t LIMIT 5) LIMIT ALL",
		"(SELECT 1 LIMIT 1) UNION (SELECT 2 LIMIT 1)":           "(SELECT 1 LIMIT 1) UNION (SELECT 2 LIMIT 1) LIMIT ALL",
		"SELECT 1 AS limit":                                     "SELECT 1 AS limit LIMIT ALL",
		"VALUES (1), (2)":                                       "VALUES (1), (2) LIMIT ALL",
		"EXPLAIN (VERBOSE) TABLE t":                             "EXPLAIN (VERBOSE) TABLE t LIMIT ALL",
		"SELECT v FROM r WHERE dev = 1 FILL(PREVIOUS)":          "(SELECT v FROM r WHERE dev = 1 FILL(PREVIOUS)) LIMIT ALL",
		"EXPLAIN SELECT v FROM r WHERE dev = 1 FILL(NEXT)":      "EXPLAIN (SELECT v FROM r WHERE dev = 1 FILL(NEXT)) LIMIT ALL",
		"((SELECT a FROM t LIMIT 3))":                           "  SELECT a FROM t LIMIT 3",
		"(SELECT a FROM t OFFSET 3)":                            " SELECT a FROM t OFFSET 3",
		"SELECT a FROM t LIMIT 3":                               "SELECT a FROM t LIMIT 3",
		"SELECT a FROM t FETCH FIRST ROW ONLY":                  "SELECT a FROM t FETCH FIRST ROW ONLY",
		"SHOW TABLES":                                           "SHOW TABLES",
		"PREPARE p (INT) AS SELECT $1; EXECUTE p(1)":            "PREPARE p (INT) AS SELECT $1 LIMIT ALL",
		"PREPARE p; EXECUTE p":                                  "PREPARE p",
		"INSERT INTO t SELECT a FROM u RETURNING a":             "INSERT INTO t SELECT a FROM u RETURNING a",
		"WITH d AS (DELETE FROM t RETURNING a) SELECT a FROM d": "WITH d AS (DELETE FROM t RETURNING a) SELECT a FROM d LIMIT ALL",
	} {
		verdict := Classify(sql, KWDB)
		var got string
		if read, ok := verdict.Read(); ok {
			got = read.Uncapped()
		} else if script, ok := verdict.Script(); ok {
			got = script.Statements[0].Uncapped()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestUncappedLeavesADefaultLimitAndPostgreSQL(t *testing.T) {
	kwdb, _ := Checked("SELECT 1", KWDB)
	postgres, _ := Checked("SELECT 1", PostgreSQL)
	if limited, plain := kwdb.Limit(20).Read.Uncapped(), postgres.Uncapped(); limited != "SELECT 1 LIMIT 21" || plain != "SELECT 1" {
		t.Errorf("got %q and %q", limited, plain)
	}
}
