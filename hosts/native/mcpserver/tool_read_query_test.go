package mcpserver_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func withQueryTimeout(limit time.Duration) mcptest.Option {
	return func(o *mcpserver.Options) { o.QueryTimeout = limit }
}

func TestReadEnvelope(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	answer := c.Read("SELECT id FROM meters WHERE id = 1").OK()
	want := `{"status":"success","type":"query_result","data":{"result_type":"table","columns":["id"],"column_types":["int8"],` +
		`"rows":[{"id":1}],"metadata":{"affected_rows":0,"row_count":1,"query":"SELECT id FROM meters WHERE id = 1 LIMIT 20",` +
		`"original_query":"SELECT id FROM meters WHERE id = 1","auto_limited":true,"truncated":false}},"error":null}`
	equal(t, answer.Text, want)
	equal(t, string(answer.RawStructuredContent), want)
	equal(t, c.Read("SELECT * FROM meters WHERE id = 1", `"format":"CSV"`).Table().CSV, "id,name\n1,a-1\n")
}

func TestReadNeverWrites(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters+`;
		CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM meters RETURNING 1';
		CREATE VIEW sly AS SELECT set_config('timezone', 'Asia/Tokyo', false)`))
	for _, sql := range []string{
		"/* tidy */ UPDATE meters SET name = 'z'",
		"UPSERT INTO meters VALUES (9, 'n')",
		"WITH d AS (DELETE FROM meters RETURNING id) SELECT * FROM d",
		"EXPLAIN ANALYZE DELETE FROM meters",
		"SELECT * FROM [INSERT INTO meters VALUES (9, 'n') RETURNING id]",
		"SELECT 1 -- only a comment to KWDB\r; COMMIT; DELETE FROM meters",
	} {
		c.Read(sql).Fails("Query error: refused", "write-query")
	}
	for _, sql := range []string{
		"SELECT * FROM pg_read_file('PG_VERSION')",
		`SELECT 1 WHERE pg_catalog."pg_read_file" ('PG_VERSION') > ''`,
		"SELECT f.pg_read_file FROM unnest(ARRAY['PG_VERSION']) f",
	} {
		c.Read(sql).Fails("refused", "files")
	}
	c.Read("SELECT wipe()").Fails("25006")
	c.Read("TABLE sly").OK()
	equal(t, c.Rows("SHOW timezone"), `[["UTC"]]`)
	equal(t, c.Rows("SELECT * FROM meters ORDER BY id"), threeMetersRows)
}

func TestReadValues(t *testing.T) {
	c := mcptest.Start(t, mcptest.WithParameter(t, mcptest.Postgres(t, threeMeters), "datestyle", "German"))
	for sql, want := range map[string]string{
		"SELECT replace(name, '-', ''), 'drop me' FROM meters WHERE id = 1":  `[["a1","drop me"]]`,
		"SELECT id FROM meters FETCH FIRST 2 ROWS ONLY":                      `[[1],[2]]`,
		"SELECT 'NaN'::float8, NULL::float8, 1234567890123456789::int8":      `[["NaN",null,"1234567890123456789"]]`,
		"SELECT 0.1::float8 + 0.2, 1.10::numeric, '\\x00ff'::bytea, '<电>'":   `[[0.30000000000000004,"1.10","\\x00ff","<电>"]]`,
		"SELECT '2026-05-01 00:30:00.000123Z'::timestamptz, DATE '2026-5-1'": `[["2026-05-01T00:30:00.000123Z","2026-05-01"]]`,
		"SELECT ARRAY[[1, NULL], [3, 4]], ARRAY['a\"b', 'NULL']":             `[[[[1,null],[3,4]],["a\"b","NULL"]]]`,
	} {
		equal(t, c.Rows(sql), want)
	}
	equal(t, string(c.Read("SELECT min(id), min(name) FROM meters").Table().Rows), `[{"min":1,"min_2":"a-1"}]`)
	contains(t, c.Read("SELECT id FROM meters WHERE id < 0").Text, `"columns":["id"]`, `"rows":[]`)
	contains(t, c.Rows("EXPLAIN ANALYZE SELECT 1"), "actual time")
}

func TestReadParameters(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	equal(t, c.Rows("SELECT $1::int8, $2::text, $3::text, $4::bool, $5::text[], $6::jsonb, $7::text",
		`"params":[9007199254740993, "'; DROP --", null, true, ["a,\"b", null], {"k":1}, ""]`),
		`[["9007199254740993","'; DROP --",null,true,["a,\"b",null],"{\"k\": 1}",""]]`)
	equal(t, c.Rows("SELECT $1::int", `"params":"[7]"`, `"unknown":1`), `[[7]]`)
	equal(t, c.Rows("SELECT 1", `"params":null`), `[[1]]`)
	c.Read("SELECT $1::int", `"params":7`).Fails(`"params" must be of type array`)
	c.Read("SELECT 1", `"format":"xml"`).Fails("objects, arrays, csv")
	c.Call("read-query", `{"query":"SELECT 1"}`).Fails(`"sql" is required`)
}

