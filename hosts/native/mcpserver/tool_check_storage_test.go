package mcpserver_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"kwdb-mcp-server/core/slowsql"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func noAdminAPI(t *testing.T) mcptest.Option {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return adminAt(server.URL)
}

func storedTables(answer mcptest.Answer) map[string]storage.TableReport {
	tables := map[string]storage.TableReport{}
	for _, table := range mcptest.Data[storage.Report](answer).Tables {
		tables[table.Name] = table
	}
	return tables
}

func TestStorageOnPostgreSQL(t *testing.T) {
	mcptest.PostgresUser(t, "storage_reader", "secret")
	uri := mcptest.Postgres(t, `CREATE TABLE "Log" (born date, "At" timestamptz) PARTITION BY RANGE ("At");
		CREATE TABLE log_rest PARTITION OF "Log" DEFAULT; CREATE INDEX ON "Log" ("At");
		INSERT INTO "Log" SELECT '2000-01-01', '2026-01-01Z'::timestamptz + g * interval '1s' FROM generate_series(0, 9999) g;
		CREATE TABLE small (n int); CREATE VIEW v AS SELECT 1; GRANT SELECT ON small TO storage_reader`)
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "UTC"))
	report := mcptest.Data[storage.Report](c.Call("check-storage", `{}`))
	largest := report.Tables[0]
	equal(t, fmt.Sprint(report.TableCount, " ", largest.Name, " ", largest.TimeColumn, " ", largest.OldestRow), `2 "Log" At 2026-01-01T00:00:00Z`)
	equal(t, fmt.Sprint(*largest.Bytes), mcptest.Exec(t, uri, "SELECT pg_total_relation_size('log_rest')"))
	mcptest.Above(t, report.DatabaseBytes, *largest.Bytes)
	contains(t, report.Missing[0], "Free space")
	c.Call("check-storage", `{"database":"postgres"}`).Fails("connect to")
	c.Call("check-storage", `{"database":"postgre"}`).Fails("did you mean postgres")

	reader := mcptest.Start(t, mcptest.WithParameter(t, kwdbtest.WithUser(uri, "storage_reader"), "password", "secret")).Call("check-storage", `{}`).OK().Text
	contains(t, reader, `"table":"small"`, "may not read: 1.")
	lacks(t, reader, "Log")
}

func TestKWDBStorageWithoutTheAdminAPI(t *testing.T) {
	const columns = " (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (unit INT NOT NULL) PRIMARY TAGS (unit)"
	uri := mcptest.KWDB(t, "mcp_storage", "ALTER TS DATABASE mcp_storage_ts SET RETENTIONS = 36500d",
		"CREATE TABLE inherits"+columns, `CREATE TABLE "Own"`+columns+" RETENTIONS 2d",
		"INSERT INTO inherits VALUES ('2026-01-02 00:00:00+00', 1, 1), ('2026-01-01 00:00:00+00', 1, 2)",
		"CREATE TABLE mcp_storage_rel.sites (id INT PRIMARY KEY)", "INSERT INTO mcp_storage_rel.sites SELECT generate_series(1, 1000)")
	c := mcptest.Start(t, uri, noAdminAPI(t))
	answer := c.Call("check-storage", `{"database":" MCP_storage_ts"}`)
	tables := storedTables(answer)
	inherits, own := tables["inherits"], tables[`"Own"`]
	equal(t, fmt.Sprint(len(tables), inherits.Inherited, own.Inherited), "2 true false")
	equal(t, inherits.Retention+" "+inherits.OldestRow+" "+own.Retention+" "+own.Note, "36500d 2026-01-01T00:00:00Z 2d It has no rows.")
	if inherits.Bytes != nil {
		mcptest.Above(t, *inherits.Bytes, 0)
	}
	contains(t, answer.Text, `"free_bytes":`, "its history could not be read", "Growth: the admin API")

	sites := storedTables(c.Call("check-storage", `{"database":"mcp_storage_rel"}`))["mcp_storage_rel.sites"]
	mcptest.Above(t, max(sites.AtMostBytes, *cmp.Or(sites.Bytes, new(int64))), 10_000)

	reader := mcptest.Start(t, mcptest.KWDBUser(t, uri, "mcp_storage_reader", "SELECT ON TABLE inherits"), noAdminAPI(t)).Call("check-storage", `{}`).OK().Text
	contains(t, reader, `"stores":[]`, `"oldest_row":"2026-01-01T00:00:00Z"`, "need the admin role or the admin API", "no privilege")
	lacks(t, reader, "Own")
}

func TestKWDBSlowSQLWithoutTheAdminAPI(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_local", "SELECT pg_sleep(1), 1 AS slow_here")
	c := mcptest.Start(t, uri, noAdminAPI(t))
	answer := c.Call("query-slow-sql", `{"database":"MCP_local_ts","search":"AS Slow_Here","min_latency_ms":1000}`)
	entries := mcptest.Data[[]slowsql.Entry](answer)
	equal(t, len(entries), 1)
	mcptest.Above(t, entries[0].Node, 0)
	contains(t, answer.Text, "Covers only the connected node", "need the admin API")
	contains(t, c.Call("query-slow-sql", `{"database":"mcp_local_rel","search":"slow_here"}`).OK().Text, `"data":[]`)
	c.Call("query-slow-sql", `{"database":"mcp_locl_ts"}`).Fails("did you mean mcp_local_ts")
}
