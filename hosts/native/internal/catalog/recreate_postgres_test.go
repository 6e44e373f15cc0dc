package catalog_test

import (
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// dump is pg_dump's reading of a database, with its rows and the values of its sequences.
func dump(t *testing.T, uri string) []string {
	t.Helper()
	program := "pg_dump"
	if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_dump"); len(installed) > 0 {
		program = installed[len(installed)-1]
	}
	text, err := exec.CommandContext(t.Context(), program, uri).Output()
	mcptest.Must(t, err)
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return strings.Contains(line, `restrict `) })
}

func sameLines(t *testing.T, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if got, want := lineAt(got, i), lineAt(want, i); got != want {
			t.Fatalf("line %d of the definitions is\n%s\nand was\n%s", i+1, got, want)
		}
	}
}

func lineAt(lines []string, i int) string {
	if i >= len(lines) {
		return "(missing)"
	}
	return lines[i]
}

const oddTable = `"my-schema"."it's ""表"" 1"`

const richPostgres = `CREATE SCHEMA "my-schema";
CREATE TYPE mood AS ENUM ('ok', 'bad');
CREATE DOMAIN level AS int DEFAULT 5 CHECK (VALUE > 0);
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW."a b" := upper(NEW."a b"); RETURN NEW; END $$;
CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent VALUES (1);
CREATE TABLE ` + oddTable + ` (
  id bigint GENERATED ALWAYS AS IDENTITY (START 10 INCREMENT 5) PRIMARY KEY WITH (fillfactor = 70), gone int, n serial,
  "a b" text COLLATE "C" NOT NULL DEFAULT 'a;b\$$' CHECK ("a b" <> ''), m mood[], l level, twice int GENERATED ALWAYS AS (n * 2) STORED,
  span int4range, EXCLUDE USING gist (span WITH &&), above bigint REFERENCES ` + oddTable + `,
  "父" int UNIQUE DEFERRABLE REFERENCES parent ON DELETE CASCADE) WITH (fillfactor = 80, toast.autovacuum_enabled = false);
ALTER TABLE ` + oddTable + ` DROP gone, ALTER "a b" SET STORAGE EXTERNAL, ALTER "a b" SET STATISTICS 7, ALTER "a b" SET (n_distinct = 3),
  ALTER "a b" SET COMPRESSION pglz, REPLICA IDENTITY FULL, OWNER TO keeper;
INSERT INTO ` + oddTable + ` ("a b", l, "父") VALUES ('x', NULL, 1);
ALTER TABLE ` + oddTable + ` ADD CONSTRAINT late CHECK (n > 100) NOT VALID;
CREATE INDEX "My Ix" ON ` + oddTable + ` (lower("a b") DESC) INCLUDE (n) WHERE n > 0;
ALTER TABLE ` + oddTable + ` CLUSTER ON "it's ""表"" 1_pkey";
CREATE STATISTICS related ON n, "a b" FROM ` + oddTable + `;
CREATE TRIGGER loud BEFORE INSERT ON ` + oddTable + ` FOR EACH ROW EXECUTE FUNCTION shout();
CREATE CONSTRAINT TRIGGER quiet AFTER INSERT ON ` + oddTable + ` FOR EACH ROW EXECUTE FUNCTION shout();
ALTER TABLE ` + oddTable + ` DISABLE TRIGGER quiet;
COMMENT ON TABLE ` + oddTable + ` IS 'it''s; 表'; COMMENT ON COLUMN ` + oddTable + `."a b" IS 'text'; COMMENT ON INDEX "my-schema"."My Ix" IS 'index';
COMMENT ON CONSTRAINT late ON ` + oddTable + ` IS 'check'; COMMENT ON TRIGGER loud ON ` + oddTable + ` IS 'trigger';
GRANT SELECT ON ` + oddTable + ` TO PUBLIC; GRANT UPDATE ("a b") ON ` + oddTable + ` TO reader WITH GRANT OPTION;
REVOKE TRUNCATE ON ` + oddTable + ` FROM keeper; GRANT USAGE ON ALL SEQUENCES IN SCHEMA "my-schema" TO reader;
CREATE TABLE child (id bigint REFERENCES ` + oddTable + `);
CREATE VIEW outermost AS SELECT 1::bigint AS id;
CREATE VIEW inner_view WITH (security_barrier) AS SELECT id, "a b" FROM ` + oddTable + ` WHERE "a b" <> ';' WITH CHECK OPTION;
CREATE OR REPLACE VIEW outermost AS SELECT id FROM inner_view;
ALTER VIEW inner_view ALTER "a b" SET DEFAULT 'v'; COMMENT ON COLUMN inner_view.id IS 'view'; GRANT SELECT ON outermost TO reader;
CREATE TRIGGER instead INSTEAD OF UPDATE ON outermost FOR EACH ROW EXECUTE FUNCTION shout();
ALTER DEFAULT PRIVILEGES GRANT DELETE ON TABLES TO reader`

func postgresWithUsers(t *testing.T, setup string) string {
	t.Helper()
	mcptest.PostgresUser(t, "keeper", "secret")
	mcptest.PostgresUser(t, "reader", "secret")
	return mcptest.Postgres(t, setup)
}