func TestReadLimits(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	for _, want := range []struct {
		sql       string
		rows      int
		truncated bool
	}{
		{"SELECT * FROM generate_series(1, 50) -- note", 20, true},
		{"WITH g AS (SELECT * FROM generate_series(1, 50)) SELECT * FROM g -- note", 20, true},
		{"SELECT * FROM generate_series(1, 20)", 20, false},
		{"(SELECT * FROM generate_series(1, 50) OFFSET 1)", 20, true},
		{"SELECT * FROM generate_series(1, 1000) LIMIT 5000", 1000, false},
		{"SELECT generate_series(1, 2000000000) LIMIT 2000000000", 1000, true},
		{"SELECT 1", 1, false},
	} {
		got := c.Read(want.sql).Table().Metadata
		if got.RowCount != want.rows || got.Truncated != want.truncated || (got.Notice != "") != want.truncated {
			t.Errorf("%s: %+v", want.sql, got)
		}
	}
	huge := c.Read("SELECT repeat('电', 400000)")
	if len(huge.Text) > 262144 || !utf8.ValidString(huge.Text) || !huge.Table().Metadata.Truncated {
		t.Errorf("%d bytes: %.200s", len(huge.Text), huge.Text)
	}
	contains(t, huge.Text, "电…[cut]")
	c.Read("SELECT repeat('x', 17000000)").Fails("over 16 MiB")
	if text := c.Read("SELECT repeat('x', 1000000)::int").Fails("22P02").Text; len(text) > 5000 {
		t.Errorf("the error takes %d bytes", len(text))
	}
}

func TestPastedSQL(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	for _, sql := range []string{
		"\uFEFFSELECT *\r\nFROM meters\r\n", "\n\nSELECT * FROM meters;\n\n", "```sql\nSELECT * FROM meters;\n```",
	} {
		equal(t, c.Rows(sql), threeMetersRows)
	}
	for sql, cause := range map[string]string{
		"SELECT 1；": "U+FF1B", "SELECT ‘a’": "curly quote", "SELECT\u00A01": "no-break space",
		"": "empty", "SELECT 'a": "unclosed quote", "SELECT /* a": "unclosed comment", "SELECT '\x00'": "NUL",
		"SELECT " + strings.Repeat("(", 1001): "1,000 deep",
	} {
		c.Read(sql).Fails(cause)
	}
}

func running(t *testing.T, uri, sql string) func() bool {
	return func() bool {
		return mcptest.Exec(t, uri, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' "+
			"AND query LIKE '"+sql+"%'") != "0"
	}
}

func not(condition func() bool) func() bool { return func() bool { return !condition() } }

func TestTimeoutStopsTheStatement(t *testing.T) {
	uri := mcptest.Postgres(t, threeMeters)
	c := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.QueryTimeout, o.WriteTimeout = time.Second, time.Second })
	c.Read("SELECT pg_sleep(600)").Fails("timeout", "--query-timeout")
	mcptest.Eventually(t, "the read has stopped", not(running(t, uri, "SELECT pg_sleep")))
	c.Write("DELETE FROM meters WHERE pg_sleep(600) IS NOT NULL").Fails("--write-timeout", "outcome unknown")
	mcptest.Eventually(t, "the write has stopped", not(running(t, uri, "DELETE")))
	equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM meters"), "3")
}

func TestCancelStopsTheStatement(t *testing.T) {
	uri := mcptest.Postgres(t, "")
	c := mcptest.Start(t, uri, withQueryTimeout(time.Hour))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = c.Try(ctx, "read-query", mcptest.SQL("SELECT pg_sleep(600)")) }()
	mcptest.Eventually(t, "it runs", running(t, uri, "SELECT pg_sleep"))
	cancel()
	mcptest.Eventually(t, "it has stopped", not(running(t, uri, "SELECT pg_sleep")))
	equal(t, c.Rows("SELECT 1"), "[[1]]")
}

func TestRowFormatAndCapsAreConfigurable(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t), func(o *mcpserver.Options) {
		o.RowFormat, o.DefaultLimit, o.MaxRows = "arrays", 2, 3
	})
	var rows [][]int
	must(t, json.Unmarshal(c.Read("SELECT generate_series(1, 9)").Table().Rows, &rows))
	equal(t, len(rows), 2)
	equal(t, c.Read("SELECT generate_series(1, 9) LIMIT 9").Table().Metadata.RowCount, 3)
}

func TestUserDefinedTypesHaveTheirNames(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `CREATE TYPE mood AS ENUM ('calm', 'busy'); CREATE TYPE "电压" AS (low int, high int);
		CREATE TABLE moods (m mood)`))
	contains(t, c.Read(`SELECT 'calm'::mood, 1, '{busy}'::mood[], (1, 2)::"电压", 'busy'::mood`).OK().Text,
		`"column_types":["mood","int4","mood[]","\"电压\"","mood"]`)
	contains(t, c.Write("INSERT INTO moods VALUES ('calm') RETURNING m").OK().Text, `"column_types":["mood"]`)
}
