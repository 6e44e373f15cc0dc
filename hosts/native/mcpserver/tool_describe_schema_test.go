package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// oddTables run on both engines.
var oddTables = []string{
	`CREATE TABLE clients (id INT8 PRIMARY KEY, name VARCHAR(3) NOT NULL UNIQUE, since TIMESTAMPTZ NOT NULL DEFAULT now(), doc JSONB, u UUID NOT NULL)`,
	`CREATE TABLE tariffs (id SERIAL PRIMARY KEY, client INT8 NOT NULL REFERENCES clients, price DECIMAL(4,4) CHECK (price > 0), at TIMESTAMP)`,
	`COMMENT ON COLUMN tariffs.price IS '电价 a kWh'`,
	`CREATE TABLE "PumpLog" ("Id" INT8 PRIMARY KEY, "select" TEXT)`,
	`CREATE TABLE "车间.温度" (编号 INT8 PRIMARY KEY, 值 FLOAT8)`,
	`CREATE TABLE "order" ("a""b'c" BOOL, sizes INT8[])`,
	`CREATE VIEW client_names AS SELECT name FROM clients`,
	`CREATE SCHEMA archive`,
	`CREATE TABLE archive.tariffs (id INT8 PRIMARY KEY)`,
	`CREATE SCHEMA attic`,
	`CREATE TABLE archive.twice (id INT8)`,
	`CREATE TABLE attic.twice (id INT8)`,
}

func describe(c *mcptest.Client, table string) mcptest.Answer {
	quoted, _ := json.Marshal(table)
	return c.Call("describe-schema", `{"table":`+string(quoted)+`}`)
}

func runExamples(t *testing.T, c *mcptest.Client, table string) schema.Description {
	t.Helper()
	d := mcptest.Data[schema.Description](describe(c, table))
	if len(d.Reads) < 2 || len(d.Writes) < 2 && d.Type != schema.View {
		t.Errorf("%s has few examples: %q %q", table, d.Reads, d.Writes)
	}
	for _, sql := range d.Reads {
		c.Read(sql).OK()
	}
	for _, sql := range d.Writes {
		c.Write(sql).OK()
	}
	return d
}

func checkOddTables(t *testing.T, c *mcptest.Client, hasPartitions bool) {
	for _, name := range []string{"clients", "PumpLog", "车间.温度", "order", "client_names", "archive.tariffs", "regions"} {
		runExamples(t, c, name)
	}
	for _, typed := range []string{"pumplog", `"PumpLog"`, " public.PumpLog ", "`PumpLog`", `public."PumpLog";`} {
		equal(t, mcptest.Data[schema.Description](describe(c, typed)).SQLName, `"PumpLog"`)
	}
	tariffs := runExamples(t, c, "tariffs")
	equal(t, fmt.Sprint(tariffs.PrimaryKey, len(tariffs.Constraints), tariffs.Columns[2].Comment), "[id] 2电价 a kWh")
	contains(t, tariffs.Namesakes, "archive.tariffs")
	contains(t, describe(c, "client_names").Text, `"table_type":"VIEW"`, "SELECT")
	equal(t, strings.Contains(describe(c, "regions").Text, `"partitions":[{"name":"north"`), hasPartitions)
	contains(t, describe(c, "information_schema.columns").Text, "ordinal_position")
	describe(c, "twice").Fails("archive.twice", "attic.twice")
	describe(c, "cliens").Fails("does not exist", "did you mean clients")
	describe(c, `x"; DROP TABLE clients; --`).Fails("does not exist")
	c.Call("describe-schema", `{"database":"nowhere"}`).Fails(`database "nowhere" does not exist`)

	contains(t, c.Call("describe-schema", `{"search":"电价"}`).Text, `"matching_columns":["price"]`, `"total":1,`)
	contains(t, c.Call("describe-schema", `{"search":"(*PUMP*"}`).Text, "PumpLog")
	c.Write("CREATE TABLE fresh (id INT8 PRIMARY KEY)").OK()
	contains(t, c.Call("describe-schema", `{}`).Text, `"name":"fresh"`, `"current":true`)

	c.Read("SELECT t.prise FROM clients c, tariffs t").Fails("Did you mean price (in tariffs)?")
	c.Write("INSERT INTO fresh (zzz) VALUES (1)").Fails("fresh has id.")
	c.Read("SELECT * FROM PumpLog").Fails(`Write it as "PumpLog"`)
	c.Read("SELECT * FROM tarifs").Fails("Did you mean tariffs")
}

