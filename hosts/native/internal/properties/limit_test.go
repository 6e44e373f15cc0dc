package properties_test

import (
	"slices"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// orderedQueries leave the engine no choice of order, so that their first rows are defined.
var orderedQueries = layout.with(grammar{
	"statement": {"<query><end>", "/*␣LIMIT␣1␣*/ <query><end>", "--␣top\n<query><end>"},
	"query": {
		"<rows> <order>", "<rows> <order><tail>", "<rows> <order><tail>", "(<query>)", "(<rows> <order>)<tail>",
		"WITH w AS (<query>) <query>", "WITH w AS (<query>) TABLE w <order>", "(<query>) <combine> (<query>) <order><tail>",
	},
	"rows": {
		"SELECT id FROM t", "TABLE t", "VALUES (3), (1), (4), (1), (5), (9), (2)", "SELECT DISTINCT id % 9 AS <label> FROM t",
		"SELECT sum(id) OVER (ORDER BY id DESC)::int FROM t", "SELECT max(id) FROM t GROUP BY id / 2", "SELECT * FROM (<query>) AS q",
		"SELECT id FROM t WHERE id NOT IN (<query>)", "SELECT q.limit FROM (SELECT id AS limit FROM t) q",
		"SELECT id FROM t WHERE <text> <> ''", "SELECT id FROM t <combine> SELECT 4", "SELECT generate_series(1, id) FROM t",
	},
	"label":   {"limit", "fetch", "offset", `"LIMIT␣1"`},
	"text":    {"'␣LIMIT␣1'", "$$)␣LIMIT␣1;$$", `E'\'␣--'`},
	"combine": {"UNION", "UNION ALL", "EXCEPT", "INTERSECT"},
	"order":   {"ORDER BY 1", "ORDER BY 1 DESC"},
	"tail": {
		" OFFSET 2", " OFFSET 1 ROWS", " OFFSET (SELECT 3 LIMIT 1)", " LIMIT 2", " LIMIT 8", " LIMIT ALL", " OFFSET 1 LIMIT 7",
		" FETCH FIRST 7 ROWS ONLY", " FETCH NEXT 6 ROWS WITH TIES",
	},
})

func TestTheLimitKeepsTheFirstRows(t *testing.T) {
	const count, limit = 2000, 4
	db := connect(t, mcptest.Postgres(t, "CREATE TABLE t AS SELECT n * 7 % 13 AS id FROM generate_series(1, 12) n; ANALYZE t"))
	var shortened, ownLimit int
	for sql := range orderedQueries.statements(count) {
		all, err := db.try(sql)
		if err != nil {
			continue
		}
		read, err := sqltext.Checked(sql, sqltext.PostgreSQL)
		if err != nil {
			t.Fatalf("%q: %v", sql, err)
		}
		limited := read.Limit(limit)
		wantSent, wantShown := all, all
		if limited.Appended {
			wantSent, wantShown = all[:min(limit+1, len(all))], all[:min(limit, len(all))]
		}
		if sent, shown := db.run(limited.Read.SQL()), db.run(limited.Shown); !slices.Equal(sent, wantSent) || !slices.Equal(shown, wantShown) {
			t.Fatalf("%q gives %s\n%q gives %s\n%q gives %s", sql, all, limited.Read.SQL(), sent, limited.Shown, shown)
		}
		if len(wantSent) < len(all) {
			shortened++
		} else if limited.Rows == 0 {
			ownLimit++
		}
	}
	atLeast(t, count/5, shortened, "results shortened")
	atLeast(t, count/10, ownLimit, "queries with a limit of their own")
}
