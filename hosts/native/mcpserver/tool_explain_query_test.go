package mcpserver_test

import (
	"encoding/json"
	"slices"
	"testing"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

type explained struct {
	advice.PlanReport
	Comparison struct {
		SameRows bool `json:"same_rows"`
		Speedup  float64
		Notice   string
		SQL      struct {
			RowCount int `json:"row_count"`
		}
	}
}

func (e explained) rules() (rules []string) {
	for _, finding := range e.Findings {
		rules = append(rules, finding.Rule)
	}
	return rules
}

func explain(c *mcptest.Client, sql string) explained {
	return mcptest.Data[explained](c.Call("explain-query", mcptest.SQL(sql)))
}

func compare(c *mcptest.Client, sql, other string) explained {
	quoted, _ := json.Marshal(other)
	return mcptest.Data[explained](c.Call("explain-query", mcptest.SQL(sql, `"compare":`+string(quoted))))
}

// adviceCase is a query on which a rule fires, and a near one on which it must not.
type adviceCase struct {
	rule, fires, quiet string
	rewrites           bool
}

// check also follows the advice: a rewrite must keep the rows, and a statement must run.
func (a adviceCase) check(t *testing.T, c *mcptest.Client) {
	t.Helper()
	find := func(e explained) int {
		return slices.IndexFunc(e.Findings, func(f advice.Finding) bool { return f.Rule == a.rule })
	}
	if quiet := explain(c, a.quiet); find(quiet) >= 0 {
		t.Errorf("%s fired on %s: %+v", a.rule, a.quiet, quiet)
	}
	got := explain(c, a.fires)
	if find(got) < 0 || (got.Rewrite != "") != a.rewrites {
		t.Errorf("%s on %s: %+v", a.rule, a.fires, got)
		return
	}
	if a.rewrites {
		if both := compare(c, a.fires, got.Rewrite).Comparison; !both.SameRows || both.SQL.RowCount == 0 {
			t.Errorf("%s: %+v", got.Rewrite, both)
		}
	}
	if statement := got.Findings[find(got)].Statement; statement != "" {
		c.Write(statement).OK()
		equal(t, find(explain(c, a.fires+" ")), -1)
	}
}

func TestKWDBAdviceRules(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_advice",
		`CREATE TABLE power (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (site VARCHAR(8) NOT NULL, unit INT NOT NULL, floor INT, model VARCHAR(8)) PRIMARY TAGS (site, unit)`,
		`INSERT INTO power VALUES ('2026-05-01 00:00:00', 1, 'a', 1, 1, 'x'), ('2026-05-01 23:59:59.999', 2, 'a', 1, 1, 'x'),
			('2026-05-02 00:00:00', NULL, 'a', 1, 1, 'x'), ('2026-05-01 12:00:00', 4, 'b', 2, 2, 'y')`,
		`CREATE TABLE mcp_advice_rel.bills (id INT PRIMARY KEY, customer INT, total FLOAT8)`,
		`CREATE TABLE mcp_advice_rel.customers (id INT PRIMARY KEY, name TEXT)`))
	const power, recent = "SELECT kw FROM power WHERE ", " AND ts >= '2026-05-01'"
	for _, a := range []adviceCase{
		{"no-time-bound", power + "kw > 1", power + "kw > 1" + recent, false},
		{"time-function", power + "ts + 1h > '2026-05-01'", power + "ts::date = '2026-05-01'", false},
		{"time-function", power + "extract(hour FROM ts) = 12", power + "extract(hour FROM ts) = 12" + recent, false},
		{"partial-primary-tag", power + "site = 'a'", power + "site = 'a' AND unit = 1", false},
		{"primary-tag-not-equality", power + "site LIKE 'a' AND unit = 1", power + "site IN ('a', 'b') AND unit = 1", true},
		{"primary-tag-not-equality", power + "site LIKE 'a%' AND unit = 1", power + "kw > 0", false},
		{"unindexable-tag", power + "model = 'x'", power + "model = 'x' AND site = 'a' AND unit = 1", false},
		{"tag-index", power + "floor = 1", power + "floor > 1", false},
		{"column-index", "SELECT * FROM mcp_advice_rel.bills WHERE customer = 7", "SELECT * FROM mcp_advice_rel.bills WHERE id = 7", false},
		// The server itself gives the quiet one each device's last row.
		{"distinct-on-latest", "SELECT DISTINCT ON (site, unit) site, unit, ts, kw FROM power WHERE kw * 2 > 0 ORDER BY site, unit, ts DESC",
			"SELECT DISTINCT ON (site, unit) site, unit, ts, kw FROM power ORDER BY site, unit, ts DESC", true},
		{"distinct-on-latest", "SELECT DISTINCT ON (site) site, kw FROM power WHERE kw * 2 > 0 ORDER BY site, ts DESC",
			"SELECT DISTINCT ON (site, unit) site, unit, kw FROM power ORDER BY site, unit, kw DESC", false},
		{"cross-join", "SELECT * FROM mcp_advice_rel.bills, mcp_advice_rel.customers",
			"SELECT * FROM mcp_advice_rel.bills b, mcp_advice_rel.customers c WHERE b.customer = c.id", false},
		{"deep-offset", "SELECT * FROM power ORDER BY ts LIMIT 10 OFFSET 50000", "SELECT * FROM power ORDER BY ts LIMIT 10 OFFSET 10", false},
	} {
		a.check(t, c)
	}
	// The server itself turns a period into a range.
	contains(t, explain(c, power+"date_trunc('month', ts) = '2026-05-01'").Sent, "ts >= '2026-05-01 00:00:00+00:00' AND ts < '2026-06-01 00:00:00+00:00'")
	// last() skips the newest row's NULL, which compare must notice.
	equal(t, compare(c, "SELECT site, last_row(kw) FROM power GROUP BY site", "SELECT site, last(kw) FROM power GROUP BY site").Comparison.SameRows, false)
}

