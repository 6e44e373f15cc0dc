package preview_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
)

func TestAPlanCountsRightlyOrSaysWhyNot(t *testing.T) {
	for _, c := range []struct{ sql, table, count, obstacle string }{
		{"DELETE FROM ONLY (s.t) WHERE a", "s.t", "SELECT count(*) FROM ONLY (s.t) WHERE a", ""},
		{"UPDATE t SET a = u.distinct FROM u", "t", "SELECT count(*) FROM t WHERE EXISTS (SELECT 1 FROM u)", ""},
		{"WITH t AS (SELECT 1) DELETE FROM t", "t", "", "name of its table"},
		{"WITH t AS (SELECT 1) DELETE FROM s.t", "s.t", "WITH t AS (SELECT 1) SELECT count(*) FROM s.t", ""},
		{"INSERT INTO t VALUES (generate_series(1, 3))", "t", "", "set of rows"},
		{"INSERT INTO t VALUES (jsonb_array_elements($1))", "t", "", "set of rows"},
		{"INSERT INTO t SELECT a FROM u WHERE random() < 0.5", "t", "", "random()"},
		{"WITH k AS (TABLE t ORDER BY random() LIMIT 1) DELETE FROM t USING k WHERE t.a = k.a", "t", "", "random()"},
		{"INSERT INTO t SELECT random() FROM u", "t", "SELECT count(*) FROM (SELECT * FROM (SELECT random() FROM u) AS source) AS affected", ""},
	} {
		verdict := sqltext.Classify(c.sql, sqltext.PostgreSQL)
		script, _ := verdict.Script()
		change := preview.Parse(&script.Statements[0])
		plan := change.Plan(nil)
		if strings.Join(change.Targets[0], ".") != c.table || strings.TrimSpace(plan.Count) != c.count || !strings.Contains(plan.Obstacle, c.obstacle) {
			t.Errorf("%s: %q, %+v", c.sql, change.Targets, plan)
		}
	}
}
