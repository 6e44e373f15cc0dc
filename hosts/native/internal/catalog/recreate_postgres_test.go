package catalog_test

import (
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
	if !slices.Equal(got, want) {
		without := func(lines, others []string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
		}
		t.Fatalf("the definitions differ.\nlost:\n%s\ngained:\n%s", without(want, got), without(got, want))
	}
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