func TestATableComesBackWithAllThatCascadeTook(t *testing.T) {
	uri := postgresWithUsers(t, richPostgres)
	c, want := open(t, uri), dump(t, uri)
	all, err := c.RecreateTable(t.Context(), stored(t, c, "my-schema", `it's "表" 1`), true)
	mcptest.Must(t, err)
	mcptest.Exec(t, uri, "DROP TABLE "+oddTable+" CASCADE")

	elsewhere := open(t, mcptest.WithParameter(t, uri, "search_path", "pg_catalog"))
	recreate(t, elsewhere, all, `INSERT INTO `+oddTable+` (id, n, "a b", l, "父") OVERRIDING SYSTEM VALUE VALUES (10, 1, 'x', NULL, 1)`)
	sameLines(t, dump(t, uri), want)

	mcptest.Exec(t, uri, "REVOKE SELECT ON outermost FROM reader", "SELECT nextval(pg_get_serial_sequence($$"+oddTable+"$$, 'n'))")
	want = dump(t, uri)
	recreate(t, elsewhere, all)
	sameLines(t, dump(t, uri), want)
}

func TestTablesThatOneDropTakesComeBackInAnyOrder(t *testing.T) {
	uri := mcptest.Postgres(t, `CREATE TABLE a (id int PRIMARY KEY, b int); CREATE UNLOGGED TABLE empty ();
CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a); ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b;
CREATE VIEW of_b AS TABLE b; CREATE VIEW of_both AS SELECT a.id FROM a, of_b`)
	c, want := open(t, uri), dump(t, uri)
	var all []schema.Recreation
	for _, name := range []string{"a", "b", "empty"} {
		found, err := c.RecreateTable(t.Context(), stored(t, c, name), true)
		mcptest.Must(t, err)
		all = append(all, found...)
	}
	mcptest.Exec(t, uri, "DROP TABLE a, b, empty CASCADE")
	recreate(t, c, all)
	sameLines(t, dump(t, uri), want)
}

func TestAColumnComesBackEmptyAndThenWithItsRules(t *testing.T) {
	const table = `"my-schema"."t 1"`
	for _, column := range []struct{ definition, more, value string }{
		{`text COLLATE "C" NOT NULL DEFAULT 'a;b' UNIQUE CHECK ("列 1" <> id::text)`, `CREATE INDEX ON ` + table + ` (id, lower("列 1"));
COMMENT ON COLUMN ` + table + `."列 1" IS 'it''s'; GRANT SELECT ("列 1") ON ` + table + ` TO reader; ALTER TABLE ` + table + ` ALTER "列 1" SET STORAGE MAIN`, "'a;b'"},
		{"int DEFAULT 1 REFERENCES parent", "ALTER TABLE " + table + ` ADD CHECK ("列 1" > 5) NOT VALID`, "1"},
		{"level", "", "5"},
		{"int NOT NULL GENERATED ALWAYS AS (id * 2) STORED", "", ""},
	} {
		uri := postgresWithUsers(t, `CREATE SCHEMA "my-schema"; CREATE DOMAIN level AS int DEFAULT 5; CREATE TABLE parent AS SELECT 1 AS id;
ALTER TABLE parent ADD PRIMARY KEY (id); CREATE TABLE `+table+` (id int PRIMARY KEY, "列 1" `+column.definition+`); INSERT INTO `+table+` VALUES (1);`+column.more)
		c, want := open(t, uri), dump(t, uri)
		found, err := c.RecreateColumn(t.Context(), stored(t, c, "my-schema", "t 1"), "列 1")
		mcptest.Must(t, err)
		mcptest.Exec(t, uri, "ALTER TABLE "+table+` DROP "列 1"`)
		var load []string
		if column.value != "" {
			recreate(t, c, []schema.Recreation{{Before: found.Before}})
			mcptest.Equal(t, mcptest.Exec(t, uri, `SELECT count("列 1") FROM `+table), "0")
			load = []string{"UPDATE " + table + ` SET "列 1" = ` + column.value}
		}
		recreate(t, c, []schema.Recreation{found, found}, load...)
		sameLines(t, dump(t, uri), want)
	}
}

