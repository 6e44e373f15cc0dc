package properties_test

import (
	"slices"
	"testing"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

var rowChanges = layout.with(grammar{
	"statement": {"<change><returning><end>", "<change><returning><end>", "WITH <cte> <change><returning><end>"},
	"cte": {
		"k AS (SELECT 1)", "u AS (SELECT 2 AS ref, 2 AS distinct)", "t AS (SELECT 1 AS id, 1 AS v, 'a' AS note)",
		"RECURSIVE u (ref) AS (SELECT 1 UNION ALL SELECT ref + 1 FROM u WHERE ref < 4)",
		"u AS (SELECT id AS ref FROM t WHERE random() < 0.5)",
	},
	"returning": {"", "", " RETURNING id", " RETURNING id AS where, 'FROM'"},
	"change": {
		"DELETE FROM <target><where>", "DELETE FROM <target> USING <joined> WHERE <match>",
		"UPDATE <target> SET <set><where>", "UPDATE <target> SET <set> FROM <joined> WHERE <match>", "UPDATE <target> SET <set> FROM <joined>",
		"INSERT INTO t <source><conflict>", "INSERT INTO public.t AS x (id, v) <source><conflict>",
	},
	"target": {"t", "t x", "ONLY t", `public."t" AS x`, "t *", "ONLY (t)"},
	"where":  {"", " WHERE <filter>", " WHERE <filter>", " WHERE <filter>"},
	"filter": {
		"id > <number>", "id % 3 = 1", "v IS NULL", "v <> <number>", "v IS DISTINCT FROM <number>", "note = 'where'", "note <> ';␣RETURNING␣'",
		"id IN (SELECT ref FROM u ORDER BY ref LIMIT 3)", "NOT EXISTS (SELECT FROM u WHERE ref = id)", "id BETWEEN 2 AND <number>",
		"<filter> OR <filter>", "<filter> AND NOT (<filter>)", "substring(note FROM 1 FOR 1) = 'w'",
	},
	"number": {"3", "1", "5", "7"},
	"joined": {"u", "u, (VALUES (1), (2)) AS two (n)", "u JOIN u AS again USING (ref)", "(SELECT ref FROM u WHERE ref > 1) AS u"},
	"match":  {"ref = id", "ref < id", "ref = id AND <filter>", "ref = v OR <filter>"},
	"set": {
		"v = 1", "v = v + 1, note = 'FROM␣u␣WHERE'", "(v, note) = (SELECT max(ref), 'x' FROM u WHERE ref < 3)",
		"note = v IS NOT DISTINCT FROM 1", "v = DEFAULT", "v = random() * 9", "v = u.distinct",
	},
	"source": {
		"VALUES (21, 1)", "VALUES (21, DEFAULT), (<number>, 2), (23, abs(-3))", "VALUES (21, 1), (22, 2) LIMIT 1", "DEFAULT VALUES",
		"VALUES (21, 1) UNION VALUES (21, 1), (22, 2)", "(VALUES (21, 1), (22, 2))", "VALUES (generate_series(21, 24), 1)",
		"VALUES (unnest(ARRAY[21, 22]), 1)", "VALUES (abs(-21), 1)", "VALUES (abs(-21), DEFAULT)", "VALUES (21, '1'::text::int + length('a'))",
		"SELECT id + 20, v FROM t<where>", "(SELECT id + 4, v FROM t ORDER BY id LIMIT <number>)", "SELECT id + 20, random() FROM t",
		"SELECT DISTINCT id + 20, 1 FROM t JOIN u ON ref = id", "WITH n AS (SELECT 21, 1) TABLE n",
		"SELECT n, 1 FROM generate_series(21, 60) n WHERE random() < 0.5",
	},
	"conflict": {"", "", "", " ON CONFLICT (id) DO UPDATE SET v = 0", " ON CONFLICT DO NOTHING", " ON CONFLICT (id) DO UPDATE SET v = 0 WHERE false"},
})

func TestDryRunCountsWhatTheWriteChanges(t *testing.T) {
	const count = 500
	uri := mcptest.Postgres(t, `CREATE TABLE t (id INT PRIMARY KEY DEFAULT 99, v INT, note TEXT);
		INSERT INTO t SELECT n, nullif(n % 4, 0), (ARRAY['where', 'a', NULL])[1 + n % 3] FROM generate_series(1, 8) n;
		CREATE TABLE u AS SELECT ref, 1 AS distinct FROM unnest(ARRAY[1, 2, 2, 2, 5, 40, NULL]) ref; ANALYZE t, u`)
	const contents = "SELECT xmin, * FROM t ORDER BY id"
	db, client := connect(t, uri), mcptest.Start(t, uri)
	before := db.run(contents)
	var counted, partial int
	for sql := range rowChanges.statements(count) {
		db.run("BEGIN; SELECT setseed(0)")
		results, err := db.conn.Exec(t.Context(), sql).ReadAll()
		db.run("ROLLBACK")
		if err != nil {
			continue
		}
		changed := results[0].CommandTag.RowsAffected()
		answer := client.Write(sql, `"dry_run":true`)
		if answer.IsError {
			t.Errorf("%q runs, but its dry run fails: %s", sql, answer.Text)
			continue
		}
		report := mcptest.Data[preview.Report](answer)
		switch {
		case !slices.Equal(db.run(contents), before):
			t.Fatalf("%q: the dry run changed the table", sql)
		case report.AffectedRows == nil:
			if len(report.Warnings) == 0 {
				t.Errorf("%q: no count, and no reason", sql)
			}
			continue
		case *report.AffectedRows != changed:
			t.Errorf("%q: the dry run counts %d rows, and the write changes %d", sql, *report.AffectedRows, changed)
		}
		counted++
		if changed > 0 && changed < int64(len(before)) {
			partial++
		}
	}
	atLeast(t, count/2, counted, "writes counted")
	atLeast(t, count/4, partial, "counts that are neither 0 nor the whole table")
}
