package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// survey reads a database by other ways than the code under test: through pg_catalog, SHOW, and the raw descriptors.
// It leaves out the order of columns, which an added column changes.
func survey(t *testing.T, uri, name string, more ...string) (lines []string) {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), kwdbtest.WithDatabase(uri, name))
	mcptest.Must(t, err)
	defer conn.Close(t.Context())
	const own = " NOT IN ('pg_catalog', 'information_schema', 'kwdb_internal')"
	const relations = "pg_class c JOIN pg_namespace n ON n.oid = relnamespace AND nspname" + own
	queries := []string{
		"SHOW CREATE DATABASE " + sqltext.QuoteName(name),
		"SELECT * FROM [SHOW DATABASES WITH COMMENT] WHERE database_name = current_database()",
		"SELECT * FROM information_schema.table_privileges WHERE table_schema" + own + " ORDER BY 2, 4, 5, 6",
		"SELECT * FROM information_schema.schema_privileges WHERE table_schema" + own + " ORDER BY 1, 2, 3, 4",
		"SELECT nspname, relname, relkind, obj_description(c.oid) FROM " + relations + " ORDER BY 1, 2, 3, 4",
		"SELECT nspname, relname, attname, format_type(atttypid, atttypmod), attnotnull, col_description(c.oid, attnum) FROM " + relations +
			" JOIN pg_attribute ON attrelid = c.oid AND relkind <> 'i' ORDER BY 1, 2, 3",
		// A type's engine tells only how it was spelt. A sequence's name comes back in full, and an array with its type once more.
		"SELECT descriptor_name, column_name, split_part(column_type, 'type_engine', 1), " +
			"CASE WHEN default_expr LIKE 'nextval%' THEN 'nextval' ELSE replace(default_expr, ':::INT8[]', '') END FROM kwdb_internal.table_columns ORDER BY 1, 2",
		"SELECT table_name, column_name, generation_expression FROM information_schema.columns WHERE generation_expression <> '' ORDER BY 1, 2",
		"SELECT relname, conname, condef, convalidated FROM pg_constraint JOIN pg_class c ON c.oid = conrelid ORDER BY 1, 2",
		"SELECT indexdef FROM pg_indexes ORDER BY 1",
		"SELECT table_name, view_definition FROM information_schema.views ORDER BY 1",
		"SELECT * FROM information_schema.sequences ORDER BY 2, 3",
		"SELECT s.relname, c.relname FROM pg_depend JOIN pg_class s ON s.oid = objid JOIN pg_class c ON c.oid = refobjid WHERE deptype = 'a' ORDER BY 1",
		"SELECT table_name, tag_name, tag_type, is_primary FROM kwdb_internal.kwdb_attributes WHERE db_name = current_database() ORDER BY 1, 2",
		"SELECT target, raw_config_yaml FROM kwdb_internal.zones WHERE database_name = current_database() " +
			"AND (table_name IS NULL OR zone_id IN (SELECT table_id FROM kwdb_internal.tables WHERE state = 'PUBLIC')) ORDER BY 1",
	}
	if mcptest.Release(t, uri).Has(release.Routines) {
		queries = append(queries, "SELECT table_name, trigger_name FROM kwdb_internal.kwdb_triggers",
			`SELECT name, ts->'lifetime', ts->'hashNum', ts->'partitionInterval' FROM (SELECT name,
  kwdbdb_internal.pb_to_json('kwbase.sql.sqlbase.Descriptor', descriptor)->'table'->'tsTable' AS ts
  FROM kwdb_internal.tables JOIN system.descriptor ON id = table_id WHERE database_name = current_database() AND state = 'PUBLIC') ORDER BY 1`)
	}
	for _, sql := range append(queries, more...) {
		results, err := conn.Exec(t.Context(), sql).ReadAll()
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		for _, row := range results[0].Rows {
			lines = append(lines, fmt.Sprintf("%q", row))
		}
	}
	return lines
}

// in runs statements in a database.
func in(t *testing.T, uri, name string, statements ...string) {
	t.Helper()
	mcptest.Exec(t, kwdbtest.WithDatabase(uri, name), statements...)
}

