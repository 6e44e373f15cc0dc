//go:build kwdb

package mcpserver_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/slowsql"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// plantReadings fills table(ts, kw, unit) with a reading a minute for each unit, from 2026-01-01 on.
func plantReadings(t *testing.T, uri, table string, units, minutes int) {
	statements := []string{"CREATE TABLE " + table + " (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (unit INT NOT NULL) PRIMARY TAGS (unit)"}
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	for unit := range units {
		var rows []string
		for minute := range minutes {
			rows = append(rows, fmt.Sprintf("(%d,%d,%d)", start+int64(minute)*60000, minute%10, unit))
		}
		for part := range slices.Chunk(rows, 10000) {
			statements = append(statements, "INSERT INTO "+table+" VALUES "+strings.Join(part, ","))
		}
	}
	mcptest.Exec(t, uri, statements...)
}

func TestKWDBLiveSlowStatementIsFoundAndFixed(t *testing.T) {
	uri := kwdbtest.WithDatabase(kwdbtest.LiveURL(t), "mcp_slow_ts")
	mcptest.KWDB(t, "mcp_slow")
	table := "slow_" + strings.ToLower(rand.Text()) // statistics outlive a table
	plantReadings(t, uri, "readings", 4, 20000)
	mcptest.Exec(t, uri, "CREATE TABLE "+table+" (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (unit VARCHAR(8) NOT NULL) PRIMARY TAGS (unit)",
		"INSERT INTO "+table+" SELECT ts, kw, unit::VARCHAR(8) FROM readings",
		"SELECT ts, kw FROM "+table+" WHERE unit LIKE '1' ORDER BY ts DESC LIMIT 9") // as another client would
	c := mcptest.Start(t, uri, adminAt(kwdbtest.LiveAdminURL(t)))

	statements := mcptest.Data[[]slowsql.Statement](c.Call("query-slow-sql", `{"limit":200,"min_latency_ms":0,"exclude_internal":true,"database":"mcp_slow_ts"}`))
	at := slices.IndexFunc(statements, func(s slowsql.Statement) bool { return strings.Contains(s.Query, "FROM "+table+" WHERE") })
	if at < 0 {
		t.Fatalf("not among %+v", statements)
	}
	c.Call("explain-query", mcptest.SQL(statements[at].Query)).Fails("real values")
	slow := strings.NewReplacer("LIKE _", "LIKE '1'", "LIMIT _", "LIMIT 9").Replace(statements[at].Query)
	both := compare(c, slow, explain(c, slow).Rewrite).Comparison
	if t.Logf("%+v", both); !both.SameRows || both.SQL.RowCount != 9 || both.Speedup <= 1 {
		t.Error("the rewrite should be faster, with the same rows")
	}
}

func TestKWDBLiveHealthTimesStatementsAndFindsFailedJobs(t *testing.T) {
	mcptest.KWDB(t, "mcp_jobs")
	uri := kwdbtest.WithDatabase(kwdbtest.LiveURL(t), "mcp_jobs_rel")
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Shanghai"), adminAt(kwdbtest.LiveAdminURL(t)),
		withQueryTimeout(time.Hour))
	c.Write("CREATE TABLE twins (n INT); INSERT INTO twins VALUES (1), (1); CREATE UNIQUE INDEX ON twins (n)").Fails("duplicate")
	go func() { _, _ = c.Try(t.Context(), "read-query", mcptest.SQL("SELECT pg_sleep(602)")) }()
	time.Sleep(3 * time.Second)
	equal(t, healthChecks(c.Call("check-health", `{}`))["long_statements"].Status, "ok")
	time.Sleep(90 * time.Second)
	checks := healthChecks(c.Call("check-health", `{}`))
	equal(t, checks["long_statements"].Status+" "+checks["failed_jobs"].Status, "warning warning")
	c.Write("CANCEL QUERY '" + checks["long_statements"].Readings[0].ID + "'").OK()
}

func TestKWDBLiveHealthMakesEveryCheck(t *testing.T) {
	answer := mcptest.Start(t, kwdbtest.LiveURL(t), adminAt(kwdbtest.LiveAdminURL(t))).Call("check-health", `{}`)
	for _, check := range healthChecks(answer) {
		if check.Status == "unknown" {
			t.Errorf("%+v", check)
		}
	}
	size := len(answer.Text)
	for _, job := range healthChecks(answer)["failed_jobs"].Readings {
		size -= len(job.Detail) // how many there are depends on the tests that ran before
	}
	t.Logf("%d bytes without the errors of failed jobs", size)
	mcptest.AtMost(t, size, 6000)
}
