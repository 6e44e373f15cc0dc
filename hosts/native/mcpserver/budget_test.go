package mcpserver_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func withBudget(bytes int) mcptest.Option {
	return func(o *mcpserver.Options) { o.MaxResultBytes = bytes }
}

// wideTable has 120 columns with comments, 40 indexes and a long comment of its own.
const wideTable = `CREATE TABLE wide (ts timestamptz);
	DO $$ BEGIN FOR i IN 1..119 LOOP
		EXECUTE format('ALTER TABLE wide ADD c%s float8; COMMENT ON COLUMN wide.c%1$s IS %L', i, repeat('电', 30));
		IF i <= 40 THEN EXECUTE format('CREATE INDEX ON wide (c%s)', i); END IF;
	END LOOP; EXECUTE format('COMMENT ON TABLE wide IS %L', repeat('"', 3000)); END $$`

func TestEveryAnswerObeysTheBudget(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, wideTable), withBudget(result.MinBytes))
	const leftOut = "Left out to fit --max-result-bytes"
	for _, call := range []struct{ tool, arguments, says string }{
		{"describe-schema", `{"table":"wide"}`, "of 40 indexes"},
		{"search-guides", `{"query":"backup restore export import table"}`, leftOut},
		{"plot-query", mcptest.SQL("SELECT g AS x, repeat('name ', 20) || g % 12 AS s, g AS a, g AS b FROM generate_series(1, 99) g"), "of 24 series"},
		{"read-query", mcptest.SQL("SELECT repeat('电', 9000) AS s"), "…[cut]"},
		{"explain-query", mcptest.SQL("SELECT 1"+strings.Repeat(" UNION ALL SELECT c1 FROM wide", 80), `"compare":"SELECT 1"`), `"same_rows":true`},
		{"check-health", `{}`, `"status":"unknown"`},
		{"query-history", `{}`, "Older calls"},
	} {
		answer := c.Call(call.tool, call.arguments).OK()
		structured, err := result.Marshal(answer.StructuredContent)
		must(t, err)
		if len(answer.Text) > result.MinBytes || len(structured) > result.MinBytes || !json.Valid([]byte(answer.Text)) {
			t.Errorf("%s: %d bytes: %s", call.tool, len(answer.Text), answer.Text)
		}
		contains(t, answer.Text, call.says)
	}
	for _, uri := range []string{"kwdb://table/wide", "kwdb://metrics"} {
		if text := readResource(t, c, uri); len(text) > result.MinBytes || !json.Valid([]byte(text)) || !strings.Contains(text, leftOut) {
			t.Errorf("%s: %d bytes: %s", uri, len(text), text)
		}
	}
	failed := c.Write("DO $$ BEGIN RAISE '%', repeat('m', 9000) USING DETAIL = repeat('d', 9000), HINT = 'Try again.'; END $$")
	if failed.Fails("m…[cut]", "d…[cut]", "Hint: Try again."); len(failed.Text) > result.MinBytes {
		t.Errorf("an error of %d bytes", len(failed.Text))
	}
}

func TestPagesSkipNoColumnUnderASmallBudget(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, wideTable), withBudget(result.MinBytes))
	seen := map[string]bool{}
	for offset, more := 0, true; more; more = offset > 0 {
		page := mcptest.Data[schema.Description](c.Call("describe-schema", fmt.Sprintf(`{"table":"wide","offset":%d}`, offset)))
		for _, column := range page.Columns {
			seen[column.Name] = true
		}
		offset = page.ColumnPage.NextOffset
	}
	equal(t, len(seen), 120)
}

func TestATinyBudgetIsRaised(t *testing.T) {
	var log bytes.Buffer
	logged := func(o *mcpserver.Options) { o.Logger = slog.New(slog.NewTextHandler(&log, nil)) }
	c := mcptest.Start(t, mcptest.Demo(t), withBudget(900), logged)
	equal(t, c.Rows("SELECT 1"), "[[1]]")
	contains(t, log.String(), "level=WARN", "--max-result-bytes", "given=900 used=2000")
}