// skipBefore skips a test of a feature that the node lacks.
func skipBefore(t *testing.T, uri string, feature release.Feature) {
	t.Helper()
	if !mcptest.Release(t, uri).Has(feature) {
		t.Skip("this release lacks the feature")
	}
}

// oddDatabase frees a database's name now and at the end, and makes a user who may be granted privileges in it.
func oddDatabase(t *testing.T, uri, name string) {
	t.Helper()
	drop := func() { mcptest.Exec(t, uri, "DROP DATABASE IF EXISTS "+sqltext.QuoteName(name)+" CASCADE") }
	drop()
	mcptest.Exec(t, uri, `CREATE USER IF NOT EXISTS "recreate-reader"`)
	t.Cleanup(func() {
		drop()
		mcptest.Exec(t, uri, `DROP USER "recreate-reader"`)
	})
}

const oddKWDBTable = `"my-schema"."it's ""表"" 1"`

var richRelational = []string{
	`GRANT SELECT, INSERT ON DATABASE "re-create 库" TO "recreate-reader"`,
	`COMMENT ON DATABASE "re-create 库" IS 'a\b'`,
	`ALTER DATABASE "re-create 库" CONFIGURE ZONE USING gc.ttlseconds = 5000`,
	`CREATE SCHEMA "my-schema"`, `CREATE SCHEMA empty`, `REVOKE INSERT ON SCHEMA empty FROM "recreate-reader"`,
	`CREATE SEQUENCE "my-schema"."q'1" INCREMENT 2`, `CREATE SEQUENCE unused INCREMENT -3`,
	`CREATE TABLE parent (id INT PRIMARY KEY)`, `INSERT INTO parent VALUES (1)`,
	`CREATE TABLE ` + oddKWDBTable + ` (id INT PRIMARY KEY DEFAULT nextval('"my-schema"."q''1"'), "a b" STRING NOT NULL DEFAULT 'a;b' CHECK ("a b" <> ''),
  upper STRING DEFAULT '中A''\', lower STRING DEFAULT '中a''\', twice INT8 AS (id * 2) STORED, "父" INT UNIQUE REFERENCES parent ON DELETE CASCADE,
  j JSONB, de STRING COLLATE de, n SERIAL, INVERTED INDEX (j), INDEX "My Ix" ("a b" DESC) STORING (upper), FAMILY one (id), FAMILY "t w o" (j, "父"))`,
	`INSERT INTO ` + oddKWDBTable + ` ("父", n) VALUES (1, 1)`,
	`ALTER TABLE ` + oddKWDBTable + ` ADD CONSTRAINT late CHECK ("父" > 100) NOT VALID`,
	`ALTER SEQUENCE unused START -7 OWNED BY ` + oddKWDBTable + `.n`,
	`COMMENT ON TABLE ` + oddKWDBTable + ` IS e'it\'s;\n表\\'`, `COMMENT ON COLUMN ` + oddKWDBTable + `."a b" IS 'text'`,
	`COMMENT ON INDEX ` + oddKWDBTable + `@"My Ix" IS 'index'`,
	`REVOKE INSERT ON ` + oddKWDBTable + ` FROM "recreate-reader"`, `GRANT UPDATE ON ` + oddKWDBTable + ` TO public`,
	`CREATE TABLE child (id INT, INDEX (id))`, `INSERT INTO child VALUES (7)`,
	`ALTER TABLE parent CONFIGURE ZONE USING gc.ttlseconds = 4000`,
	`ALTER TABLE child ADD CONSTRAINT loose FOREIGN KEY (id) REFERENCES ` + oddKWDBTable + ` NOT VALID`,
	`CREATE VIEW inner_view AS SELECT id FROM ` + oddKWDBTable + ` WHERE upper <> ';'`,
	`CREATE VIEW "my-schema".outer_view AS SELECT id FROM inner_view`, `GRANT DELETE ON inner_view TO "recreate-reader"`,
}

const (
	oddName    = "re-create 库"
	oddPath    = `"re-create 库".` + oddKWDBTable
	loadOddRow = `INSERT INTO ` + oddPath + ` (id, "父", n) VALUES (1, 1, 1)`
)