func TestAdviceRulesOnPostgres(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `CREATE TABLE power (ts timestamptz PRIMARY KEY, unit int, kw float8);
		INSERT INTO power SELECT timestamptz '2026-05-01' + n * interval '1 minute', n % 5000, n FROM generate_series(1, 50000) n; ANALYZE`))
	for _, a := range []adviceCase{
		{"no-time-bound", "SELECT avg(kw) FROM power", "SELECT avg(kw) FROM power WHERE ts < '2026-05-02'", false},
		{"time-function", "SELECT kw FROM power WHERE ts::date = '2026-05-03'", "SELECT kw FROM power WHERE ts < '2026-05-02'", true},
		{"column-index", "SELECT kw FROM power WHERE unit = 7", "SELECT kw FROM power WHERE unit > 7", false},
		{"cross-join", "SELECT * FROM power a, power b", "SELECT * FROM power a JOIN power b USING (ts)", false},
	} {
		a.check(t, c)
	}
}

func TestCompareSeesEveryDifferenceButOrder(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	for pair, same := range map[[2]string]bool{
		{"VALUES (1), (2)", "VALUES (2::int8), (1)"}:                                              true,
		{"VALUES (1), (1), (2)", "VALUES (1), (2), (2)"}:                                          false,
		{"SELECT NULL::text", "SELECT ''"}:                                                        false,
		{"SELECT 'a', 'bc'", "SELECT 'ab', 'c'"}:                                                  false,
		{"SELECT 1.50", "SELECT 1.5"}:                                                             true,
		{"SELECT 0.1::float8 + 0.2", "SELECT 0.3::float8"}:                                        false,
		{"SELECT generate_series(1, 5000)", "SELECT generate_series(1, 4999) UNION ALL SELECT 0"}: false,
	} {
		if got := compare(c, pair[0], pair[1]).Comparison; got.SameRows != same {
			t.Errorf("%q: %+v", pair, got)
		}
	}
}

func TestExplainNeverWrites(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	for _, arguments := range []string{
		mcptest.SQL("DELETE FROM meters"), mcptest.SQL("EXPLAIN ANALYZE DELETE FROM meters"), mcptest.SQL("SELECT 1", `"compare":"DELETE FROM meters"`),
	} {
		c.Call("explain-query", arguments).Fails("refused")
	}
	equal(t, c.Rows("SELECT * FROM meters"), threeMetersRows)
	for _, pasted := range []string{"EXPLAIN (ANALYZE) ", "EXPLAIN ANALYZE EXPLAIN VERBOSE "} {
		contains(t, explain(c, pasted+"SELECT * FROM meters;").Plan[0], "Seq Scan on meters")
	}
}
