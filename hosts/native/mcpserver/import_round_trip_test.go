package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// checkRoundTrip exports a table in each format, empties it, and expects the import to bring back its rows.
func (im importing) checkRoundTrip(t *testing.T, uri, table, emptying string) {
	t.Helper()
	all := "SELECT * FROM " + table + " ORDER BY 1"
	want := im.Rows(all)
	for _, format := range []string{"csv", "jsonl", "xlsx"} {
		summary, _ := exported(t, im.Client, all, `"format":"`+format+`"`)
		mcptest.Exec(t, uri, emptying)
		im.path(summary.Path, table).OK()
		if got := im.Rows(all); got != want {
			t.Fatalf("%s as %s:\n got %.500s\nwant %.500s", table, format, got, want)
		}
	}
}

func TestApostrophesAndLongFloatsSurviveExportAndImport(t *testing.T) {
	uri := mcptest.Postgres(t, `CREATE TABLE t (k serial, note text, v float8);
		INSERT INTO t (note) SELECT unnest(ARRAY['=1', '''=1', '''''@a', '''-5', '''-a', '''a', '''', ''' =1', E'\u3000a\u00a0', '0.30000000000000004']);
		INSERT INTO t (v) SELECT unnest('{0.30000000000000004, -1.2345678901234567e300, 1.7976931348623157e308, 5e-324}'::float8[]);
		INSERT INTO t (v) SELECT 1 / n::float8 FROM generate_series(1, 900) n`)
	im := startImporting(t, uri, mcptest.ClientOptions{})
	equal(t, im.Read("SELECT * FROM t LIMIT 1000").Table().Metadata.RowCount, 914)
	im.checkRoundTrip(t, uri, "t", "TRUNCATE t")
}

func TestKWDBOldTimesAndTheLargestFloatSurviveExportAndImport(t *testing.T) {
	const largest, old = "3.4028234663852886e+38", "'1890-01-01 00:00:00+00'"
	uri := mcptest.KWDB(t, "mcp_edges",
		"CREATE TABLE r (ts TIMESTAMPTZ NOT NULL, v FLOAT4, at TIMESTAMPTZ) TAGS (k INT NOT NULL, gain FLOAT4) PRIMARY TAGS (k)",
		"INSERT INTO r VALUES ('2026-03-01', "+largest+", "+old+", 1, -"+largest+"), ('2026-03-02', -"+largest+", NULL, 2, 1.401298464324817e-45)",
		"CREATE TABLE mcp_edges_rel.t (at TIMESTAMPTZ, v FLOAT4)", "INSERT INTO mcp_edges_rel.t VALUES ("+old+", "+largest+")")
	strict := mcptest.WithParameter(t, uri, "tsinsert_direct", "off")
	im := startImporting(t, mcptest.WithParameter(t, strict, "timezone", "Asia/Shanghai"), mcptest.ClientOptions{})
	equal(t, im.Rows("SHOW tsinsert_direct"), `[["off"]]`)
	equal(t, im.Rows("SELECT * FROM mcp_edges_rel.t"), `[["1890-01-01T08:05:43+08:05:43",3.4028235e+38]]`)
	contains(t, im.Write("UPDATE mcp_edges_rel.t SET v = v WHERE v > 0 RETURNING at").OK().Text, "+08:05:43")
	im.checkRoundTrip(t, uri, "mcp_edges_rel.t", "DELETE FROM mcp_edges_rel.t")
	im.checkRoundTrip(t, uri, "r", "DELETE FROM r WHERE k = 1; DELETE FROM r WHERE k = 2")
}