func TestWhatWouldNotComeBackIsRefused(t *testing.T) {
	uri := postgresWithUsers(t, `CREATE TABLE parts (a int) PARTITION BY LIST (a); CREATE TABLE part PARTITION OF parts DEFAULT;
CREATE TABLE above (a int); CREATE TABLE below () INHERITS (above);
CREATE TABLE secured (a int); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE TABLE policed (a int); CREATE POLICY p ON policed USING (true);
CREATE TABLE ruled (a int); CREATE RULE r AS ON DELETE TO ruled DO INSTEAD NOTHING;
CREATE TABLE a_type (a int); CREATE TABLE holder (whole a_type[]);
CREATE TABLE viewed (a int); CREATE VIEW between_them AS TABLE viewed; CREATE MATERIALIZED VIEW kept AS TABLE between_them;
CREATE TABLE returned (a int); CREATE FUNCTION listing() RETURNS SETOF returned LANGUAGE sql AS 'TABLE returned';
CREATE TABLE lender (a serial); CREATE TABLE borrower (LIKE lender INCLUDING ALL);
CREATE TABLE published (a int); CREATE PUBLICATION news FOR TABLE published;
CREATE TABLE unchecked (a int PRIMARY KEY REFERENCES unchecked); ALTER TABLE unchecked DISABLE TRIGGER ALL;
CREATE TABLE passed_on (a int); GRANT SELECT ON passed_on TO keeper WITH GRANT OPTION; SET ROLE keeper; GRANT SELECT ON passed_on TO reader; RESET ROLE;
CREATE TABLE unproved (a int, b int); ALTER TABLE unproved ADD CHECK (b > 0) NOT VALID;
CREATE DOMAIN needed AS int NOT NULL;
CREATE TABLE columns (id int PRIMARY KEY, s serial, i int GENERATED BY DEFAULT AS IDENTITY, d needed, a int, twice int GENERATED ALWAYS AS (a * 2) STORED)`)
	c := open(t, uri)
	for table, reason := range map[string]string{
		"parts": "partitioned", "part": "a partition", "above": "inherit", "below": "inherit", "secured": "row security", "policed": "policy p",
		"ruled": "rule r", "a_type": "public.holder.whole", "viewed": "materialized view public.kept", "returned": "function public.listing",
		"lender": "public.borrower.a", "published": "publication", "unchecked": "turned off", "passed_on": "other than its owner", "kept": "not an ordinary table",
	} {
		_, err := c.RecreateTable(t.Context(), stored(t, c, table), true)
		isRefused(t, err, reason)
	}
	for column, reason := range map[string]string{"id": "key", "s": "serial", "i": "identity", "d": "allows no NULL", "a": "columns.twice", "z": "no such column"} {
		_, err := c.RecreateColumn(t.Context(), stored(t, c, "columns"), column)
		isRefused(t, err, reason)
	}
	_, err := c.RecreateColumn(t.Context(), stored(t, c, "unproved"), "a")
	isRefused(t, err, "NOT VALID")
}

func TestAnOwnerNeedsThePrivilegesToMakeItsTableAgain(t *testing.T) {
	uri := postgresWithUsers(t, `GRANT CREATE ON SCHEMA public TO keeper; CREATE TABLE parent (id int PRIMARY KEY); GRANT REFERENCES ON parent TO keeper;
SET ROLE keeper; CREATE TABLE mine (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n serial, p int REFERENCES parent); GRANT SELECT ON mine TO reader`)
	asKeeper, err := url.Parse(uri)
	mcptest.Must(t, err)
	asKeeper.User = url.UserPassword("keeper", "secret")
	c, want := open(t, asKeeper.String()), dump(t, uri)
	all, err := c.RecreateTable(t.Context(), stored(t, c, "mine"), true)
	mcptest.Must(t, err)
	mcptest.Exec(t, uri, "DROP TABLE mine")
	recreate(t, c, all)
	sameLines(t, dump(t, uri), want)

	for _, lack := range []struct{ change, back, reason string }{
		{"REVOKE REFERENCES ON parent FROM keeper", "GRANT REFERENCES ON parent TO keeper", "could not make the table constraint mine_p_fkey"},
		{"REVOKE CREATE ON SCHEMA public FROM keeper, PUBLIC", "GRANT CREATE ON SCHEMA public TO keeper", "could not make"},
		{"CREATE VIEW theirs AS TABLE mine", "DROP VIEW theirs", "could not make the view public.theirs"},
		{"REVOKE INSERT ON mine FROM keeper", "GRANT INSERT ON mine TO keeper", "may not write"},
		{"ALTER TABLE mine OWNER TO reader", "ALTER TABLE mine OWNER TO keeper", "does not own"},
	} {
		mcptest.Exec(t, uri, lack.change)
		_, err := c.RecreateTable(t.Context(), stored(t, c, "mine"), true)
		isRefused(t, err, lack.reason)
		mcptest.Exec(t, uri, lack.back)
	}
}

func TestCountersGoForwardAndNeverBack(t *testing.T) {
	uri := mcptest.Postgres(t, `CREATE TABLE "it's" (up serial, down int GENERATED ALWAYS AS IDENTITY (INCREMENT -1)); INSERT INTO "it's" DEFAULT VALUES`)
	const next = `INSERT INTO "it's" DEFAULT VALUES RETURNING up || ' ' || down`
	c := open(t, uri)
	found, err := c.RestoreCounters(t.Context(), stored(t, c, "it's"))
	mcptest.Must(t, err)
	mcptest.Exec(t, uri, `TRUNCATE "it's" RESTART IDENTITY`)
	recreate(t, c, []schema.Recreation{found})
	mcptest.Equal(t, mcptest.Exec(t, uri, next), "2 -2")
	recreate(t, c, []schema.Recreation{found})
	mcptest.Equal(t, mcptest.Exec(t, uri, next), "3 -3")
}