// richKWDB returns a connection to another database than the one that it fills.
func richKWDB(t *testing.T, name string) (uri string, read func() []string) {
	t.Helper()
	uri = mcptest.KWDB(t, name)
	oddDatabase(t, uri, oddName)
	mcptest.Exec(t, uri, `CREATE DATABASE "re-create 库"`)
	in(t, uri, oddName, richRelational...)
	if mcptest.Release(t, uri).Has(release.Routines) {
		const body = ` BEGIN DELETE FROM "re-create 库".child WHERE id = old.id; END`
		in(t, uri, oddName, `CREATE TRIGGER second AFTER DELETE ON `+oddKWDBTable+` FOR EACH ROW`+body,
			`CREATE TRIGGER "1st" AFTER DELETE ON `+oddKWDBTable+` FOR EACH ROW PRECEDES second`+body)
	}
	return uri, func() []string {
		return survey(t, uri, oddName, `SELECT last_value FROM "my-schema"."q'1"`, "SELECT last_value FROM unused",
			`SELECT id, "a b", upper, lower, twice, "父" FROM `+oddKWDBTable)
	}
}

func TestKWDBTableComesBackWithAllThatCascadeTook(t *testing.T) {
	uri, read := richKWDB(t, "recreate_table")
	c, want := open(t, uri), read()
	all, err := c.RecreateTable(t.Context(), stored(t, c, oddName, "my-schema", `it's "表" 1`), true)
	mcptest.Must(t, err)
	mcptest.Exec(t, uri, "DROP TABLE "+oddPath+" CASCADE")
	recreate(t, c, all, loadOddRow)
	sameLines(t, read(), want)
	recreate(t, c, all)
	sameLines(t, read(), want)
	mcptest.Equal(t, mcptest.Exec(t, uri, "INSERT INTO "+oddPath+" (n) VALUES (2) RETURNING id"), "3")
}

func TestKWDBDatabaseAndSchemaComeBack(t *testing.T) {
	uri, read := richKWDB(t, "recreate_database")
	c, want := open(t, uri), read()
	all, tables, err := c.RecreateContents(t.Context(), []string{oddName})
	mcptest.Must(t, err)
	mcptest.Equal(t, fmt.Sprint(tables), `[[re-create 库 public parent] [re-create 库 my-schema it's "表" 1] [re-create 库 public child]]`)
	mcptest.Exec(t, uri, `DROP DATABASE "re-create 库" CASCADE`)
	recreate(t, c, all, loadOddRow, `INSERT INTO "re-create 库".parent VALUES (1)`, `INSERT INTO "re-create 库".child VALUES (7)`)
	sameLines(t, read(), want)
	recreate(t, c, all)
	sameLines(t, read(), want)

	all, tables, err = c.RecreateContents(t.Context(), []string{oddName, "my-schema"})
	mcptest.Must(t, err)
	mcptest.Equal(t, len(tables), 1)
	in(t, uri, oddName, `DROP SCHEMA "my-schema" CASCADE`)
	recreate(t, c, all, loadOddRow)
	sameLines(t, read(), want)
}

func TestKWDBColumnsComeBack(t *testing.T) {
	uri, read := richKWDB(t, "recreate_column")
	readColumn := func(name string) (schema.Recreation, error) {
		c := open(t, uri)
		return c.RecreateColumn(t.Context(), stored(t, c, oddName, "my-schema", `it's "表" 1`), name)
	}
	roundTrip := func(column, value string) {
		c, name, want := open(t, uri), sqltext.QuoteName(column), read()
		found, err := readColumn(column)
		mcptest.Must(t, err)
		mcptest.Exec(t, uri, "ALTER TABLE "+oddPath+" DROP COLUMN "+name)
		var load []string
		if recreate(t, c, []schema.Recreation{{Before: found.Before}}); value != "" {
			mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count("+name+") FROM "+oddPath), "0")
			load = []string{"UPDATE " + oddPath + " SET " + name + " = " + value + " WHERE id = 1"}
		}
		recreate(t, c, []schema.Recreation{found, found}, load...)
		sameLines(t, read(), want)
	}
	roundTrip("父", "1")
	_, err := readColumn("a b")
	isRefused(t, err, "NOT VALID")
	mcptest.Exec(t, uri, "ALTER TABLE "+oddPath+" DROP CONSTRAINT late")
	roundTrip("a b", "'a;b'")
	roundTrip("lower", `'中a''\'`)
	for _, column := range []string{"twice", "j", "de"} {
		roundTrip(column, "")
	}
}

