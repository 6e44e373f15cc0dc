package preview_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

var (
	params = [][]byte{[]byte("'); DELETE FROM t --"), []byte("1777597200000"), nil}
	series = &schema.Table{
		Entry:      schema.Entry{Name: "t", Type: schema.TimeSeries},
		Columns:    []schema.Column{{Name: "ts", Type: "TIMESTAMPTZ(3)"}, {Name: "a"}, {Name: "id", Type: "INT4", Tag: true}},
		PrimaryKey: []string{"id"},
	}
)

func FuzzPreview(f *testing.F) {
	for _, sql := range []string{
		"DELETE FROM ONLY s.t AS x USING u JOIN v USING (id) WHERE x.id = $2 AND random() < 1 RETURNING *",
		"WITH RECURSIVE k (a) AS (SELECT $3), t AS (TABLE k) DELETE FROM t WHERE a IN (TABLE k) ORDER BY a LIMIT $2",
		`UPDATE "t" SET a = a IS DISTINCT FROM $1 FROM u WHERE id = nextval('s') -- c`,
		"UPDATE t@i SET a = 1 WHERE CURRENT OF c; DELETE FROM t",
		"INSERT INTO t AS x (ts, id) OVERRIDING USER VALUE VALUES ($2, $1), (1, e'\\'') ON CONFLICT (id) DO UPDATE SET a = 1 WHERE true",
		"UPSERT INTO t VALUES ('2026-01-01', $3, 1), (1, abs(2), $$;$$); INSERT INTO t DEFAULT VALUES",
		"INSERT INTO t (SELECT * FROM [DELETE FROM u RETURNING a]); INSERT WITHOUT SCHEMA INTO t (a) VALUES (1)",
		"WITH d AS (UPDATE u SET a = 1 RETURNING a) INSERT INTO t TABLE d",
		"BEGIN; TRUNCATE TABLE ONLY t, u CASCADE; DROP MATERIALIZED VIEW IF EXISTS v; DROP SCHEMA a, b; COMMIT",
		"DELETE FROM t WHERE id IN (1, -2) AND (ts NOT BETWEEN '2026-01-01' AND '2026-01-02 08:00:00.0001Z' OR ts != $3)",
		"PREPARE p AS UPDATE t SET a = $2 WHERE $1 = t.id; EXECUTE p(1, NULL)",
		"ALTER TABLE IF EXISTS t DROP COLUMN IF EXISTS a, DROP TAG b, DROP CONSTRAINT c",
		"SET search_path = s; PREPARE p AS DELETE FROM t; EXPLAIN ANALYZE UPDATE t SET a = 1; CREATE OR REPLACE FUNCTION f()",
	} {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, dialect := range []sqltext.Dialect{sqltext.KWDB, sqltext.PostgreSQL} {
			checkBind(t, sql, dialect)
			verdict := sqltext.Classify(sql, dialect)
			script, _ := verdict.Script()
			for i, step := range preview.Steps(script, "d") {
				change := step.Change
				checkDanger(t, change, &script.Statements[i])
				checkAdvice(t, &step)
				for _, derived := range derivedSelects(t, change) {
					checkBind(t, derived, dialect)
				}
			}
		}
	})
}

func checkDanger(t *testing.T, change *preview.Change, s *sqltext.Statement) {
	onTimeSeries := dangerOf(change, func([]string) bool { return true })
	onRelational := dangerOf(change, func([]string) bool { return false })
	tokens, from, to := s.Tokens()
	unfiltered := (s.Verb == "delete" || s.Verb == "update") && tokens.Find(from, to, "where") == to
	if onRelational == "" && (unfiltered || s.Verb == "drop" || s.Verb == "truncate") ||
		onTimeSeries == "" && (onRelational != "" || s.Verb == "delete") {
		t.Fatalf("%q needs no confirmation: %q, %q", s.Text, onRelational, onTimeSeries)
	}
}

func derivedSelects(t *testing.T, change *preview.Change) []string {
	if slices.ContainsFunc(change.Reads(), func(path []string) bool { return len(path) == 0 }) {
		t.Fatalf("a table has no name: %q", change.Reads())
	}
	_, selects := change.Losses(series)
	if !change.IsRowChange() {
		return selects
	}
	for _, table := range []*schema.Table{nil, series} {
		plan := change.Plan(table)
		if counted := plan.Count != "" || plan.Known > 0; counted == (plan.Obstacle != "") {
			t.Fatalf("want either a count or an obstacle: %+v", plan)
		}
		selects = append(selects, plan.Count, plan.Sample)
	}
	if change.Targets != nil {
		selects = append(selects, change.NameChecks()...)
	}
	if batch := overlap.NewBatch(series, time.UTC, time.Unix(0, 0)); change.IsInsert() && change.AddRows(batch, series, params,
		func(sql string, _ func([][]byte) error) error { selects = append(selects, sql); return nil }) == nil {
		for _, sql := range batch.StoredQueries() {
			if _, err := sqltext.Checked(sql, sqltext.KWDB); err != nil {
				t.Fatalf("%s: %v", sql, err)
			}
		}
		batch.Findings(release.Version{})
	}
	return selects
}

// checkAdvice wants each statement that a refusal gives to be one that is sent.
func checkAdvice(t *testing.T, step *preview.Step) {
	writes, _ := step.Filtered(params)
	for _, write := range writes {
		_, instead, _ := strings.Cut(write.Unproved(series, time.UTC, release.Version{}), "Send this instead:\n")
		if again := unproved(instead, series, nil); write.Verb == "delete" && again != "" {
			t.Fatalf("%s is refused too: %s", instead, again)
		}
	}
}

// checkBind wants whatever Bind accepts to be a read, with the same tokens and the same value behind each placeholder.
func checkBind(t *testing.T, sql string, dialect sqltext.Dialect) {
	read, kept, err := preview.Bind(sql, dialect, params)
	if err != nil {
		return
	}
	for _, text := range []string{sql, read.Limit(preview.SampleRows).Read.SQL()} {
		if verdict := sqltext.Classify(text, dialect); verdict.Kind != sqltext.KindRead {
			t.Fatalf("%s: Bind accepts %q: %s", dialect, text, verdict.Reason)
		}
	}
	original, _ := sqltext.Checked(sql, dialect)
	if got, want := withValues(read, kept), withValues(original, params); !slices.Equal(got, want) {
		t.Fatalf("%s: bound as %q, want %q", dialect, got, want)
	}
}

func withValues(read sqltext.Read, values [][]byte) (texts []string) {
	tokens, from, to := read.Tokens()
	for i := from; i < to; i++ {
		text := tokens.Text(i, i+1)
		if tokens.Kind(i) == sqltext.Placeholder {
			n, _ := strconv.Atoi(strings.TrimPrefix(text, "$"))
			text = "$" + string(values[n-1])
		}
		texts = append(texts, text)
	}
	return texts
}
