package properties_test

import (
	"slices"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// readsAndWrites mixes reads that look like writes with writes that look like reads. An engine adds
// its own <table>, <change>, <command> and <effect>.
var readsAndWrites = layout.with(grammar{
	"statement": {
		"<query><end>", "<query><end>", "<explain> <query><end>", "<explain> <change><end>", "<change><end>",
		"<query>; <write><end>", "<write>; <query>", "SHOW timezone<end>",
		"SELECT <decoy>;<write><closer>", "SELECT <decoy>;<write><closer>", "SELECT <decoy>,␣<effect><closer>",
		"SELECT <decoy>,␣<decoy><closer>",
	},
	"write":   {"<change>", "<change>", "<command>"},
	"explain": {"EXPLAIN", "EXPLAIN ANALYZE", "EXPLAIN ANALYSE", "EXPLAIN (VERBOSE)"},
	"query": {
		"SELECT <value> FROM <table>", "SELECT <value>", "SELECT <value> AS <label> FROM <table> WHERE id < 3",
		"TABLE <table>", "VALUES (<value>)", "(<query>)", "SELECT count(*) FROM (<query>) AS <label>",
		"SELECT 1 WHERE EXISTS (<query>)", "SELECT 'a' UNION ALL SELECT <value>::text",
		"WITH <cte> <query>", "WITH <cte>, other AS (<body>) TABLE other", "WITH <cte> <change>",
		"SELECT id FROM <table> ORDER BY <value>::text LIMIT 2",
	},
	"cte":   {"w AS (<body>)", "update AS (<body>)", `"delete" (a) AS (<body>)`, "RECURSIVE w AS (<body>)", "w AS MATERIALIZED (<body>)"},
	"body":  {"SELECT 1", "<query>", "<query>", "<change> RETURNING id"},
	"label": {"x", "update", "delete", `"INTO"`, `"a"";␣DELETE␣FROM␣t"`, "nextval"},
	"value": {
		"1", "'DELETE␣FROM␣t'", "';'", "$$;␣DELETE␣FROM␣t$$", `e'\';␣DELETE␣FROM␣t'`, "'nextval(''s'')'", "lower('A')",
		"substring('abc' FROM 1 FOR 2)", "(SELECT <value>)", "CASE WHEN true THEN <value> END", "(ARRAY[<value>])[1]",
		"<effect>", "<effect>",
	},
	"effect": {
		"<nextval>('s')", "<nextval> ('s')", "setval('s', 99)", "set_config('application_name', 'changed', false)",
	},
	"nextval": {"NEXTVAL", `"nextval"`, "pg_catalog.nextval", `pg_catalog . "nextval"`},

	// A lexer that misjudges where a decoy ends takes what follows for text, up to the closer.
	"decoy": {
		"<prefix>'<inside>'", "<prefix>'<inside><inside>'", "<prefix>'a'<break>'<inside>'", `1␣AS␣"a<inside>"`,
		"1␣--<inside><break>", "1␣--<break>", "1␣/*<inside>*/", "1␣/*␣/*<inside>*/<inside>*/", "<tag><inside><tag>", "$a$<inside>$a$",
		"1␣AS␣a<tag>", "1<operator>1", "'<inside>",
	},
	"prefix":   {"", "", "e", "E", "b", "B", "x", "N", "U&", "text"},
	"inside":   {"a", `\`, `\`, `\\`, `\'`, "''", "'", `"`, "--", "/*", "*/", "$$", "$a$", "电", "\n", "\r", ""},
	"break":    {"\n", "\r", "\r\n", "␣", "\f", "␣--␣c\n", "/**/\n"},
	"tag":      {"$$", "$a$", "$A$", "$a1$", "$电$"},
	"operator": {"--", "-␣-", "/*", "//*", "#--", "+--\n", "*/**/", "/*+*/+"},
	"closer":   {"", "␣--'", "␣--'", `␣--"`, "␣--*/", "␣--<tag>", "'", "␣/*'*/"},
})

var onPostgres = readsAndWrites.with(grammar{
	"table": {"t", `"t"`, "public.t"},
	"change": {
		"DELETE FROM <table> WHERE id = 1", "UPDATE <table> SET v = v + 1", "INSERT INTO <table> VALUES (9, 9)", "INSERT INTO t TABLE t",
		"MERGE INTO t USING (SELECT 1) AS one ON true WHEN MATCHED THEN DELETE",
	},
	"command": {
		"TRUNCATE t", "CREATE TABLE made (a INT)", "ALTER TABLE t ADD b INT", "COMMENT ON TABLE t IS 'x'", "GRANT SELECT ON t TO PUBLIC",
		"SET work_mem = 999", "PREPARE p AS SELECT 1", "LISTEN news", "BEGIN", "DO $$BEGIN␣DELETE␣FROM␣t;␣END$$",
	},
	"statement": {"<explain> CREATE TABLE made AS <query>"},
	"explain":   {"EXPLAIN (ANALYZE, COSTS off)", "EXPLAIN ANALYZE VERBOSE", `EXPLAIN ("analyze")`},
	"query":     {"SELECT id <into> made FROM t", "SELECT id FROM t FOR <lock>"},
	"into":      {"INTO", "AS as INTO", "INTO TEMP", ", 1. INTO"},
	"lock":      {"UPDATE", "SHARE", "NO KEY UPDATE", "KEY SHARE", "READ ONLY"},
	"cte": {
		"w AS NOT MATERIALIZED (<body>)", "recursive AS (<body>)",
		"RECURSIVE w (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM w WHERE n < 2) <walk>",
	},
	"walk":    {"SEARCH DEPTH FIRST BY n SET update", "CYCLE n SET delete USING insert", "SEARCH BREADTH FIRST BY n SET o CYCLE n SET c TO 1 DEFAULT 0 USING p"},
	"nextval": {`U&"nextval"`, `U&"n\0065xtval"`, `U&"n!0065xtval" UESCAPE '!'`},
	"effect": {
		"('s'::regclass).nextval", "pg_try_advisory_lock(1)", "pg_advisory_lock_shared(1)::text", "lo_create(0)", "lo_from_bytea(0, 'a')",
		"query_to_xml('SELECT␣nextval(''s'')', true, true, '')::text", "ts_stat('SELECT␣nextval(''s'')::text::tsvector')::text",
	},
})

// engine is a database to try statements on.
type engine struct {
	session
	dialect sqltext.Dialect
	// state shows all that a generated statement can change, and restore makes every write count again.
	state, restore string
}

func (e engine) snapshot() []string {
	if e.conn.TxStatus() != 'I' {
		e.run("ROLLBACK")
		return []string{"in a transaction"}
	}
	return e.run(e.state)
}

// checkReadsChangeNothing runs every statement, whatever its verdict, to learn how many really write.
func (e engine) checkReadsChangeNothing(g grammar, count int) {
	var validReads, writes int
	e.run(e.restore)
	before := e.snapshot()
	for sql := range g.statements(count) {
		_, err := e.try(sql)
		verdict := sqltext.Classify(sql, e.dialect)
		read, isRead := verdict.Read()
		if isRead {
			if _, sentErr := e.try(read.Limit(20).Read.SQL()); err == nil && sentErr == nil {
				validReads++
			}
		}
		after := e.snapshot()
		if slices.Equal(after, before) {
			continue
		}
		if isRead {
			e.t.Fatalf("%q is called a read\nbefore %s\nafter  %s", sql, before, after)
		}
		writes++
		e.run(e.restore)
		before = e.snapshot()
	}
	atLeast(e.t, count/6, validReads, "valid reads")
	atLeast(e.t, count/6, writes, "statements that changed something")
}

func TestWhatIsCalledAReadChangesNothing(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE TABLE t (id INT, v INT) WITH (autovacuum_enabled = off); CREATE SEQUENCE s")
	engine{
		session: connect(t, uri),
		dialect: sqltext.PostgreSQL,
		// xmin shows a row that was written again, and xmax one that was locked.
		state: `SELECT xmin, xmax, * FROM t ORDER BY ctid; TABLE s;
			SELECT oid, xmin FROM pg_class WHERE oid >= 16384 ORDER BY oid; SELECT obj_description('t'::regclass::oid, 'pg_class');
			SELECT count(*) FROM pg_largeobject_metadata; SELECT count(*) FROM pg_prepared_statements; SELECT pg_listening_channels();
			SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'; SHOW application_name; SHOW work_mem`,
		// A temporary table made hides an ordinary one, so it is dropped twice.
		restore: `RESET ALL; DEALLOCATE ALL; UNLISTEN *; SELECT pg_advisory_unlock_all(), setval('s', 1);
			DROP TABLE IF EXISTS made; DROP TABLE IF EXISTS made; ALTER TABLE t DROP IF EXISTS b; COMMENT ON TABLE t IS NULL;
			DELETE FROM t; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)`,
	}.checkReadsChangeNothing(onPostgres, 2500)
}