func TestKWDBTimeSeriesComeBack(t *testing.T) {
	const name, table = "re-create ts", `"re-create ts"."it's-1"`
	uri := mcptest.KWDB(t, "recreate_series")
	oddDatabase(t, uri, name)
	var compression, hash string
	if mcptest.Release(t, uri).Has(release.Compression) {
		compression, hash = " ENCODE 'simple8b' COMPRESS 'zstd' LEVEL 'high'", " WITH HASH(7)"
	}
	mcptest.Exec(t, uri, `CREATE TS DATABASE "re-create ts" RETENTIONS 36500d PARTITION INTERVAL 5d`)
	in(t, uri, name, `CREATE TABLE `+table+` (ts TIMESTAMP(6) NOT NULL, "a b" VARCHAR(20) DEFAULT 'a;b', z NVARCHAR(10) DEFAULT '中A''', n INT NOT NULL,
  seen TIMESTAMP DEFAULT now(), e INT8`+compression+`) TAGS (d VARCHAR NOT NULL, "K" INT NOT NULL, "x y" CHAR(4), p INT, site NCHAR, fixed INT NOT NULL) PRIMARY TAGS (d, "K")`+hash,
		`CREATE INDEX "My Ix" ON `+table+` (p, "x y")`, `COMMENT ON TABLE `+table+` IS '表'`, `COMMENT ON COLUMN `+table+`.site IS 'tag'`,
		`GRANT SELECT ON `+table+` TO "recreate-reader"`,
		`CREATE TABLE kept (ts TIMESTAMP NOT NULL, v FLOAT8) TAGS (d INT NOT NULL) PRIMARY TAGS (d) RETENTIONS 10w`)
	c, want := open(t, uri), survey(t, uri, name)

	all, err := c.RecreateTable(t.Context(), stored(t, c, name, "it's-1"), false)
	mcptest.Must(t, err)
	mcptest.Exec(t, uri, "DROP TABLE "+table)
	recreate(t, c, all)
	sameLines(t, survey(t, uri, name), want)

	all, tables, err := c.RecreateContents(t.Context(), []string{name})
	mcptest.Must(t, err)
	mcptest.Equal(t, len(tables), 2)
	mcptest.Exec(t, uri, `DROP DATABASE "re-create ts" CASCADE`)
	recreate(t, c, all, "INSERT INTO "+table+` (ts, n, e, d, "K", site, fixed) VALUES ('2026-01-01', 1, 2, 'd', 1, 's', 1)`)
	recreate(t, c, all)
	sameLines(t, survey(t, uri, name), want)

	for _, dropped := range []string{"COLUMN z", "COLUMN e", "TAG site"} {
		_, column, _ := strings.Cut(dropped, " ")
		found, err := c.RecreateColumn(t.Context(), stored(t, c, name, "it's-1"), column)
		mcptest.Must(t, err)
		mcptest.Exec(t, uri, "ALTER TABLE "+table+" DROP "+dropped)
		recreate(t, c, []schema.Recreation{found, found})
		mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT "+column+" IS NULL FROM "+table), "t")
		sameLines(t, survey(t, uri, name), want)
	}
	if compression != "" {
		mcptest.Contains(t, mcptest.Exec(t, uri, "SELECT create_statement FROM [SHOW CREATE "+table+"]"), "e INT8 NULL ENCODE SIMPLE8B COMPRESS ZSTD LEVEL HIGH")
	}
	_, err = c.RecreateColumn(t.Context(), stored(t, c, name, "it's-1"), "d")
	isRefused(t, err, "key")
	for _, column := range []string{"n", "fixed"} {
		_, err = c.RecreateColumn(t.Context(), stored(t, c, name, "it's-1"), column)
		isRefused(t, err, "NOT NULL")
	}
}

