package sqltext_test

import (
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/testdata"
)

var dialects = []sqltext.Dialect{sqltext.KWDB, sqltext.PostgreSQL}

// verdictCase holds for both dialects unless it names one.
type verdictCase struct{ SQL, Dialect, Kind, Query, Reason string }

func verdictCases(t testing.TB) []verdictCase {
	return testdata.Cases[verdictCase](t, "sqltext/verdicts.jsonl")
}

func TestVerdicts(t *testing.T) {
	for _, c := range verdictCases(t) {
		for _, dialect := range dialects {
			if c.Dialect != "" && !strings.EqualFold(c.Dialect, dialect.String()) {
				continue
			}
			got := sqltext.NewReport(c.SQL, dialect, 20)
			if got.Kind != c.Kind || !strings.Contains(got.Reason, c.Reason) || c.Kind == "read" && got.Query != c.Query {
				t.Errorf("%s: %q\n got %+v\nwant %+v", dialect, c.SQL, got, c)
			}
		}
	}
}

func TestInputLimits(t *testing.T) {
	nested := func(depth int) string {
		return "SELECT " + strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth)
	}
	for _, c := range []struct{ sql, reason string }{
		{nested(1000), "only reads"},
		{nested(1001), "over 1,000 deep"},
		{"SELECT '\xff'", "UTF-8"},
		{"SELECT 1" + strings.Repeat(" ", sqltext.MaxBytes), "over 4 MiB"},
		{strings.Repeat("CALL p();", sqltext.MaxStatements+1), "over 10,000 statements"},
	} {
		if got := sqltext.Classify(c.sql, sqltext.KWDB).Reason; !strings.Contains(got, c.reason) {
			t.Errorf("%.30q: reason %q, want %q", c.sql, got, c.reason)
		}
	}
}

func TestVerdictPointsAtTheCulprit(t *testing.T) {
	sql := "SELECT '电' FROM [delete FROM t RETURNING a]"
	if v := sqltext.Classify(sql, sqltext.KWDB); sql[v.Start:v.End] != "delete" {
		t.Errorf("blamed %q", sql[v.Start:v.End])
	}
}

func TestScriptKeepsBodiesWhole(t *testing.T) {
	want := []string{
		"CREATE TRIGGER tr AFTER INSERT ON r FOR EACH ROW BEGIN INSERT INTO c VALUES (1); DELETE FROM c; END",
		"CREATE PROCEDURE p() BEGIN DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN SELECT 1; ENDHANDLER; SELECT 2; END",
		"INSERT INTO t VALUES (';')",
	}
	verdict := sqltext.Classify("-- setup\n"+strings.Join(want, ";\n;"), sqltext.KWDB)
	script, _ := verdict.Script()
	var got []string
	for _, s := range script.Statements {
		got = append(got, s.Text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q (%s)", got, verdict.Reason)
	}
}

func TestLimitFetchesOneRowMore(t *testing.T) {
	for _, c := range []struct {
		sql, sent string
		rows      int
		unsafe    bool
	}{
		{"SELECT 1; -- c", "SELECT 1 LIMIT 21", 20, false},
		{"(SELECT 1 OFFSET 1)", "(SELECT 1 OFFSET 1)", 20, false},
		{"SELECT v FROM t FILL(NEXT)", "SELECT v FROM t FILL(NEXT)", 20, true},
		{"SHOW TABLES;", "SHOW TABLES", 0, false},
		{"SELECT diff(e) FROM t LIMIT 5", "SELECT diff(e) FROM t LIMIT 5", 0, true},
		{"TABLE (SELECT diff(e) FROM t) LIMIT 5", "TABLE (SELECT diff(e) FROM t) LIMIT 5", 0, true},
	} {
		read, err := sqltext.Checked(c.sql, sqltext.KWDB)
		if err != nil {
			t.Fatal(err)
		}
		got := read.Limit(20)
		if got.Read.SQL() != c.sent || got.Rows != c.rows || got.Unsafe != c.unsafe {
			t.Errorf("%q: sends %q, %+v", c.sql, got.Read.SQL(), got)
		}
	}
}

func TestQuotedNamesReadBack(t *testing.T) {
	for _, name := range []string{"meters", "PumpLog", "select", "tag", "车间.温度", `a"b`, `""`, "1st", "a\"\n\"b"} {
		for _, dialect := range dialects {
			tokens, problem := sqltext.Tokenize(sqltext.QuoteName(name), dialect)
			if problem != nil || tokens.Len() != 1 || tokens.Name(0) != name {
				t.Errorf("%s: %q is quoted as %s", dialect, name, sqltext.QuoteName(name))
			}
		}
	}
	if got := sqltext.QuotePath("grid", "", "order"); got != `grid."order"` {
		t.Errorf("got %s", got)
	}
}

func BenchmarkClassify(b *testing.B) {
	const query = `SELECT time_bucket(r.ts, '1h') AS bucket, m.district, avg(r.power_kw) -- hourly
FROM grid.readings r JOIN billing.meters m ON m.meter_id = r.meter_id
WHERE r.ts >= '2026-01-15' AND r.meter_id IN (SELECT meter_id FROM billing.meters WHERE tariff > 0.2)
GROUP BY bucket, m.district`
	for _, c := range []struct{ name, sql string }{
		{"query", query},
		{"union_300KB", strings.Repeat(query+" UNION ALL ", 1000) + query},
		{"union_3MB", strings.Repeat(query+" UNION ALL ", 10000) + query},
		{"insert_3MB", "INSERT INTO t VALUES " + strings.Repeat("('2026-01-15 00:00:00', 229.8, 1, 'north'), ", 70000) + "(1)"},
		{"nested", strings.Repeat("WITH a AS (", 999) + query + strings.Repeat(") SELECT 1", 999)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.sql)))
			for b.Loop() {
				sqltext.NewReport(c.sql, sqltext.KWDB, 20)
			}
		})
	}
}
