package mcpserver_test

import (
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const (
	viewedTable = "CREATE TABLE m (ts TIMESTAMPTZ NOT NULL, kw FLOAT8, r FLOAT4) TAGS (dev INT4 NOT NULL, site VARCHAR(8)) PRIMARY TAGS (dev)"
	viewedRows  = `INSERT INTO m VALUES ('2026-03-01', 1, 0.1, 1, 'a'), ('2026-03-02', 2, 0.2, 1, 'a'), ('2026-03-03', 3, 0.3, 1, 'a'),
  ('2026-03-01', 10, 0.1, 2, 'b'), ('2026-03-02', 20, 0.2, 2, 'b'), ('2026-03-03', 30, 0.3, 2, 'b'), ('2026-03-01', 100, 0.1, 3, 'a')`
	// twoDays names the readings 1 and 30. KWDB by itself gives those of every device.
	twoDays = "(dev = 1 AND ts >= '2026-03-01' AND ts < '2026-03-02') OR (dev = 2 AND ts >= '2026-03-03' AND ts < '2026-03-04')"
)

// viewOfReadings hides the table in a CTE, as KWDB before 3.3 refuses any other view of it.
func viewOfReadings(create, database, where string) string {
	return create + " AS WITH x AS (SELECT * FROM " + database + "_ts.m WHERE " + where + ") SELECT ts, dev, site, kw, r FROM x"
}

// withViews gives the address of a relational database, beside a time-series one that has the table m.
func withViews(t *testing.T, database string, setup ...string) string {
	uri := strings.Replace(mcptest.KWDB(t, database, viewedTable, viewedRows), database+"_ts", database+"_rel", 1)
	mcptest.Exec(t, uri, setup...)
	return uri
}

// Each query is also put to a relational copy of the readings, under views of the same names and text.
func TestKWDBAViewOfReadingsAnswersAsAViewOfARelationalTable(t *testing.T) {
	views := []string{
		viewOfReadings("CREATE VIEW every", "§", "true"),
		viewOfReadings("CREATE VIEW two_days", "§", twoDays),
		viewOfReadings("CREATE VIEW listed", "§", "r IN (0.1, 0.3) AND dev IN (1, -2, 2) AND site IN ('a') AND ts < now() + INTERVAL '99 years'"),
		`CREATE VIEW swapped (kw, "The Time", dev, small) AS SELECT dev, ts, kw, r FROM every`,
		"CREATE SCHEMA other", "CREATE VIEW other.every AS SELECT * FROM public.two_days",
		"CREATE SCHEMA system", "CREATE VIEW system.users AS SELECT * FROM public.two_days",
		"CREATE VIEW totals (dev, most, least, twice) AS SELECT dev, max(kw), max(-kw), max(kw) * 2 FROM every GROUP BY dev",
		"CREATE VIEW top AS SELECT kw FROM every ORDER BY kw DESC LIMIT 2",
		"CREATE VIEW both_ends AS SELECT kw FROM two_days UNION ALL SELECT 30::FLOAT8",
		"CREATE TABLE devices (dev INT4 PRIMARY KEY)", "INSERT INTO devices VALUES (1), (2), (4)",
		"CREATE VIEW counted AS SELECT dev, (SELECT count(*) FROM two_days WHERE two_days.dev = devices.dev) AS n FROM devices",
	}
	viewing := func(database, table string, setup ...string) *mcptest.Client {
		for _, view := range views {
			setup = append(setup, strings.ReplaceAll(view, "§_ts.m", table))
		}
		uri := withViews(t, database, setup...)
		t.Cleanup(func() { mcptest.Exec(t, uri, "DROP VIEW counted") }) // DROP DATABASE fails on a view with two sources
		return mcptest.Start(t, uri)
	}
	c := viewing("mcp_views", "mcp_views_ts.m")
	truth := viewing("mcp_viewed", "m", "CREATE TABLE m (ts TIMESTAMPTZ, kw FLOAT8, r FLOAT8, dev INT4, site VARCHAR(8))", viewedRows)
	for _, sql := range []string{
		"SELECT * FROM two_days ORDER BY kw",
		"SELECT kw FROM every WHERE " + twoDays + " ORDER BY kw",
		"SELECT dev, sum(dev)::INT8 FROM every GROUP BY dev ORDER BY dev",
		"SELECT dev, avg(kw) FROM every WHERE ts >= '2026-03-03' GROUP BY dev ORDER BY dev",
		"SELECT kw FROM listed ORDER BY kw",
		`SELECT * FROM swapped WHERE kw = 2 AND "The Time" > '2026-03-01'::TIMESTAMPTZ + 1h AND small = 0.2`,
		"SELECT b FROM swapped AS s (a, t, b) WHERE a = 3",
		"SELECT other.every.kw FROM other.every ORDER BY 1",
		"WITH every AS (SELECT 7::FLOAT8 AS kw), x AS (SELECT 8::FLOAT8 AS kw) SELECT kw FROM every UNION ALL SELECT kw FROM x UNION ALL SELECT kw FROM top ORDER BY 1",
		"SELECT kw FROM system.users ORDER BY kw",
		"SELECT * FROM totals ORDER BY dev",
		"TABLE top",
		"SELECT kw FROM top WHERE kw < 100",
		"SELECT kw FROM both_ends WHERE kw = 30",
		"SELECT * FROM counted ORDER BY dev",
		"SELECT d.dev FROM devices d LEFT JOIN swapped s ON s.kw = d.dev WHERE s.kw IS NULL",
		"SELECT count(*) FROM two_days a JOIN two_days b USING (dev)",
	} {
		got, want := c.Read(sql).Table(), truth.Read(sql).Table()
		if string(got.Rows) != string(want.Rows) || string(want.Rows) == "[]" {
			t.Errorf("%s\n got %s\nwant %s\nsent %s", sql, got.Rows, want.Rows, got.Metadata.Query)
		}
		contains(t, got.Metadata.Query, "WITH ORDINALITY")
		equal(t, want.Metadata.Query[:len(sql)], sql)
	}
	equal(t, c.Rows(`SELECT last(dev) FROM swapped WHERE kw = 2`), "[[30]]")
}

func TestKWDBAWriteReadsAViewOfReadingsRightly(t *testing.T) {
	uri := withViews(t, "mcp_viewwrite", viewOfReadings("CREATE VIEW two_days", "mcp_viewwrite", twoDays), "CREATE TABLE kept (kw FLOAT8)")
	c := mcptest.Start(t, uri, mcptest.Unguarded)
	c.Write("INSERT INTO kept SELECT kw FROM two_days").OK()
	equal(t, c.Rows("SELECT kw FROM kept ORDER BY kw"), "[[1],[30]]")
	made := c.Write(viewOfReadings("CREATE VIEW fresh", "mcp_viewwrite", twoDays) + "; SELECT count(*) FROM fresh")
	equal(t, string(made.Table().Rows), `[{"count":2}]`)

	c.Write("CREATE MATERIALIZED VIEW checked AS SELECT kw FROM two_days").OK()
	c.Write("CREATE MATERIALIZED VIEW summed AS WITH x AS (SELECT * FROM (SELECT site, sum(kw) AS kw FROM mcp_viewwrite_ts.m GROUP BY site)) SELECT site, kw FROM x").OK()
	mcptest.Exec(t, uri, viewOfReadings("CREATE MATERIALIZED VIEW unchecked", "mcp_viewwrite", twoDays),
		"CREATE MATERIALIZED VIEW relational AS SELECT kw FROM kept", "INSERT INTO mcp_viewwrite_ts.m VALUES ('2026-03-01 12:00', 5, 0, 1, 'a')")
	c.Write("REFRESH MATERIALIZED VIEW checked; REFRESH MATERIALIZED VIEW relational; REFRESH MATERIALIZED VIEW summed").OK()
	equal(t, c.Rows("SELECT kw FROM summed ORDER BY site"), "[[111],[60]]")
	equal(t, c.Rows("SELECT kw FROM checked ORDER BY kw"), "[[1],[5],[30]]")
	c.Write("REFRESH MATERIALIZED VIEW unchecked").Fails("refused", "create it again")
}

func TestKWDBAReplacedViewIsSeenAtOnce(t *testing.T) {
	uri := withViews(t, "mcp_viewswap", "CREATE VIEW v AS SELECT 0::FLOAT8 AS kw")
	c := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.Database.TrustTablesFor = time.Hour })
	const read = "SELECT kw FROM v ORDER BY kw"
	equal(t, c.Rows(read), "[[0]]")
	mcptest.Exec(t, uri, "DROP VIEW v", viewOfReadings("CREATE VIEW v", "mcp_viewswap", twoDays))
	equal(t, c.Rows(read), "[[1],[30]]")
	mcptest.Exec(t, uri, "DROP VIEW v", viewOfReadings("CREATE VIEW v", "mcp_viewswap", "dev = 3"))
	equal(t, c.Rows(read), "[[100]]")
}