func TestDescribeOnPostgres(t *testing.T) {
	mcptest.PostgresUser(t, "viewer", "v")
	uri := mcptest.Postgres(t, strings.Join(oddTables, ";")+`;
		CREATE TABLE regions (code TEXT, id INT8) PARTITION BY LIST (code); CREATE TABLE north PARTITION OF regions FOR VALUES IN ('n');
		CREATE TYPE mood AS ENUM ('ok');
		CREATE TABLE rare (id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, m mood NOT NULL, j JSON, twice INT GENERATED ALWAYS AS (id * 2) STORED);
		GRANT SELECT ON clients TO viewer`)
	c := mcptest.Start(t, uri)
	checkOddTables(t, c, true)
	runExamples(t, c, "rare")
	contains(t, runExamples(t, c, "north").Partitions.Of, "regions FOR VALUES")
	c.Call("describe-schema", `{"database":"demo"}`).Fails("only its own database")

	asViewer := parseURL(t, uri)
	asViewer.User = url.UserPassword("viewer", "v")
	viewer := mcptest.Start(t, asViewer.String())
	contains(t, viewer.Call("describe-schema", `{}`).Text, "clients", `"total":1,`)
	describe(viewer, "clients").OK()
	describe(viewer, "PumpLog").Fails("permission denied")
}

func TestDemoExamplesRun(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	for _, sql := range mcptest.Data[schema.Description](describe(c, "readings")).Reads {
		if c.Read(sql).Table().Metadata.RowCount == 0 {
			t.Errorf("no rows: %s", sql)
		}
	}
}

func TestKWDBDescribeRelational(t *testing.T) {
	uri := kwdbtest.WithDatabase(mcptest.KWDB(t, "mcp_odd"), "mcp_odd_rel")
	mcptest.Exec(t, uri, slices.Concat(oddTables, []string{
		`CREATE TABLE regions (code STRING, id INT8, PRIMARY KEY (code, id)) PARTITION BY LIST (code) (PARTITION north VALUES IN ('n'))`,
	})...)
	checkOddTables(t, mcptest.Start(t, uri), has(t, release.Partitions))
}

func TestKWDBDescribeTimeSeries(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_describe", readingsTable+" RETENTIONS 36500d", minuteReadings(),
		`CREATE TABLE "Wide Types" ("Time" TIMESTAMPTZ(9) NOT NULL, i2 INT2 NOT NULL, b BOOL NOT NULL, t TIMESTAMP NOT NULL, c CHAR NOT NULL,
			nc NCHAR(4) NOT NULL, nv NVARCHAR(9) NOT NULL, vb VARBYTES(8) NOT NULL, g GEOMETRY NOT NULL, "order" FLOAT4)
			TAGS (site VARCHAR(16) NOT NULL, "on" BOOL NOT NULL, f FLOAT4 NOT NULL) PRIMARY TAGS (site, "on")`,
		`CREATE TABLE mcp_states (ts TIMESTAMPTZ NOT NULL, state VARCHAR(4)) TAGS (name CHAR(8) NOT NULL) PRIMARY TAGS (name)`,
		`INSERT INTO mcp_states VALUES ('2026-01-15', 'on', 'it''s')`)
	c := mcptest.Start(t, kwdbtest.WithDatabase(uri, "mcp_describe_rel"))
	c.Read("SELECT * FROM mcp_states").Fails("Write it as mcp_describe_ts.mcp_states")
	contains(t, c.Call("describe-schema", `{"database":"MCP_describe_ts"}`).Text, `"engine_type":"TIME SERIES"`, `"total":3,`)
	contains(t, c.Call("describe-schema", `{"database":"mcp_describe_ts","table":"readings"}`).Text,
		`"primary_key":["meter_id"]`, `"retention":"36500d"`, `"interval":"10d"`, `"device_count":1`, `"district":["north"]`,
		`"first_timestamp":"2026-01-15T00:00:00Z"`, `"last_timestamp":"2026-01-15T00:39:00Z"`)
	for _, name := range []string{"mcp_describe_ts.readings", "wide types", "mcp_states"} {
		runExamples(t, c, name)
	}
}

