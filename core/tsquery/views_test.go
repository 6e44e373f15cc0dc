package tsquery_test

import (
	"errors"
	"strings"
	"testing"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tsquery"
)

// decideWithView has a view v of the columns a and b, and takes every other name for a time-series table.
func decideWithView(t *testing.T, kind, query, sql string) (tsquery.Decision, error) {
	db := everyTableIsTimeSeries(t)
	others := db.Table
	db.Table = func(path []string) (*schema.Table, error) {
		if path[len(path)-1] != "v" {
			return others(path)
		}
		return &schema.Table{Entry: schema.Entry{Name: "v", Type: kind}, Columns: []schema.Column{{Name: "a"}, {Name: "b"}}, Definition: query}, nil
	}
	statement, err := sqltext.ParseStatement(sql, sqltext.KWDB)
	if err != nil {
		t.Fatal(err)
	}
	return tsquery.Decide(statement.Outline(), [][]byte{[]byte("7")}, db)
}

func TestOnlyConditionsThatKeepTheAnswerReachAViewsTable(t *testing.T) {
	const plain, read = "SELECT dev, ts FROM d.public.t", "SELECT * FROM v WHERE a = 1"
	for _, c := range []struct{ query, sql, reaches string }{
		{plain, read, "dev = 1"},
		{plain, "SELECT * FROM d.v x WHERE x.a IN ($1, 2) AND b >= '2026-03-01' AND random() < a", "dev IN ($1, 2) AND ts >= '2026-03-01'"},
		{"SELECT d.public.t.dev, d.public.t.ts FROM d.public.t", read, "dev = 1"},
		{plain + " WHERE (site IN ('x':::STRING,)) AND (ok = true)", read, "site IN ('x') AND ok = true AND dev = 1"},
		{plain + " WHERE dev IN (1:::INT8, 2:::INT8)", "TABLE v", "dev IN (1, 2)"},
		{plain, "SELECT * FROM v AS x (b, a) WHERE a = 1", ""},
		{plain, "SELECT * FROM v WITH ORDINALITY WHERE a = 1", ""},
		{plain, "SELECT * FROM (SELECT 1) AS o LEFT JOIN v ON true WHERE a IS NULL", ""},
		{plain, "SELECT (SELECT count(*) FROM v WHERE dev = 1) FROM (SELECT 1 AS dev) AS o", ""},
		{plain + " LIMIT 5", read, ""},
		{plain + " UNION SELECT 1, now()", read, ""},
		{"SELECT dev + 1, ts FROM d.public.t", read, ""},
		{"SELECT dev, row_number() OVER () FROM d.public.t", read, ""},
	} {
		decision, err := decideWithView(t, schema.View, c.query, c.sql)
		_, scanned, _ := strings.Cut(decision.SQL, "FROM d.public.t")
		reaches, _, isFenced := strings.Cut(scanned, ") WITH ORDINALITY")
		if reaches = strings.NewReplacer(" WHERE ", "", "d.public.t.", "", " )", ")", " ,", ",").Replace(reaches); err != nil || !isFenced || reaches != c.reaches {
			t.Errorf("%s over %s: %v, and the engine gets %q in\n%s", c.sql, c.query, err, reaches, decision.SQL)
		}
	}
}

func TestAViewThatCannotBeCheckedIsRefused(t *testing.T) {
	for query, reason := range map[string]string{
		"SELECT dev, ts FROM t":                    "by its database",
		"SELECT dev, ts FROM [81 AS t]":            "by its database",
		"TABLE d.public.t":                         "one by one",
		"SELECT dev, * FROM d.public.t":            "one by one",
		"SELECT dev FROM d.public.t":               "one by one",
		"SELECT 'unclosed":                         "not understood",
		"DELETE FROM d.public.t RETURNING dev, ts": "not understood",
		"SELECT a, b FROM d.public.v":              "over 16 deep",
		"SELECT x.a, y.b FROM d.public.v AS x, d.public.v AS y, d.public.v AS z": "1 MiB",
	} {
		_, err := decideWithView(t, schema.View, query, "SELECT a FROM v")
		if refusal, _ := errors.AsType[tsquery.Refusal](err); !strings.Contains(string(refusal), reason) {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

func TestARefreshNeedsAProvedOrFencedQuery(t *testing.T) {
	const refresh, unproved = "REFRESH MATERIALIZED VIEW d.v", "SELECT dev, ts FROM d.public.t WHERE v + 1 > 2"
	stored := func(query string) string {
		const create = "CREATE MATERIALIZED VIEW w AS "
		decision, err := decideWithView(t, schema.View, "", create+query)
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimPrefix(decision.SQL, create)
	}
	for _, c := range []struct {
		query, sql string
		isRefused  bool
	}{
		{"SELECT dev, ts FROM d.public.t WHERE dev = 1", refresh, false},
		{stored(unproved), refresh, false},
		{stored("SELECT site, max(v) FROM d.public.t GROUP BY site"), refresh, false},
		{stored("SELECT DISTINCT ON (dev) dev, ts FROM d.public.t ORDER BY dev, ts DESC"), refresh, false},
		{"SELECT dev, ts FROM (" + unproved + ") WITH ORDINALITY AS readings", refresh, true},
		{unproved + " UNION ALL SELECT NULL, NULL FROM (VALUES (1)) AS one LIMIT 5", refresh, true},
		{unproved, refresh, true},
		{unproved, "REFRESH MATERIALIZED VIEW CONCURRENTLY v WITH DATA", true},
		{unproved, "EXPLAIN ANALYZE " + refresh, true},
		{unproved, "PREPARE p AS " + refresh, true},
		{unproved, refresh + " WITH NO DATA", false},
		{unproved, "SELECT * FROM v", false},
	} {
		decision, err := decideWithView(t, schema.MaterializedView, c.query, c.sql)
		if _, isRefused := errors.AsType[tsquery.Refusal](err); isRefused != c.isRefused || !isRefused && decision.SQL != c.sql {
			t.Errorf("%s of %s: got %v, %s", c.sql, c.query, err, decision.SQL)
		}
	}
}
