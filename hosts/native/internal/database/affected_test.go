package database_test

import (
	"strconv"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/database"
)

func TestMain(m *testing.M) { mcptest.Main(m) }

// affected gives each statement's count, with ? for one that is not known.
func affected(t *testing.T, tenant *database.Tenant, sql string) string {
	t.Helper()
	written, err := write(t, tenant, sql)
	mcptest.Must(t, err)
	var counts []string
	for _, statement := range written.Statements {
		count := "?"
		if statement.AffectedRows != nil {
			count = strconv.FormatInt(*statement.AffectedRows, 10)
		}
		counts = append(counts, count)
	}
	return strings.Join(counts, " ")
}

func TestAffectedRowsAreTrueOrUnknown(t *testing.T) {
	tenant := open(t, mcptest.Postgres(t, "CREATE TABLE a AS SELECT g AS id FROM generate_series(1, 10) g; CREATE TABLE log (n INT)"), 1)
	for _, c := range [][2]string{
		{"SELECT * INTO b FROM a", "10"},
		{"(SELECT id INTO c FROM a) UNION SELECT 0", "11"},
		{"CREATE TABLE d AS SELECT * FROM a WHERE id < 4; CREATE TABLE e AS TABLE a WITH NO DATA", "3 0"},
		{"SELECT * FROM a; WITH few AS (SELECT 1) DELETE FROM a WHERE id < 3", "0 2"},
		{"WITH d AS (DELETE FROM b RETURNING 1) SELECT count(*) FROM d", "?"},
		{"WITH d AS (DELETE FROM c) INSERT INTO log VALUES (1)", "?"},
		{"DO $$ BEGIN DELETE FROM d; END $$; EXPLAIN ANALYZE DELETE FROM log", "? ?"},
		{"PREPARE r AS SELECT * FROM a; EXECUTE r; PREPARE w AS DELETE FROM a WHERE id = 3; EXECUTE w", "0 0 0 1"},
		{"PREPARE p AS (WITH d AS (DELETE FROM a) SELECT 1); EXECUTE p", "0 ?"},
	} {
		if got := affected(t, tenant, c[0]); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}
