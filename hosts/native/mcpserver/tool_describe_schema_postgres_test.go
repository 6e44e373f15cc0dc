package mcpserver_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const partitionedTables = `
	CREATE TABLE sites (id INT PRIMARY KEY);
	CREATE TABLE events (day DATE PRIMARY KEY, site INT REFERENCES sites ON DELETE CASCADE) PARTITION BY RANGE (day);
	DO $$DECLARE d DATE; BEGIN FOR d IN SELECT DATE '2025-01-01' + generate_series(0, 729) LOOP
		EXECUTE format('CREATE TABLE events_%s PARTITION OF events FOR VALUES FROM (%L) TO (%L)', to_char(d, 'YYYYMMDD'), d, d + 1);
	END LOOP; END$$;
	CREATE TABLE notes (day DATE REFERENCES events);
	CREATE SCHEMA parts;
	CREATE TABLE sales (region INT, id INT) PARTITION BY LIST (region);
	CREATE TABLE parts.east PARTITION OF sales DEFAULT PARTITION BY HASH (id);
	DO $$BEGIN FOR n IN 0..39 LOOP
		EXECUTE format('CREATE TABLE parts.shard%s PARTITION OF parts.east FOR VALUES WITH (MODULUS 40, REMAINDER %s)', n, n);
	END LOOP;
	EXECUTE (SELECT format('CREATE TABLE west PARTITION OF sales FOR VALUES IN (%s)', string_agg(n::text, ',')) FROM generate_series(1, 900) n);
	END$$;
	CREATE TABLE big_sites (mayor TEXT) INHERITS (sites);
	GRANT SELECT ON events, west TO part_reader`

func TestPartitionsAreOneEntry(t *testing.T) {
	mcptest.PostgresUser(t, "part_reader", "p")
	uri := mcptest.Postgres(t, partitionedTables)
	c := mcptest.Start(t, uri)
	const events, sales = `{"name":"events","type":"BASE TABLE","partition_count":730}`, `"partition_count":2,"sub_partition_count":40`
	search := func(c *mcptest.Client, words string) string {
		return c.Call("describe-schema", fmt.Sprintf(`{"search":%q}`, words)).OK().Text
	}

	t.Run("lists", func(t *testing.T) {
		contains(t, c.Call("describe-schema", `{}`).Text, events, sales, "big_sites", `"table_count":5`, `"total":5,`)
		equal(t, strings.ReplaceAll(strings.Join(listResources(t, c, "kwdb://table/"), " "), "kwdb://table/", ""), "big_sites events notes sales sites")
		list, err := c.ListResources(t.Context(), mcp.ListResourcesRequest{})
		must(t, err)
		contains(t, fmt.Sprint(list.Resources), "BASE TABLE (partitions: 730)", "(partitions: 2, sub-partitions: 40)")
		contains(t, readResource(t, c, "kwdb://db_info"+parseURL(t, uri).Path), `"table_count":5,"partition_count":772`)
		completed, err := c.Complete(t.Context(), mcp.CompleteRequest{Params: mcp.CompleteParams{
			Ref: mcp.PromptReference{Type: "ref/prompt", Name: "syntax_guide"}, Argument: mcp.CompleteArgument{Name: "table", Value: "ev"}}})
		must(t, err)
		equal(t, fmt.Sprint(completed.Completion.Values), "[events]")
	})
	t.Run("search", func(t *testing.T) {
		contains(t, search(c, "events"), events, `"total":1,`)
		contains(t, search(c, "region"), `"name":"sales"`, `"matching_columns":["region"]`, `"total":1,`)
		contains(t, search(c, "events_20260301"), `"name":"events"`, `"matching_partitions":["events_20260301"]`, `"total":1,`)
		contains(t, search(c, "shard39"), `"name":"sales"`, `"matching_partitions":["parts.shard39"]`)
		equal(t, strings.Count(search(c, "events_2025"), "events_2025"), 8)
	})
	t.Run("descriptions", func(t *testing.T) {
		for _, text := range []string{describe(c, "events").Text, readResource(t, c, "kwdb://table/events")} {
			contains(t, text, `"count":730`, "events_20250101", "events_20261231", "first and last 5 of 730")
			equal(t, strings.Count(text, "FOR VALUES"), 10)
		}
		contains(t, describe(c, "sales").Text, `"count":2,"sub_partition_count":40`, "[cut]")
		contains(t, describe(c, "east").Text, `"partition_of":"sales DEFAULT","count":40`, `"parts.shard4"`, `"parts.shard35"`)
		contains(t, describe(c, "events_20260301").Text, `"partition_of":"events FOR VALUES FROM ('2026-03-01')`, "REFERENCES sites")
		contains(t, readResource(t, c, "kwdb://table/parts.shard7"), `"partition_of":"parts.east FOR VALUES`)
		equal(t, len(mcptest.Data[schema.Description](describe(c, "notes")).Constraints), 1)
	})
	t.Run("a preview names a foreign key once", func(t *testing.T) {
		c.Write("INSERT INTO sites VALUES (1)").OK()
		preview := c.Call("write-query", `{"sql":"DELETE FROM sites WHERE id = 1","dry_run":true}`).OK().Text
		contains(t, preview, "the foreign key of events")
		lacks(t, preview, "events_2025")
	})
	t.Run("a reader of a parent, or of a partition alone", func(t *testing.T) {
		asReader := parseURL(t, uri)
		asReader.User = url.UserPassword("part_reader", "p")
		reader := mcptest.Start(t, asReader.String())
		contains(t, reader.Call("describe-schema", `{}`).Text, events, `"name":"west"`, `"total":2,`)
		contains(t, search(reader, "region"), `"name":"west"`, `"total":1,`)
	})
}