func TestKWDBTablesThatOneDropTakesComeBackInAnyOrder(t *testing.T) {
	const name = "recreate_two_rel"
	uri := kwdbtest.WithDatabase(mcptest.KWDB(t, "recreate_two"), name)
	mcptest.Exec(t, uri, "CREATE TABLE a (id INT PRIMARY KEY)", "CREATE TABLE b (a INT REFERENCES a)",
		"SET experimental_serial_normalization = sql_sequence", "CREATE TABLE counted (id SERIAL, v INT)", "INSERT INTO counted (v) VALUES (1), (2)",
		"CREATE VIEW of_b AS SELECT a FROM b", "CREATE VIEW of_both AS SELECT id FROM a, of_b")
	c, want := open(t, uri), survey(t, uri, name)
	var all []schema.Recreation
	for _, table := range []string{"a", "b", "counted"} {
		found, err := c.RecreateTable(t.Context(), stored(t, c, table), true)
		mcptest.Must(t, err)
		all = append(all, found...)
	}
	mcptest.Exec(t, uri, "DROP TABLE a, b, counted CASCADE")
	recreate(t, c, all)
	sameLines(t, survey(t, uri, name), want)
	mcptest.Equal(t, mcptest.Exec(t, uri, "INSERT INTO counted (v) VALUES (3) RETURNING id"), "3")
}

func TestKWDBRefusesWhatWouldNotComeBack(t *testing.T) {
	uri := mcptest.KWDB(t, "recreate_no")
	skipBefore(t, uri, release.Routines)
	const series = " (ts TIMESTAMP NOT NULL, v FLOAT8) TAGS (d INT NOT NULL) PRIMARY TAGS (d)"
	oddDatabase(t, uri, "recreate_other")
	mcptest.Exec(t, uri, "CREATE TABLE source"+series, "CREATE TABLE sink"+series, "CREATE DATABASE recreate_other",
		"CREATE STREAM recreate_stream INTO recreate_no_ts.sink AS SELECT ts, v, d FROM recreate_no_ts.source")
	in(t, uri, "recreate_no_rel", "CREATE TABLE above (id INT PRIMARY KEY)", "CREATE TABLE below (id INT PRIMARY KEY) INTERLEAVE IN PARENT above (id)",
		"CREATE TABLE parts (a INT PRIMARY KEY) PARTITION BY LIST (a) (PARTITION p VALUES IN (1))",
		"CREATE TABLE viewed (a INT, n SERIAL)", "CREATE MATERIALIZED VIEW stored_view AS SELECT a FROM viewed",
		"SET experimental_enable_hash_sharded_indexes = on", "CREATE TABLE sharded (a INT PRIMARY KEY USING HASH WITH BUCKET_COUNT = 4)",
		"CREATE TABLE rekeyed (a INT NOT NULL)", "ALTER TABLE rekeyed ALTER PRIMARY KEY USING COLUMNS (a)",
		"CREATE TABLE far (a INT PRIMARY KEY)", "CREATE TABLE recreate_other.public.near (a INT REFERENCES far)",
		"CREATE TABLE owner (a INT)", "CREATE SEQUENCE lent OWNED BY owner.a", "CREATE TABLE borrower (a INT DEFAULT nextval('lent'))",
		"CREATE TABLE fired (a INT)", "CREATE TRIGGER tr AFTER INSERT ON fired FOR EACH ROW BEGIN INSERT INTO owner VALUES (1); END",
		"CREATE PROCEDURE listing() BEGIN SELECT a FROM far; END")
	c := open(t, uri)
	for _, refused := range [][2]string{
		{"above", "interleaved"}, {"below", "interleaved"}, {"parts", "partitioned"}, {"viewed", "materialized view"}, {"sharded", "hash-sharded"},
		{"rekeyed", "hidden column"}, {"far", "another database"}, {"owner", "takes values from the sequence"}, {"fired", "does not find"},
	} {
		_, err := c.RecreateTable(t.Context(), stored(t, c, "recreate_no_rel", refused[0]), true)
		isRefused(t, err, refused[1])
	}
	for _, table := range []string{"source", "sink"} {
		_, err := c.RecreateTable(t.Context(), stored(t, c, table), true)
		isRefused(t, err, "the stream recreate_stream")
	}
	_, err := c.RecreateTable(t.Context(), stored(t, c, "recreate_other", "near"), false)
	isRefused(t, err, "another database")
	_, _, err = c.RecreateContents(t.Context(), []string{"recreate_no_rel"})
	isRefused(t, err, "the procedure listing")
	for _, serial := range [][2]string{{"viewed", "n"}, {"owner", "a"}, {"borrower", "a"}} {
		_, err = c.RecreateColumn(t.Context(), stored(t, c, "recreate_no_rel", serial[0]), serial[1])
		isRefused(t, err, "serial")
	}
}