func TestKWDBOnlyAViewOfReadingsNeedsSelectOnItsTables(t *testing.T) {
	uri := withViews(t, "mcp_viewonly", viewOfReadings("CREATE VIEW hidden", "mcp_viewonly", twoDays), "CREATE VIEW readings AS SELECT kw FROM hidden",
		"CREATE TABLE t (a INT4)", "INSERT INTO t VALUES (4)", "CREATE VIEW beneath AS SELECT a FROM t", "CREATE VIEW plain AS SELECT a FROM beneath")
	c := mcptest.Start(t, mcptest.KWDBUser(t, uri, "mcp_viewonly_reader", "SELECT ON TABLE readings, plain"))
	equal(t, c.Rows("SELECT a FROM plain"), "[[4]]")
	c.Read("SELECT kw FROM readings").Fails("42501", "SELECT on all that the view reads")
}

func TestKWDBWhatIsNoTableIsStillRead(t *testing.T) {
	c := mcptest.Start(t, withViews(t, "mcp_notable", "CREATE SEQUENCE s"))
	equal(t, c.Rows("SELECT count(*) FROM s")+c.Rows("SELECT nspname FROM pg_namespace WHERE nspname = 'public'"), `[[1]][["public"]]`)
}

func TestKWDBAViewOfReadingsIsCheckedFromAnotherDatabase(t *testing.T) {
	uri := withViews(t, "mcp_viewfar", viewOfReadings("CREATE VIEW two_days", "mcp_viewfar", twoDays))
	c := mcptest.Start(t, strings.Replace(uri, "mcp_viewfar_rel", "mcp_viewfar_ts", 1))
	for _, name := range []string{"mcp_viewfar_rel.two_days", "mcp_viewfar_rel.public.two_days"} {
		equal(t, c.Rows("SELECT kw FROM "+name+" ORDER BY kw"), "[[1],[30]]")
	}
}