func TestKWDBDescribeNamesTheStreamThatFillsATable(t *testing.T) {
	const rollup = " AS SELECT first(ts), last(ts), max(v), id FROM mcp_streams_ts.source GROUP BY time_bucket(ts, '1d'), id"
	uri := mcptest.KWDB(t, "mcp_streams", "CREATE TABLE source (ts TIMESTAMPTZ NOT NULL, v FLOAT8) TAGS (id INT8 NOT NULL) PRIMARY TAGS (id)")
	if !mcptest.Release(t, uri).Has(release.Routines) {
		t.Skip("this version has no streams")
	}
	c := mcptest.Start(t, uri)
	const timeSeries = " (ts TIMESTAMPTZ NOT NULL, last_at TIMESTAMPTZ NOT NULL, v FLOAT8) TAGS (id INT8 NOT NULL) PRIMARY TAGS (id)"
	for _, want := range []struct {
		table, columns, stream, notice string
		follows                        bool
	}{
		{"mcp_streams_ts.plain", timeSeries, rollup, "leaves this table wrong, unless", false},
		{"mcp_streams_ts.follows", timeSeries, " WITH OPTIONS (ignore_expired = 'off', ignore_update = 'off')" + rollup, "within minutes", true},
		{"mcp_streams_ts.idle", timeSeries, " WITH OPTIONS (enable = 'off')" + rollup, "switched off", false},
		{"mcp_streams_ts.copied", " (ts TIMESTAMPTZ NOT NULL, v FLOAT8) TAGS (id INT8 NOT NULL) PRIMARY TAGS (id)", " AS SELECT ts, v, id FROM source", "within minutes", true},
		{"mcp_streams_rel.sink", " (ts TIMESTAMPTZ(3), last_at TIMESTAMPTZ(3), v DECIMAL, id DECIMAL)", rollup, "only a stream into a time-series table", false},
	} {
		mcptest.Exec(t, uri, "CREATE TABLE "+want.table+want.columns, "CREATE STREAM mcp_filler INTO "+want.table+want.stream)
		filled, source := describe(c, want.table), describe(c, "source")
		mcptest.Exec(t, uri, "DROP STREAM mcp_filler")
		contains(t, filled.Text, `"name":"mcp_filler"`, fmt.Sprintf(`"follows_corrections":%t`, want.follows), want.notice, `"write_example_queries":[]`)
		lacks(t, source.OK().Text, "mcp_filler", `"write_example_queries":[]`)
	}
}

// checkManyTables wants 2,000 tables named many_0000 and so on, each with a column "reading".
func checkManyTables(t *testing.T, c *mcptest.Client, database string) {
	seen := map[string]bool{}
	for offset := 0; ; {
		answer := c.Call("describe-schema", fmt.Sprintf(`{"database":%q,"offset":"%d"}`, database, offset))
		page := mcptest.Data[schema.Overview](answer)
		if len(answer.Text) > 16000 || page.Total != 2000 {
			t.Fatalf("%d bytes, total %d", len(answer.Text), page.Total)
		}
		for _, table := range page.Databases[0].Tables {
			seen[table.Name] = true
		}
		if offset = page.NextOffset; offset == 0 {
			break
		}
	}
	equal(t, len(seen), 2000)
	for _, arguments := range []string{`{}`, `{"search":"reading"}`} {
		text := c.Call("describe-schema", arguments).OK().Text
		if len(text) > 16000 {
			t.Errorf("%s takes %d bytes", arguments, len(text))
		}
		contains(t, text, `"next_offset"`)
	}
}

func TestManyTables(t *testing.T) {
	uri := mcptest.Postgres(t, `DO $$BEGIN FOR n IN 0..1999 LOOP
		EXECUTE format('CREATE TABLE many_%s (reading INT)', to_char(n, 'fm0000')); END LOOP; END$$`)
	proxy := mcptest.NewProxy(t, mcptest.Address(t, uri))
	c := mcptest.Start(t, mcptest.Through(t, uri, proxy))
	checkManyTables(t, c, parseURL(t, uri).Path[1:])

	before := proxy.Count("BEGIN READ ONLY")
	c.Call("describe-schema", `{}`).OK()
	c.Call("describe-schema", `{"search":"reading"}`).OK()
	equal(t, proxy.Count("BEGIN READ ONLY")-before, 4)
	equal(t, len(listResources(t, c, "kwdb://table/")), 2000)
}