func TestEnumsAndDomainsAreSpeltOut(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `
		CREATE TYPE mood AS ENUM ('sad', 'it''s "ok"', '好'); ALTER TYPE mood ADD VALUE 'low' BEFORE 'sad';
		CREATE DOMAIN cheer AS mood CHECK (VALUE <> 'sad'); CREATE DOMAIN sure_cheer AS cheer NOT NULL; CREATE DOMAIN moods AS mood[];
		CREATE DOMAIN code AS VARCHAR(4) CHECK (VALUE <> '');
		CREATE SCHEMA other; CREATE TYPE other.nothing AS ENUM ();
		DO $$BEGIN EXECUTE (SELECT format('CREATE TYPE other.many AS ENUM (%s)', string_agg(quote_literal('n' || n), ',' ORDER BY n))
			FROM generate_series(1, 3000) n); END$$;
		CREATE TABLE diary (plain mood, list mood[], narrowed cheer, nested sure_cheer, lists moods, cheers cheer[],
			big other.many, c code, empty other.nothing, n INT[])`))
	const mood = `&{mood [low sad it's "ok" 好] 0}`
	description := runExamples(t, c, "diary")
	for i, want := range []string{
		"mood|" + mood + "|",
		"mood[]|" + mood + "|",
		"cheer|" + mood + "|mood CHECK (VALUE <> 'sad'::mood)",
		"sure_cheer|" + mood + "|mood NOT NULL CHECK (VALUE <> 'sad'::mood)",
		"moods|" + mood + "|mood[]",
		"cheer[]|" + mood + "|mood CHECK (VALUE <> 'sad'::mood)",
		"other.many|&{other.many [n1 n2 ",
		"code|<nil>|character varying(4) CHECK (",
		"other.nothing|<nil>|",
		"integer[]|<nil>|",
	} {
		column := description.Columns[i]
		contains(t, fmt.Sprintf("%s|%v|%s", column.Type, column.Enum, column.Domain), want)
	}
	contains(t, readResource(t, c, "kwdb://table/diary"), `"enum":{"type":"mood","labels":["low","sad",`, `"n50"],"labels_omitted":2950}`)
}

func TestIndexesShowConditionsAndExpressions(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `
		CREATE TABLE people (org INT, id INT, email TEXT, deleted BOOL, PRIMARY KEY (org, id));
		CREATE UNIQUE INDEX a_live ON people (org, email) WHERE NOT deleted;
		CREATE UNIQUE INDEX b_folded ON people (lower(email), org) INCLUDE (id);
		CREATE INDEX c_both ON people ((id + 1)) WHERE email IS NULL`))
	for _, text := range []string{describe(c, "people").Text, readResource(t, c, "kwdb://table/people")} {
		contains(t, text, `"primary_key":["org","id"]`,
			`{"name":"people_pkey","columns":["org","id"],"unique":true}`,
			`{"name":"a_live","columns":["org","email"],"unique":true,"condition":"NOT deleted"}`,
			`{"name":"b_folded","columns":["lower(email)","org"],"unique":true}`,
			`{"name":"c_both","columns":["(id + 1)"],"unique":false,"condition":"email IS NULL"}`)
	}
}