func TestKWDBUserNeedsAllOnTheTableAndItsDatabase(t *testing.T) {
	const name = "recreate_user_ts"
	uri := mcptest.KWDB(t, "recreate_user", "CREATE TABLE m (ts TIMESTAMP NOT NULL, v FLOAT8) TAGS (d INT NOT NULL) PRIMARY TAGS (d)", "COMMENT ON TABLE m IS 'mine'")
	asUser := mcptest.KWDBUser(t, uri, "recreate_user", "ALL ON TABLE m")
	c := open(t, asUser)
	_, err := c.RecreateTable(t.Context(), stored(t, c, "m"), true)
	isRefused(t, err, "lacks the ALL privilege")

	mcptest.Exec(t, uri, "GRANT ALL ON DATABASE "+name+" TO recreate_user")
	defer mcptest.Exec(t, uri, "REVOKE ALL ON DATABASE "+name+" FROM recreate_user")
	_, _, err = c.RecreateContents(t.Context(), []string{name})
	isRefused(t, err, "only an admin")
	want := survey(t, uri, name)
	all, err := c.RecreateTable(t.Context(), stored(t, c, "m"), true)
	mcptest.Must(t, err)
	mcptest.Exec(t, asUser, "DROP TABLE m")
	recreate(t, c, all)
	sameLines(t, survey(t, uri, name), want)
}

func TestKWDBOwnDatabaseComesBackWithEveryType(t *testing.T) {
	root := mcptest.KWDB(t, "recreate_types")
	skipBefore(t, root, release.CaselessText)
	oddDatabase(t, root, "recreate_viewer")
	const common = `a INT2 DEFAULT -1, b INT8, c FLOAT4 DEFAULT 1.1e-7, d DOUBLE, e BOOL DEFAULT true, f CHAR, g CHAR(3), h NCHAR(2), i VARCHAR, j NVARCHAR,
  k VARBYTES DEFAULT b'\xFF', l GEOMETRY, m TIMESTAMPTZ(6) DEFAULT '2026-01-01 00:00:00.5+08', n TIMESTAMP, o VARCHAR(9) DEFAULT e'A\nb'`
	mcptest.Exec(t, root, "CREATE TABLE typed (ts TIMESTAMPTZ(9) NOT NULL, "+common+") TAGS (p CHAR NOT NULL, q VARBYTES, r FLOAT4, s BOOL) PRIMARY TAGS (p)")
	in(t, root, "recreate_types_rel", "CREATE SCHEMA s", "CREATE TABLE s.typed ("+strings.Replace(common, "l GEOMETRY", "l CITEXT", 1)+`, p DECIMAL(9, 2) DEFAULT 1.50,
  q INT8[] DEFAULT ARRAY[1, 2], r UUID DEFAULT gen_random_uuid(), s INTERVAL DEFAULT '1 day', t INET, u BIT(3), v TIME(2), w DATE DEFAULT current_date(),
  x BLOB, y CLOB, z JSONB DEFAULT '{"K": "it''s"}', "index" BYTES, "family" STRING(5) AS (concat(i, 'É''')) STORED)`,
		"CREATE TABLE copied AS SELECT a, b FROM s.typed", "CREATE DATABASE recreate_viewer", "CREATE VIEW recreate_viewer.public.far AS SELECT a FROM copied")
	for _, name := range []string{"recreate_types_ts", "recreate_types_rel"} {
		read := func() []string { return append(survey(t, root, name), survey(t, root, "recreate_viewer")...) }
		uri, want := kwdbtest.WithDatabase(root, name), read()
		all, _, err := open(t, uri).RecreateContents(t.Context(), []string{name})
		mcptest.Must(t, err)
		mcptest.Exec(t, uri, "DROP DATABASE "+name+" CASCADE")
		recreate(t, open(t, uri), all)
		sameLines(t, read(), want)
	}
}