// sqlASCIIDatabase runs setup, which may hold any bytes, in a new database whose encoding is SQL_ASCII.
func sqlASCIIDatabase(t *testing.T, setup string) (uri, name string) {
	name = parseURL(t, mcptest.Postgres(t, "")).Path[1:] + "_ascii"
	mcptest.Exec(t, mcptest.Demo(t), "CREATE DATABASE "+name+" ENCODING 'SQL_ASCII' TEMPLATE template0")
	t.Cleanup(func() { mcptest.Exec(t, mcptest.Demo(t), "DROP DATABASE "+name+" WITH (FORCE)") })
	uri = kwdbtest.WithDatabase(mcptest.Demo(t), name)
	mcptest.Exec(t, uri, strings.ReplaceAll(setup, "{database}", name))
	return uri, name
}

func TestTextThatIsNotUTF8CostsNoList(t *testing.T) {
	inGBK := strings.NewReplacer("电表", "\xb5\xe7\xb1\xed", "温度", "\xce\xc2\xb6\xc8", "车间", "\xb3\xb5\xbc\xe4", "ü", "\xfc")
	uri, name := sqlASCIIDatabase(t, inGBK.Replace(`
		COMMENT ON DATABASE {database} IS '车间';
		CREATE TYPE place AS ENUM ('车间', '仓库');
		CREATE TABLE meters (id INT PRIMARY KEY, label TEXT DEFAULT '电表', at place);
		COMMENT ON TABLE meters IS '电表 "a\b"'; COMMENT ON COLUMN meters.label IS '温度';
		INSERT INTO meters VALUES (1, '电表'), (2, '水泵');
		CREATE TABLE 车间 (ts TIMESTAMPTZ); CREATE TABLE mixed (id INT, 温度 FLOAT8); COMMENT ON TABLE mixed IS 'Müller';
		CREATE TABLE 水泵 (id INT); COMMENT ON COLUMN 水泵.id IS '编号'`))
	c := mcptest.Start(t, uri)

	contains(t, c.Call("describe-schema", `{}`).OK().Text, `"total":4,`, `"comment":"车间"`, `"comment":"电表 \"a\\b\""`, `M\\xfcller`,
		`{"name":"\"水泵\"","type":"BASE TABLE"}`, `{"name":"\"车间\"","type":"BASE TABLE","notice":"its name is not stored as UTF-8`)
	contains(t, c.Call("describe-schema", `{"search":"温度"}`).OK().Text, `"matching_columns":["label"]`, `"matching_columns":["温度"]`, `"total":2,`)
	contains(t, c.Call("describe-schema", `{"search":"label"}`).OK().Text, `"matching_columns":["label"]`, `"total":1,`)
	contains(t, c.Call("describe-schema", `{"search":"编号"}`).OK().Text, "水泵", `"total":1,`)
	contains(t, readResource(t, c, "kwdb://db_info/"+name), `"encoding":"SQL_ASCII"`, `"table_count":4`)
	tables := listResources(t, c, "kwdb://table/")
	equal(t, len(tables), 3)
	for _, table := range tables {
		contains(t, readResource(t, c, table), `"type":"table_schema"`)
	}
	contains(t, c.Call("check-storage", `{}`).OK().Text, "meters", "车间")

	meters := mcptest.Data[schema.Description](describe(c, "meters"))
	equal(t, fmt.Sprint(meters.PrimaryKey, meters.Columns[1].Comment, meters.Columns[2].Enum.Labels), "[id]温度[车间 仓库]")
	equal(t, mcptest.Data[schema.Description](describe(c, "水泵")).EncodingNotice, "")
	mixed := mcptest.Data[schema.Description](describe(c, "mixed"))
	equal(t, fmt.Sprint(mixed.Columns[0].NotUTF8, mixed.Columns[1].NotUTF8, mixed.Writes), "false true []")
	for _, sql := range mixed.Reads {
		c.Read(sql).OK()
	}
	describe(c, "车间").Fails("exists", "not stored as UTF-8")
	c.Read("SELECT * FROM 车间").Fails("not stored as UTF-8")

	// Data is never guessed at.
	equal(t, c.Rows("SELECT label FROM meters WHERE id = 2"), `[["水泵"]]`)
	c.Read("SELECT label FROM meters").Fails("invalid byte sequence", "22021", "Hint:", "convert_from")
	_, advised, _ := strings.Cut(strings.TrimSuffix(meters.EncodingNotice, "."), "read a column c as ")
	equal(t, c.Rows("SELECT "+advised+" FROM (SELECT label AS c FROM meters WHERE id = 1) one"), `[["电表"]]`)
}
